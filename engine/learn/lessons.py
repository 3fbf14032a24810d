"""What the sites that are read surely show of the fields, for learning the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from untemplate.engine.learn.discover.found import label_of
from untemplate.schemas.records import Values
from untemplate.schemas.wrapper import Template, WrapperSpec


class Lessons(NamedTuple):
    labels: Mapping[str, Sequence[str]] = {}  # what other sites call each field
    # Some of their values. These are never sought on a page, so one site's guess cannot confirm another's.
    examples: Sequence[Values] = ()

    @classmethod
    def of(cls, wrappers: Iterable[WrapperSpec]) -> "Lessons":
        labels, examples = defaultdict(list), []
        for wrapper in wrappers:
            for name, label in wrapper.labels.items():
                labels[name].append(label)
            for _, rule in wrapper.rules:
                if rule.is_sure and rule.basis == "meaning":
                    is_list = rule.locator.nth == 0 or bool(rule.locator.split)
                    groups = [rule.examples] if is_list else [(text,) for text in rule.examples]
                    examples += [{rule.field: texts} for texts in groups]
        return cls(labels, examples)


def site_labels(templates: Sequence[Template]) -> dict[str, str]:
    """What a site calls each field that it is sure of."""
    rules = (rule for template in reversed(templates) for rule in template.rules if rule.is_sure)
    return {rule.field: label for rule in rules if (label := label_of(rule.locator))}
