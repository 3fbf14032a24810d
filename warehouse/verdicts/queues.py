"""The questions of the last published run, and answers to them as people type them."""

from dataclasses import dataclass

import duckdb
import pyarrow as pa
from pydantic import ValidationError

from untemplate.engine.tables.values import as_texts
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.review import Answer, Item, Verdict

# Far beyond any field of a record, and within a spreadsheet's cell.
LONGEST_CORRECTION = 30_000


@dataclass(frozen=True)
class Queues:
    sample: pa.Table
    items: dict[str, Item]  # the sample, then the suspects, each in the order of review
    fields: dict[str, Field]

    def field_of(self, item: Item) -> Field:
        return self.fields.get(item.field or "", Field())

    def verdict(self, item: Item, answer: Answer, correction: str = "") -> Verdict:
        if len(correction) > LONGEST_CORRECTION:
            raise InputError(f"The correction is longer than {LONGEST_CORRECTION:,} characters.")
        values = as_texts(" ".join(correction.split()), self.field_of(item).many)
        if item.value in values:
            if answer == "wrong":
                raise InputError("The correction repeats the value. Change it, or call the value right.")
            values = tuple(value for value in values if value != item.value)
        try:
            return Verdict(item=item, answer=answer, correction=values)
        except ValidationError as error:
            raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ").capitalize() + ".") from None


def read_queues(db: duckdb.DuckDBPyConnection) -> Queues:
    sample = db.sql("FROM review_sample ORDER BY position").to_arrow_table()
    suspects = [item for (item,) in db.sql("SELECT item FROM suspects ORDER BY position").fetchall()]
    items = map(Item.model_validate_json, sample["item"].to_pylist() + suspects)
    fields = db.sql("SELECT field, type, core, many FROM fields").fetchall()
    return Queues(
        sample,
        {item.id: item for item in items},
        {name: Field(type=type, core=core, many=many) for name, type, core, many in fields},
    )
