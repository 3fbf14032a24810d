"""Merging records into entities: match them, name the entities, and choose their values."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.schemas.fields import Fields
from untemplate.schemas.merge import DOUBTFUL, HASHED_MEMBERS
from untemplate.tasks.merge.arrays import number
from untemplate.tasks.merge.fusion import fuse
from untemplate.tasks.merge.identity import name_entities, record_hashes
from untemplate.tasks.merge.records import read_records


class Merged(NamedTuple):
    members: pa.Table
    entities: pa.Table
    values: pa.Table
    site_agreement: pa.Table
    doubtful: pa.Table


def merge(
    facts: pa.Table, fields: Fields, *, previous: pa.Table | None = None, links: pa.Table | None = None
) -> Merged:
    """Merge FACTS. `previous` is the last run's `members`, whose ids are kept; `links` are a reviewer's LINKS."""
    records = read_records(facts, fields)
    hashes = record_hashes(records)
    entity = number(hashes["key_hash"], np.where(hashes["key_hash"] == 0, np.arange(len(records)), 0))
    members = pa.table({**{name: records.places[name] for name in records.places.column_names}, **hashes})
    ids = name_entities(members, entity, previous)
    members = members.add_column(0, "entity_id", ids.take(entity))
    members = members.add_column(4, "probability", pa.nulls(len(records), pa.float64())).cast(HASHED_MEMBERS)
    return Merged(members, *fuse(records, entity, ids), DOUBTFUL.empty_table())
