"""Records that a site gave, as seeds for learning."""

from collections import defaultdict
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.records import REVIEWS, Seed
from untemplate.warehouse.database import query, scratch

# Below this, a rule may be reading the wrong place, and whatever learned from it would be wrong too.
CONFIDENT = 0.7
# For one lesson. A few dozen matches are enough, and these give that even where 1 page in 100 overlaps.
MOST_SEEDS = 20_000


def is_certain(basis: str, confidence: float) -> bool:
    return basis == "pinned" or (basis == "seeds" and confidence >= CONFIDENT)


def trusted_facts(facts: pa.Table, rules: pa.Table, fields: Fields) -> pa.Table:
    """Facts from tables, corrections and confident rules. Without its core fields a site has none."""
    certain = [rule["rule_id"] for rule in rules.to_pylist() if is_certain(rule["basis"], rule["confidence"])]
    rule_ids = pa.array([*certain, REVIEWS, None], pa.string())
    trusted = facts.filter(pc.is_in(facts["rule_id"], rule_ids))
    core = set(core_fields(fields)).intersection(pc.unique(facts["field"]).to_pylist())
    return trusted if core <= set(pc.unique(trusted["field"]).to_pylist()) else trusted.slice(0, 0)


def as_seeds(facts: pa.Table, origin: str, fields: Collection[str], most: int = MOST_SEEDS) -> list[Seed]:
    """Up to `most` of one site's records, chosen and ordered without regard to the order of the facts."""
    with scratch(facts=facts) as db:
        rows = query(db, "sample_records", {"most": most, "fields": list(fields)})
    records: dict[int, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for number, field, values in zip(*(column.to_pylist() for column in rows.columns), strict=True):
        records[number][field] = tuple(values)
    return [Seed(values, origin) for values in records.values()]
