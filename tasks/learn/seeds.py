"""Records that a site gave, as seeds for learning."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.fields import Fields, identifying_fields, leaf_fields, required_fields
from untemplate.schemas.records import REVIEWS, Seed
from untemplate.tasks.facts import fields_of
from untemplate.warehouse.database import query, scratch

# Below this, a rule may be reading the wrong place, and whatever learned from it would be wrong too.
CONFIDENT = 0.7
# For one attempt at learning. A few dozen matches are enough, and these give that even where 1 page in 100 overlaps.
MOST_SEEDS = 20_000


def is_certain(basis: str, confidence: float) -> bool:
    return basis == "pinned" or (basis in ("seeds", "taught") and confidence >= CONFIDENT)


def trusted_facts(facts: pa.Table, rules: pa.Table, fields: Fields) -> pa.Table:
    """Facts from tables, corrections and confident rules. A site has none unless they say which record is meant."""
    certain = [rule["rule_id"] for rule in rules.to_pylist() if is_certain(rule["basis"], rule["confidence"])]
    rule_ids = pa.array([*certain, REVIEWS, None], pa.string())
    trusted = facts.filter(pc.is_in(facts["rule_id"], rule_ids))
    filled, sure = set(filled_fields(facts, fields)), set(filled_fields(trusted, fields))
    naming = filled.intersection(identifying_fields(fields))
    is_named = filled.intersection(required_fields(fields)) <= sure and (not naming or bool(naming & sure))
    return trusted if is_named else trusted.slice(0, 0)


def filled_fields(facts: pa.Table, fields: Fields) -> list[str]:
    return fields_of(set(pc.unique(facts["field"]).to_pylist()), fields)


def as_seeds(facts: pa.Table, origin: str, fields: Fields, most: int = MOST_SEEDS) -> list[Seed]:
    """Up to `most` of one site's records, chosen and ordered without regard to the order of the facts."""
    parts = {f"{name}.{inner}": (name, inner) for name, field in fields.items() for inner in field.fields}
    with scratch(facts=facts) as db:
        rows = query(db, "sample_records", {"most": most, "fields": list(leaf_fields(fields))})
    values: dict[int, dict[str, tuple[str, ...]]] = {}
    children: dict[tuple[int, str], dict[int, dict[str, tuple[str, ...]]]] = defaultdict(lambda: defaultdict(dict))
    for number, leaf, child, texts in zip(*(column.to_pylist() for column in rows.columns), strict=True):
        own = values.setdefault(number, {})
        if leaf in parts:
            name, inner = parts[leaf]
            children[number, name][child][inner] = tuple(texts)
        else:
            own[leaf] = tuple(texts)
    return [
        Seed(
            own, origin, children={name: tuple(children[n, name].values()) for name in fields if (n, name) in children}
        )
        for n, own in values.items()
    ]
