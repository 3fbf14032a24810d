"""Verdicts as they are stored, and the review tables of the warehouse."""

from datetime import datetime
from typing import Literal, Self

import pyarrow as pa
from pydantic import model_validator

from untemplate.schemas.fields import Field, Strict

# Format 3 adds the ids of a record and its children.
REVIEW_FORMAT = 3

Queue = Literal["sample", "suspects", "table", "teach"]
Answer = Literal["right", "wrong", "same", "different", "missed", "junk"]
Texts = tuple[str, ...]


def parent_of(field: str) -> str:
    """The records field that a child's field, such as cast.name, belongs to."""
    return field.partition(".")[0]


class Record(Strict):
    """A record as it was extracted. Its id finds it again; in formats 1 and 2, which had none, its values do."""

    site: str
    page: str
    record: int
    values: dict[str, Texts] = {}
    children: dict[str, dict[int, Texts]] = {}  # a field such as cast.name -> the child's number -> its values
    rules: dict[str, str] = {}  # field -> the rule that read it
    sentences: dict[str, str] = {}  # a value in prose -> the sentence that it stands in
    core: Texts = ()
    digest: str | None = None  # of its page at the time
    id: int | None = None
    child_ids: dict[str, dict[int, int]] = {}  # a records field -> the child's number -> its id

    def texts(self, field: str, child: int | None = None) -> Texts:
        return self.values.get(field, ()) if child is None else self.children.get(field, {}).get(child, ())

    def children_of(self, parent: str) -> dict[int, dict[str, Texts]]:
        found: dict[int, dict[str, Texts]] = {}
        for field, by_child in self.children.items():
            for child, texts in by_child.items() if parent_of(field) == parent else ():
                found.setdefault(child, {})[field] = texts
        return dict(sorted(found.items()))

    def cells(self) -> list[tuple[str, int | None, Texts]]:
        """Each filled field, with its child's number and its values."""
        inner = [(field, *pair) for field, by_child in self.children.items() for pair in by_child.items()]
        return [*((field, None, texts) for field, texts in self.values.items()), *inner]


class Item(Strict):
    """What a verdict is about: a value, two records (`other`), an empty field, a child, or the whole record."""

    id: str
    queue: Queue
    record: Record
    field: str | None = None
    child: int | None = None
    value: str | None = None
    rule_id: str | None = None
    other: Record | None = None
    reason: str | None = None  # why it is a suspect
    exceptional: bool = False  # picked for being odd or wrong, so it says nothing of the field's other values

    @property
    def answers(self) -> tuple[Answer, Answer]:
        if self.other:
            return "same", "different"
        return ("missed", "junk") if self.value is None else ("right", "wrong")


class Verdict(Strict):
    item: Item
    answer: Answer
    correction: Texts = ()  # the right value or values

    @model_validator(mode="after")
    def _fits_its_item(self) -> Self:
        if self.answer not in self.item.answers:
            raise ValueError(f"the verdict must be {' or '.join(self.item.answers)}, not {self.answer}")
        if self.correction and self.answer not in ("wrong", "missed"):
            raise ValueError(f"a correction needs the verdict wrong, not {self.answer}")
        if self.answer == "missed" and not (self.correction and self.item.field):
            raise ValueError("give the field and the value that was missed")
        return self


class Example(Strict):
    pointed: Record  # the values that were pointed at
    extracted: Record | None = None  # what the last run gave for the same record


class Teaching(Strict):
    """All that has been pointed at on one page. It replaces the page's earlier teaching."""

    site: str
    page: str
    examples: tuple[Example, ...] = ()
    named: dict[str, Field] = {}  # the fields that the project does not have, named as in `facts`
    only: bool = False  # discovered fields that nobody pointed at are left out of the table


class Entry(Strict):
    """One file of the verdict log: an action on the page, an imported sheet, or the undoing of an earlier entry."""

    format: int
    id: str
    at: datetime
    verdicts: tuple[Verdict, ...] = ()
    teaching: Teaching | None = None
    sheet: str | None = None  # the export that the verdicts came back in
    undoes: str | None = None


_FACT = [
    ("site", pa.string()),
    ("page", pa.string()),
    ("record", pa.int64()),
    ("field", pa.string()),
    ("value", pa.string()),
    ("rule_id", pa.string()),
]
_OTHER = [("other_site", pa.string()), ("other_page", pa.string()), ("other_record", pa.int64())]

REVIEW_SAMPLE = pa.schema(
    [
        ("item_id", pa.string()),
        ("position", pa.int64()),  # the order of review; every prefix is itself a stratified random sample
        *_FACT,
        ("population", pa.int64()),  # the facts of this site and field that it was drawn from
        ("item", pa.string()),  # the Item as JSON, for the review page
    ]
)

SUSPECTS = pa.schema(
    [
        ("item_id", pa.string()),
        ("position", pa.int64()),
        ("kind", pa.string()),  # meaning, merge, disagreement or outlier
        ("reason", pa.string()),
        *_FACT,
        *_OTHER,
        ("item", pa.string()),
    ]
)

REVIEWS = pa.schema(
    [
        ("item_id", pa.string()),
        ("reviewed_at", pa.timestamp("us")),  # UTC
        ("queue", pa.string()),
        *_FACT,  # `record` is the row where it stands now; null once it has left the page
        *_OTHER,
        ("verdict", pa.string()),
        ("correction", pa.string()),  # several values are separated by |
        ("in_estimate", pa.bool_()),
    ]
)

QUALITY = pa.schema(
    [
        ("site", pa.string()),  # null: all sites
        ("field", pa.string()),  # null: all fields
        ("facts", pa.int64()),
        ("sampled", pa.int64()),
        ("reviewed", pa.int64()),
        ("wrong", pa.int64()),
        ("error_rate", pa.float64()),  # null until something is reviewed
        ("lower", pa.float64()),
        ("upper", pa.float64()),
        ("covered", pa.float64()),  # share of the facts whose site and field have a verdict
    ]
)
