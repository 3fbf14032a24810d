"""Verdicts as they are stored, and the review tables of the warehouse."""

from datetime import datetime
from typing import Literal, Self

import pyarrow as pa
import pydantic
from pydantic import model_validator

from untemplate.schemas.fields import Field, FieldType, Strict

# Format 3 adds the ids of a record and its children, and teaches in small steps.
REVIEW_FORMAT = 3

Queue = Literal["sample", "suspects", "table", "teach"]
Answer = Literal["right", "wrong", "same", "different", "missed", "junk"]
Action = Literal["correct", "fill", "junk", "split", "join"]
Texts = tuple[str, ...]

Effect = Literal[
    "applied",
    "settled",  # the page has changed, and now gives the correction itself
    "replaced",  # by a later verdict
    "ended",  # the page has changed, and gives another value
    "overtaken",  # another record of the entity has changed, and its new value wins
    "outvoted",  # the merged table has something else, because of other verdicts or the field's type
    "missing",  # its record or child is not on the site
]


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
            if parent_of(field) == parent:
                for child, texts in by_child.items():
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


class Peer(Strict):
    """The same cell in another record of the entity."""

    record: Record
    child: int | None = None


class Verdict(Strict):
    item: Item
    answer: Answer
    correction: Texts = ()  # the right value or values; with "right", those of a list that the value belongs to
    is_unshown: bool = False  # the page does not show the correction, so it says nothing of a rule
    peers: tuple[Peer, ...] = ()  # a correction gives way when one of them gets a new value
    entry: str = pydantic.Field("", exclude=True)  # set on reading

    @property
    def key(self) -> str:
        return f"{self.entry}/{self.item.id}"

    @property
    def is_confirmation(self) -> bool:
        return self.answer == "right" and not self.correction

    @model_validator(mode="after")
    def _fits_its_item(self) -> Self:
        if self.answer not in self.item.answers:
            raise ValueError(f"the verdict must be {' or '.join(self.item.answers)}, not {self.answer}")
        if self.correction and self.answer not in ("wrong", "missed") and self.item.value not in self.correction:
            raise ValueError(f"a correction needs the verdict wrong, not {self.answer}")
        if self.answer == "missed" and not (self.correction and self.item.field):
            raise ValueError("give the field and the value that was missed")
        return self


class Declaration(Strict):
    """A taught field as it was first named."""

    type: FieldType = "text"
    many: bool = False
    rank: int = 0  # how many were named before it


class Point(Strict):
    """One value that was pointed at, or taken away again. It holds all that it needs, so any other can be undone."""

    site: str
    page: str
    row: int
    field: str  # a taught field goes by its first name
    child: int | None = None
    text: str
    does: Literal["add", "replace", "remove"] = "add"
    declares: Declaration | None = None  # for a taught field
    extracted: Record | None = None  # what the last run gave for the same row
    is_sole: bool = False  # `extracted` is only known to be the row because the page had one of each
    overrules: bool = False  # the pointed rows are not the records that the site gave
    digest: str | None = None  # of its page at the time


class FieldEdit(Strict):
    """A change to a taught field. What is None stays."""

    field: str  # its first name
    name: str | None = None
    type: FieldType | None = None
    many: bool | None = None
    core: bool | None = None
    order: Texts | None = None  # of all taught fields
    removed: bool | None = None


class Restriction(Strict):
    """Whether a site keeps only the fields that were pointed at on it, and none that were discovered."""

    site: str
    only: bool


class PointedExample(Strict):
    pointed: Record  # the values that were pointed at
    extracted: Record | None = None  # what the last run gave for the same record


class PageTeaching(Strict):
    """How formats 1 and 2 stored pointing: all of one page at once, in place of its earlier teaching."""

    site: str
    page: str
    examples: tuple[PointedExample, ...] = ()
    named: dict[str, Field] = {}  # the fields that the project does not have, named as in `facts`
    only: bool = False  # discovered fields that nobody pointed at are left out of the table


class Entry(Strict):
    """One file of the verdict log: an action on the page, an imported sheet, or the undoing of an earlier entry."""

    format: int
    id: str
    at: datetime
    verdicts: tuple[Verdict, ...] = ()
    action: Action | None = None  # what was clicked in the table
    entities: Texts = ()  # the names of those that it was clicked on
    points: tuple[Point, ...] = ()
    field_edit: FieldEdit | None = None
    restriction: Restriction | None = None
    teaching: PageTeaching | None = None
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
        ("effect", pa.string()),  # an Effect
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
