"""Learn a site's wrapper from the records that it shares with the seeds."""

from collections import Counter

from untemplate.engine.induce.seeded.site import learn_wrapper
from untemplate.schemas.wrapper import WrapperSpec

__all__ = ["combine", "learn_wrapper"]


def combine(old: WrapperSpec, new: WrapperSpec) -> WrapperSpec:
    """The old wrapper's templates, and those learned from the pages that fitted none of them."""
    known = {template.id for template in old.templates}
    templates = (*old.templates, *(template for template in new.templates if template.id not in known))
    learned = {rule.field for template in templates for rule in template.rules}
    return WrapperSpec(
        fields=old.fields or new.fields,
        templates=templates,
        learned_from=dict(Counter(old.learned_from) + Counter(new.learned_from)),
        labels=new.labels | old.labels,
        topic=old.topic,
        suggestions=old.suggestions or new.suggestions,
        missing={name: why for name, why in (new.missing | old.missing).items() if name not in learned},
        reason=None if learned else old.reason,
    )
