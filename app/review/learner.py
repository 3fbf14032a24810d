"""All that the review page asks of the learner and of wrappers."""

from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.page.document import parse
from untemplate.engine.page.replies import own_json
from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.extractor import shown_at
from untemplate.review import json_page
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.wrapper import WrapperSpec


class Located(NamedTuple):
    field: str
    child: int | None
    value: str
    node: LexborNode


class ShownPage:
    """A saved page with the `tree` that a person sees. That of a JSON reply is not the one that rules read."""

    def __init__(self, page: Page) -> None:
        """Raises BadPage."""
        self.name, self._read = page.name, parse(page.body, page.content_type)
        source = own_json(self._read)
        self.is_json = source is not None
        self.tree = self._read if source is None else json_page.as_tree(source)

    def located(self, wrapper: WrapperSpec) -> list[list[Located]]:
        """What a wrapper reads on it, record by record."""
        in_json = json_page.JsonValues(self.tree) if self.is_json else None
        rows = []
        for record in Extractor(wrapper).records(self._read, self.name):
            values = [(field, value) for field, found in record.items() for value in found]
            if in_json:
                nodes = in_json.find([value.text for _, value in values])
            else:
                nodes = [shown_at(value, self.tree) for _, value in values]
            pairs = zip(values, nodes, strict=True)
            rows.append([Located(field, v.child, v.text, node) for (field, v), node in pairs if node is not None])
        return rows


def read(page: Page, wrapper: WrapperSpec) -> list[dict[str, list[str]]]:
    """The page's records as text. Raises BadPage."""
    records = Extractor(wrapper).records(parse(page.body, page.content_type), page.name)
    return [{field: [value.text for value in values] for field, values in record.items()} for record in records]


def learn(pages: Sequence[Page], seeds: Sequence[Seed], fields: Fields) -> WrapperSpec:
    from untemplate.engine.learn import learn_wrapper  # slow to import

    return learn_wrapper(pages, seeds, fields)


def confidences(wrapper: WrapperSpec) -> dict[str, float]:
    """For each field that has a rule, the share of right values that its weakest rule predicts."""
    weakest_last = sorted((rule for _, rule in wrapper.rules), key=lambda rule: -rule.confidence)
    return {rule.field: rule.confidence for rule in weakest_last}
