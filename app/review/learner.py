"""All that the review page asks of the learner."""

from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.extractor import shown_at
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.wrapper import WrapperSpec


class Located(NamedTuple):
    field: str
    child: int | None
    value: str
    node: LexborNode


def learn(pages: Sequence[Page], seeds: Sequence[Seed], fields: Fields) -> WrapperSpec:
    from untemplate.engine.learn import learn_wrapper  # slow to import

    return learn_wrapper(pages, seeds, fields)


def located(tree: LexborHTMLParser, wrapper: WrapperSpec) -> list[list[Located]]:
    """What a wrapper reads on a page, record by record."""
    return [
        [Located(field, one.child, one.text, shown_at(one, tree)) for field, values in record.items() for one in values]
        for record in Extractor(wrapper).records(tree)
    ]


def confidences(wrapper: WrapperSpec) -> dict[str, float]:
    """For each field that has a rule, the share of right values that its weakest rule predicts."""
    weakest_last = sorted((rule for _, rule in wrapper.rules), key=lambda rule: -rule.confidence)
    return {rule.field: rule.confidence for rule in weakest_last}
