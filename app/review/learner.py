"""All that the review page asks of the learner."""

from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.wrapper import WrapperSpec


class Located(NamedTuple):
    field: str
    child: int | None
    value: str
    node: LexborNode


def learn(pages: Sequence[Page], seeds: Sequence[Seed], fields: Fields) -> WrapperSpec:
    from untemplate.engine.induce.seeded import learn_wrapper  # slow to import

    return learn_wrapper(pages, seeds, fields)


def located(tree: LexborHTMLParser, wrapper: WrapperSpec) -> list[list[Located]]:
    """What a wrapper reads on a page, record by record."""
    extractor = Extractor(wrapper)
    return [
        [
            Located(field, None, fact.value, node)
            for field, facts in read.items()
            for fact, node in zip(facts, nodes[field], strict=True)
        ]
        for read, nodes in zip(extractor.read(tree).records, extractor.locate(tree), strict=True)
    ]


def confidences(wrapper: WrapperSpec) -> dict[str, float]:
    """For each field that has a rule, the share of right values that its weakest rule predicts."""
    weakest_last = sorted((rule for _, rule in wrapper.rules), key=lambda rule: -rule.confidence)
    return {rule.field: rule.confidence for rule in weakest_last}
