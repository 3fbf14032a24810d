"""What changed in the merged table between two runs."""

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.runs import CHANGES
from untemplate.warehouse.database import query, scratch

_CELLS = pa.schema([("entity_id", pa.string()), ("field", pa.string()), ("value", pa.string())])


def _cells(entities: pa.Table | None) -> pa.Table:
    """A row for each entity, with an empty field name, and one for each of its values, as text."""
    if entities is None:
        return _CELLS.empty_table()
    ids, count = entities["entity_id"], len(entities)
    parts = [pa.table([ids, pa.repeat("", count), pa.nulls(count, pa.string())], schema=_CELLS)]
    for name in entities.column_names[1:]:
        column = entities[name]
        is_list = pa.types.is_list(column.type)
        text = pc.binary_join(column.cast(pa.list_(pa.string())), "|") if is_list else column.cast(pa.string())
        parts.append(pa.table([ids, pa.repeat(name, count), text], schema=_CELLS).filter(pc.field("value") != ""))
    return pa.concat_tables(parts)


def find_changes(old: pa.Table | None, new: pa.Table, run_id: int) -> pa.Table:
    with scratch(old=_cells(old), new=_cells(new)) as db:
        return query(db, "changes", {"run_id": run_id}).cast(CHANGES)
