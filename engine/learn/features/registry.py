"""Every feature that the model is given, by the part of the model that it is for."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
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


def _by_name(*tables: Iterable[Feature[Any]]) -> dict[str, Feature[Any]]:
    features = {}
    for feature in (feature for table in tables for feature in table):
        assert feature.name not in features, f"two features are named {feature.name!r}"
        features[feature.name] = feature
        if feature.compared:
            features[feature.compared_name] = replace(feature, least_weight=0.0)
    return features


@cache
def features_of_parts() -> dict[str, dict[str, Feature[Any]]]:
    rules = _by_name(RULES, SITE, SITE_AS_KNOWN)
    # A column that no field asks for has no name, no known values, and no other fields to stand with.
    unasked = {*from_known_values(), *_by_name(SEED_CONTEXT, SEEDS, NEARNESS, SITE)}
    return {
        "scopes": _by_name(SCOPES),
        "slots": _by_name(FIELD, SLOT, SLOT_AS_FIELD, SLOT_AS_KNOWN),
        "rules": rules,
        "columns": {name: own for name, own in rules.items() if name not in unasked and not name.startswith("name:")},
        "topic": _by_name(TOPIC),
    }


def from_known_values() -> set[str]:
    """The features of rules that are unknown for a field that no seed has a value for."""
    return {*_by_name(KNOWN_FIELD, LIKENESS_TO_KNOWN, SITE_AS_KNOWN), "template: variety against the known"}
