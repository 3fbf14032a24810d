"""Merging records into entities: match them, name the entities, and choose their values."""

from typing import NamedTuple

import pyarrow as pa

from untemplate.engine.match.doubts import doubtful_pairs, member_probabilities
from untemplate.engine.match.fusion import fuse
from untemplate.engine.match.identity import hashed_places, name_entities
from untemplate.engine.match.links import read_links
from untemplate.engine.match.matching import match
from untemplate.engine.match.records import read_records
from untemplate.schemas.fields import Fields
from untemplate.schemas.merge import HASHED_MEMBERS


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
    reviewed = read_links(records, links)
    matching = match(records, reviewed)
    places = hashed_places(records)
    ids = name_entities(places, matching.entity, previous)
    members = (
        places.append_column("entity_id", ids.take(matching.entity))
        .append_column("probability", member_probabilities(matching, reviewed))
        .select(HASHED_MEMBERS.names)
    )
    doubtful = doubtful_pairs(matching, reviewed, members)
    return Merged(members, *fuse(records, matching.entity, ids), doubtful)
