"""Merging records into entities: match them, name the entities, and choose their values.

`merge` works in memory. For more records, give `read_facts` and `merge_reading` a `Store` of files.
"""

from typing import NamedTuple

import pyarrow as pa

from untemplate.engine.identity import carry_ids, with_ids
from untemplate.engine.merge.fuse.output import Pieces
from untemplate.engine.merge.identity import Earlier
from untemplate.engine.merge.merging import Tables, merge_reading
from untemplate.engine.merge.prepare.reading import Facts, FactsReading, read_facts
from untemplate.engine.merge.store import Store
from untemplate.schemas.arrow.shared import FACTS, conformed
from untemplate.schemas.fields import Fields
from untemplate.schemas.merge_rule import MergeRule

__all__ = [
    "Earlier",
    "Facts",
    "FactsReading",
    "Merged",
    "Pieces",
    "Store",
    "Tables",
    "merge",
    "merge_reading",
    "read_facts",
]


class Merged(NamedTuple):
    members: pa.Table
    entities: pa.Table
    values: pa.Table
    site_agreement: pa.Table
    doubtful: pa.Table
    notes: pa.Table
    children: dict[str, pa.Table]  # by records field


def merge(
    facts: pa.Table,
    fields: Fields,
    *,
    previous: tuple[pa.Table, pa.Table] | None = None,
    links: pa.Table | None = None,
    rules: pa.Table | None = None,
    by: MergeRule = "auto",
) -> Merged:
    """Merge FACTS. `previous` is the last run's facts and members, whose ids are kept."""
    store, earlier = Store(dict[str, bytes]()), None
    if previous:
        before = with_ids(previous[0], fields)
        facts = carry_ids(before, facts, fields)
        earlier = Earlier(read_facts(store, Facts.of(before), fields), [previous[1]], [before], [facts])
    reading = read_facts(store, Facts.of(conformed(facts, FACTS)), fields, links)
    tables = merge_reading(store, reading, fields, earlier=earlier, links=links, rules=rules, by=by)
    whole = {name: getattr(tables, name).whole() for name in Merged._fields if name != "children"}
    return Merged(**whole, children={name: pieces.whole() for name, pieces in tables.children.items()})
