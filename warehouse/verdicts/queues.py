"""The questions of the last published run, and answers to them as people type them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from untemplate.engine.tables.values import as_texts
from untemplate.engine.values import Notation, column_notation, currency_of, is_converted, possible_keys, typed_key
from untemplate.engine.values.amounts.numbers import LOOKS_GROUPED
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.review import Answer, Item, Record, Texts, Verdict
from untemplate.warehouse.verdicts.records import place_of, places_table

# Far beyond any field of a record, and within a spreadsheet's cell.
LONGEST_CORRECTION = 30_000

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
    locales: Mapping[str, str | None]  # by site, as the project declares them
    languages: Mapping[str, str | None]  # by site, as its pages do

    def field_of(self, item: Item) -> Field:
        return self.fields.get(item.field or "", Field())

    def _notation(self, site: str, name: str, field: Field) -> Notation:
        """A reviewer writes a date or a number as the site does."""
        texts = self.sample.filter((pc.field("site") == site) & (pc.field("field") == name))["value"].to_pylist()
        notation, _ = column_notation(texts, field.type, self.locales.get(site), self.languages.get(site), field.format)
        return notation._replace(unit=field.unit, takes_bare=True, takes_units=True)

    def correction(self, site: str, name: str, typed: str) -> Correction:
        if len(typed) > LONGEST_CORRECTION:
            raise InputError(f"The correction is longer than {LONGEST_CORRECTION:,} characters.")
        field = self.fields.get(name, Field())
        texts = as_texts(" ".join(typed.split()), field.many)
        notation = self._notation(site, name, field) if texts and is_converted(field.type) else Notation()
        keys = {text: typed_key(text, field.type, notation) for text in texts}
        stored = tuple(text if key and not is_converted(field.type) else key for text, key in keys.items())
        odd = next((text for text, key in keys.items() if not key), None)
        doubt = odd and f"“{odd}” is not {_TYPE_NAMES.get(field.type, f'a {field.type}')}."
        return Correction(tuple(_unmistakable(text, key, field, notation) for text, key in keys.items()), stored, doubt)

    def verdict(self, item: Item, answer: Answer, correction: str = "", site: str | None = None) -> Verdict:
        """The correction is read as `site` would write it; by default, the item's."""
        values = self.correction(site or item.record.site, item.field or "", correction).texts
        if item.value in values and values[1:]:
            answer = "right"  # the others are added to its list
        elif item.value in values:
            if answer == "wrong":
                raise InputError("The correction repeats the value. Change it, or call the value right.")
            values = ()
        try:
            return Verdict(item=item, answer=answer, correction=values)
        except ValidationError as error:
            raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ").capitalize() + ".") from None


def _unmistakable(text: str, key: str, field: Field, notation: Notation) -> str:
    """The text as it was typed, unless a run could read it otherwise, as with 03/04/2021 or 1.275."""
    unitless = typed_key(text, field.type, notation._replace(unit=None))
    if not key or not is_converted(field.type) or possible_keys(text, field.type) <= {unitless}:
        return text
    if field.type in ("date", "datetime"):
        return key
    unit = currency_of(text, notation) if field.type == "money" else field.unit
    number = f"{key}0" if LOOKS_GROUPED(key) else key  # a fourth decimal changes no number
    return f"{number} {unit}" if unit else number


def with_digests(db: duckdb.DuckDBPyConnection, records: list[Record]) -> list[Record]:
    """The records, each naming the version of its page that the last run read."""
    db.register("wanted", places_table(map(place_of, records)))
    rows = db.sql("SELECT site, page, digest FROM pages SEMI JOIN wanted USING (site, page)").fetchall()
    digests = {(site, page): digest for site, page, digest in rows}
    return [record.model_copy(update={"digest": digests.get((record.site, record.page))}) for record in records]


def read_queues(
    db: duckdb.DuckDBPyConnection, formats: Mapping[str, str | None], locales: Mapping[str, str | None]
) -> Queues:
    """`formats` are those of the fields' dates."""
    sample = db.sql("FROM review_sample ORDER BY position").to_arrow_table()
    suspects = [item for (item,) in db.sql("SELECT item FROM suspects ORDER BY position").fetchall()]
    items = list(map(Item.model_validate_json, sample["item"].to_pylist() + suspects))
    records = with_digests(db, [item.record for item in items])
    # A warehouse of an earlier version has no units and no languages.
    fields = db.sql("FROM fields WHERE type <> 'records'").to_arrow_table().to_pylist()
    by_site = "SELECT site, mode(language) FROM pages GROUP BY site"
    languages = dict(db.sql(by_site).fetchall()) if "language" in db.table("pages").columns else {}
    return Queues(
        sample.drop_columns("item"),
        {item.id: item.model_copy(update={"record": record}) for item, record in zip(items, records, strict=True)},
        {row["field"]: _field(row, formats.get(row["field"])) for row in fields},
        locales,
        languages,
    )


def _field(row: dict[str, Any], format: str | None) -> Field:
    unit = row.get("unit") if row["type"] != "money" else None
    return Field(type=row["type"], core=row["core"], many=row["many"], unit=unit, format=format)
