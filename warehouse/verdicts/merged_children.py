"""Which child of an entity each child of its records has become."""

from collections import defaultdict
from collections.abc import Sequence

import duckdb

from untemplate.schemas.review import Record
from untemplate.warehouse.verdicts.records import Place, place_of, value_pairs


def merged_positions(
    db: duckdb.DuckDBPyConnection, entity_id: str, records: Sequence[Record], parent: str
) -> dict[Place, dict[int, int]]:
    """For each record, by its child's number, the position in the merged list. A child that is not in it has none."""
    query = """
        SELECT site, page, record, child, list((field, value)) FROM entity_values
        WHERE entity_id = ? AND child >= 0 AND starts_with(field, ?) GROUP BY ALL ORDER BY child DESC
    """
    waiting = defaultdict(list)
    for site, page, record, position, values in db.execute(query, [entity_id, f"{parent}."]).fetchall():
        waiting[Place(site, page, record), frozenset(values)].append(position)
    positions: dict[Place, dict[int, int]] = {place_of(record): {} for record in records}
    for record in records:
        for child, values in record.children_of(parent).items():
            if found := waiting[place_of(record), frozenset(value_pairs(values))]:
                positions[place_of(record)][child] = found.pop()
    return positions
