"""A record as a wrapper gives it: the values of each field, with their nodes and rules."""

from collections import defaultdict
from typing import Any, NamedTuple

from untemplate.engine.page.tree import Node
from untemplate.schemas.fields import Fields
from untemplate.schemas.wrapper import Rule


class Value(NamedTuple):
    text: str
    node: Node
    rule: Rule
    child: int | None = None
    confidence: float | None = None  # of a value in prose
    sentence: str | None = None


Record = dict[str, list[Value]]
"""By field. A child's fields are named like cast.name."""


def as_dict(record: Record, fields: Fields) -> dict[str, Any]:
    """The record as users get it: a text or a list for each field, and a list of dicts for a records field."""
    given: dict[str, Any] = {}
    for name, field in fields.items():
        children: dict[int | None, Record] = defaultdict(dict)
        for inner in field.fields:
            for value in record.get(f"{name}.{inner}", ()):
                children[value.child].setdefault(inner, []).append(value)
        if children:
            given[name] = [as_dict(children[child], field.fields) for child in sorted(children, key=lambda n: n or 0)]
        elif name in record:
            given[name] = [value.text for value in record[name]] if field.many else record[name][0].text
    return given


def from_page(record: Record) -> Record:
    """The record without its constants, which say nothing of whether a page holds a record."""
    return {field: values for field, values in record.items() if values[0].rule.locator.value is None}
