"""Verdicts as they are stored, and the review tables of the warehouse."""

from datetime import datetime
from typing import Literal, Self

import pyarrow as pa
from pydantic import model_validator

from untemplate.schemas.fields import Strict

REVIEW_FORMAT = 1

Queue = Literal["sample", "suspects"]
Answer = Literal["right", "wrong", "same", "different"]


class Record(Strict):
    """A record as it was extracted. Its values find it again once its row number has changed."""

    site: str
    page: str
    record: int
    values: dict[str, tuple[str, ...]] = {}
    rules: dict[str, str] = {}  # field -> the rule that read it
    core: tuple[str, ...] = ()


class Item(Strict):
    """A question for the reviewer: is this value right, or, given `other`, are these two records one entity?"""

    id: str
    queue: Queue
    record: Record
    field: str | None = None
    value: str | None = None
    rule_id: str | None = None
    other: Record | None = None
    reason: str | None = None  # why it is a suspect
    exceptional: bool = False  # picked as one of its field's few oddities, so it says nothing of the other values

    @property
    def answers(self) -> tuple[Answer, Answer]:
        return ("same", "different") if self.other else ("right", "wrong")


class Verdict(Strict):
    item: Item
    answer: Answer
    correction: tuple[str, ...] = ()  # the right value or values

    @model_validator(mode="after")
    def _fits_its_item(self) -> Self:
        if self.answer not in self.item.answers:
            raise ValueError(f"the verdict must be {' or '.join(self.item.answers)}, not {self.answer}")
        if self.correction and self.answer != "wrong":
            raise ValueError(f"a correction needs the verdict wrong, not {self.answer}")
        return self


class Entry(Strict):
    """One file of the verdict log: a key press, an imported sheet, or the undoing of an earlier entry."""

    format: int
    id: str
    at: datetime
    verdicts: tuple[Verdict, ...] = ()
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
