"""Every feature that the model is given, by the part of the model that it is for."""

from collections.abc import Iterable
from typing import Any

from untemplate.engine.learn.features.feature import Feature
from untemplate.engine.learn.features.field import FIELD, KNOWN_FIELD
from untemplate.engine.learn.features.likeness import LIKENESS_TO_KNOWN
from untemplate.engine.learn.features.names import NEARNESS
from untemplate.engine.learn.features.rules import RULES
from untemplate.engine.learn.features.scopes import SCOPES
from untemplate.engine.learn.features.seeds import SEED_CONTEXT, SEEDS
from untemplate.engine.learn.features.survey import SITE, SITE_AS_KNOWN, SLOT, SLOT_AS_FIELD, SLOT_AS_KNOWN
from untemplate.engine.learn.features.topic import TOPIC


def _directions(*tables: Iterable[Feature[Any]]) -> dict[str, int]:
    directions = {}
    for feature in (feature for table in tables for feature in table):
        assert feature.name not in directions, f"two features are named {feature.name!r}"
        directions[feature.name] = feature.direction
        if feature.compared:
            directions[feature.compared_name] = feature.direction
    return directions


def features_of_parts() -> dict[str, dict[str, int]]:
    """For each part of the model, its features' names and directions."""
    rules = _directions(RULES, SITE, SITE_AS_KNOWN)
    # A column that no field asks for has no name, no known values, and no other fields to stand with.
    unasked = {*from_known_values(), *_directions(SEED_CONTEXT, SEEDS, NEARNESS, SITE)}
    return {
        "scopes": _directions(SCOPES),
        "slots": _directions(FIELD, SLOT, SLOT_AS_FIELD, SLOT_AS_KNOWN),
        "rules": rules,
        "columns": {name: own for name, own in rules.items() if name not in unasked and not name.startswith("name:")},
        "topic": _directions(TOPIC),
    }


def from_known_values() -> set[str]:
    """The features of rules that are unknown for a field that no seed has a value for."""
    return {*_directions(KNOWN_FIELD, LIKENESS_TO_KNOWN, SITE_AS_KNOWN), "template: variety against the known"}
