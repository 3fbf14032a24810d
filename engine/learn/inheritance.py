"""Keep the old rule of a field that can no longer be learned, as when every known price is out of date."""

from collections.abc import Collection, Sequence

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.records import as_dict
from untemplate.schemas.records import Page
from untemplate.schemas.wrapper import WrapperSpec


def with_inherited_rules(
    new: WrapperSpec, old: WrapperSpec, fields: Collection[str], pages: Sequence[Page]
) -> WrapperSpec:
    """Only if both then read the pages alike. After a redesign, the old rule may find some other value."""
    learned = {rule.field for _, rule in new.rules}
    lost = {name for name in fields if name not in learned and old.fields.get(name) == new.fields[name]}
    rules = [rule for _, rule in old.rules if rule.field in lost and rule.basis != "pinned"]
    if not rules or not learned:
        return new
    templates = tuple(t.model_copy(update={"rules": (*t.rules, *rules)}) if t.rules else t for t in new.templates)
    missing = {name: why for name, why in new.missing.items() if all(rule.field != name for rule in rules)}
    heir = new.model_copy(update={"templates": templates, "missing": missing})
    shared = {rule.field for _, rule in old.rules} & {rule.field for _, rule in heir.rules}
    return heir if _read(heir, pages, shared) == _read(old, pages, shared) else new


def _read(spec: WrapperSpec, pages: Sequence[Page], fields: Collection[str]) -> list[dict[str, object]]:
    extractor, found = Extractor(spec), []
    for page in pages:
        try:
            records = extractor.records(parse(page.body, page.content_type), page.name)
        except BadPage:
            continue
        found += [as_dict({name: record[name] for name in fields if name in record}, spec.fields) for record in records]
    return found
