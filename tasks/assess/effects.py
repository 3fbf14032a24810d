"""Whether the merged table shows each verdict. The merge knows only what became of it in its own record."""

from collections import defaultdict
from collections.abc import Iterable

import duckdb

from untemplate.schemas.review import Effect, Record, Verdict
from untemplate.warehouse.verdicts.records import Place, place_of, places_table


class MergedRecords:
    """What the database's `entity_values` say of some records."""

    def __init__(self, db: duckdb.DuckDBPyConnection, records: Iterable[Record]) -> None:
        db.register("merged_places", places_table(map(place_of, records)))
        query = """
            SELECT site, page, record, entity_id, field, value, chosen
            FROM entity_values SEMI JOIN merged_places USING (site, page, record)
        """
        self._entities: dict[Place, str] = {}
        self._is_chosen: dict[tuple[Place, str | None, str], bool] = defaultdict(bool)
        for site, page, record, entity, field, value, chosen in db.execute(query).fetchall():
            self._entities[place := Place(site, page, record)] = entity
            self._is_chosen[place, field, value] |= chosen

    def effect(self, verdict: Verdict, in_record: Effect, now: Record | None, other: Record | None) -> Effect:
        if in_record != "applied" or now is None:
            return in_record
        if other:
            ours, theirs = (self._entities.get(place_of(record)) for record in (now, other))
            if ours is None or theirs is None:
                return "replaced"  # one is junk
            return "applied" if (ours == theirs) == (verdict.answer == "same") else "outvoted"
        values = ((place_of(now), verdict.item.field, text) for text in verdict.correction)
        return "applied" if all(self._is_chosen.get(value, True) for value in values) else "outvoted"
