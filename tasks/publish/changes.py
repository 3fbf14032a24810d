"""What changed between two runs: in the merged table, and in each site's values."""

import json
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.arrow.runs import CHANGES
from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.runs import FieldChange
from untemplate.tasks.facts import renamings
from untemplate.tasks.job import Job
from untemplate.tasks.stage import ENTITIES
from untemplate.warehouse.database import BATCH_ROWS, query, spilling, statement
from untemplate.warehouse.streams import batches, keep_pieces, schema_of, stream_files, stream_of

EXAMPLES = 3
_CELLS = pa.schema([("entity_id", pa.string()), ("field", pa.string()), ("value", pa.string())])


def _as_text(column: pa.Array) -> pa.Array:
    """Text that DuckDB can cast back to the column's type. A list's values are joined by |."""
    kind = column.type
    if pa.types.is_list(kind) and pa.types.is_struct(kind.value_type):
        texts = [json.dumps(cell, ensure_ascii=False, default=str) if cell else None for cell in column.to_pylist()]
        return pa.array(texts, pa.string())
    if pa.types.is_list(kind):
        return pc.binary_join(pa.ListArray.from_arrays(column.offsets, _as_text(column.values)), "|")
    if pa.types.is_duration(kind):
        seconds = pc.divide(column.cast(pa.duration("us")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e6)
        return pc.binary_join_element_wise(seconds.cast(pa.string()), "seconds", " ")
    text = column.cast(pa.string())
    return pc.replace_substring_regex(text, r"\.0+$", "") if pa.types.is_timestamp(kind) else text


def _cells(job: Job, file: str | None) -> Iterator[pa.Table]:
    """A row for each entity, with an empty field name, and one for each of its values."""
    if not file:
        return
    for entities in batches(job.workspace, file):
        ids, count, renamed = entities["entity_id"], len(entities), renamings(entities.column_names, job.fields)
        yield pa.table([ids, pa.repeat("", count), pa.nulls(count, pa.string())], schema=_CELLS)
        for name in entities.column_names[1:]:
            columns = [ids, pa.repeat(renamed.get(name, name), count), _as_text(entities[name].combine_chunks())]
            yield pa.table(columns, schema=_CELLS).filter(pc.field("value") != "")


def write_changes(job: Job, entities: str) -> list[str]:
    """The file of this run's rows of `changes`, if the merged table is not the last one."""
    before = job.previous.tables.get("merge", {}).get(ENTITIES)
    if entities == before:
        return []
    with spilling(old=stream_of(_cells(job, before), _CELLS), new=stream_of(_cells(job, entities), _CELLS)) as db:
        rows = db.sql(statement("changes"), params={"run_id": job.run_id}).to_arrow_reader(BATCH_ROWS)
        return [keep_pieces(job.workspace, CHANGES, rows.cast(CHANGES))]


def value_changes(job: Job, facts: str) -> list[FieldChange]:
    before = job.previous.tables.get("merge", {}).get("facts")
    if facts == before:
        return []
    old, new = (stream_files(job.workspace, [file] if file else [], FACTS) for file in (before, facts))
    settings = {"most": EXAMPLES, "has_ids": not before or "record_id" in schema_of(job.workspace, before).names}
    with spilling(old=old, new=new) as db:
        return list(map(FieldChange.model_validate, query(db, "value_changes", settings).to_pylist()))
