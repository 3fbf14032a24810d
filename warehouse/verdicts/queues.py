"""The questions of the last published run, and answers to them as people type them."""

from dataclasses import dataclass
from typing import NamedTuple

import duckdb
import pyarrow as pa
from pydantic import ValidationError

from untemplate.engine.tables.values import as_texts
from untemplate.engine.values import typed_key
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.review import Answer, Item, Record, Texts, Verdict
from untemplate.warehouse.verdicts.records import place_of, places_table

# Far beyond any field of a record, and within a spreadsheet's cell.
LONGEST_CORRECTION = 30_000

# The merged table holds these types as text, just as they were typed.
_KEPT_AS_TYPED = ("text", "id", "phone", "url")
_TYPE_NAMES = {
    "money": "an amount of money",
    "phone": "a phone number",
    "integer": "a whole number",
    "boolean": "a yes or a no",
    "datetime": "a date and time",
    "id": "an id",
    "url": "a link",
    "text": "text with a letter or a digit",
}


class Correction(NamedTuple):
    texts: Texts  # as `facts` will have them
    stored: Texts  # as the merged table will; empty for one that is not of the field's type
    doubt: str | None


@dataclass(frozen=True)
class Queues:
    sample: pa.Table
    items: dict[str, Item]  # the sample, then the suspects, each in the order of review
    fields: dict[str, Field]  # named as in `facts`

    def field_of(self, item: Item) -> Field:
        return self.fields.get(item.field or "", Field())

    def correction(self, name: str, typed: str) -> Correction:
        if len(typed) > LONGEST_CORRECTION:
            raise InputError(f"The correction is longer than {LONGEST_CORRECTION:,} characters.")
        field = self.fields.get(name, Field())
        texts = as_texts(" ".join(typed.split()), field.many)
        keys = {text: typed_key(text, field.type) for text in texts}
        stored = tuple(text if key and field.type in _KEPT_AS_TYPED else key for text, key in keys.items())
        odd = next((text for text, key in keys.items() if not key), None)
        return Correction(texts, stored, odd and f"“{odd}” is not {_TYPE_NAMES.get(field.type, f'a {field.type}')}.")

    def verdict(self, item: Item, answer: Answer, correction: str = "") -> Verdict:
        values = self.correction(item.field or "", correction).texts
        if item.value in values:
            if answer == "wrong":
                raise InputError("The correction repeats the value. Change it, or call the value right.")
            values = tuple(value for value in values if value != item.value)
        try:
            return Verdict(item=item, answer=answer, correction=values)
        except ValidationError as error:
            raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ").capitalize() + ".") from None


def with_digests(db: duckdb.DuckDBPyConnection, records: list[Record]) -> list[Record]:
    """The records, each naming the version of its page that the last run read."""
    db.register("wanted", places_table(map(place_of, records)))
    rows = db.sql("SELECT site, page, digest FROM pages SEMI JOIN wanted USING (site, page)").fetchall()
    digests = {(site, page): digest for site, page, digest in rows}
    return [record.model_copy(update={"digest": digests.get((record.site, record.page))}) for record in records]


def read_queues(db: duckdb.DuckDBPyConnection) -> Queues:
    sample = db.sql("FROM review_sample ORDER BY position").to_arrow_table()
    suspects = [item for (item,) in db.sql("SELECT item FROM suspects ORDER BY position").fetchall()]
    items = list(map(Item.model_validate_json, sample["item"].to_pylist() + suspects))
    records = with_digests(db, [item.record for item in items])
    fields = db.sql("SELECT field, type, core, many FROM fields WHERE type <> 'records'").fetchall()
    return Queues(
        sample.drop_columns("item"),
        {item.id: item.model_copy(update={"record": record}) for item, record in zip(items, records, strict=True)},
        {name: Field(type=type, core=core, many=many) for name, type, core, many in fields},
    )
