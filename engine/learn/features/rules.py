"""Describe a field's candidate rules with all the features that rules have."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from untemplate.engine.learn.features.agreement import AGREEMENT, ECHOES, echoes
from untemplate.engine.learn.features.feature import Feature, Features, add_comparisons, averaged, measure
from untemplate.engine.learn.features.field import FIELD, KNOWN_FIELD
from untemplate.engine.learn.features.likeness import LIKENESS, LIKENESS_TO_KNOWN
from untemplate.engine.learn.features.names import NAMES, NEARNESS
from untemplate.engine.learn.features.path import SELECTOR, WORDING, Wording
from untemplate.engine.learn.features.seeds import SEED_CONTEXT, SEEDS, SeedComparison, SeedEvidence
from untemplate.engine.learn.features.setting import SETTING, ElementSetting
from untemplate.engine.learn.features.template import LISTS, TEMPLATE, SlotUse
from untemplate.engine.learn.features.values import FieldSample, RuleValues
from untemplate.engine.learn.propose.candidates import Candidate, Output
from untemplate.engine.template.selectors import Selector

# A rival whose name is at most this much worse than the best is named about as well.
WELL_NAMED = 0.2


class Standing(NamedTuple):
    """One rule's place on the page, and the places of the best named rules."""

    order: float
    rivals: Sequence[float]


STANDING: list[Feature[Standing]] = [
    Feature("setting: earlier rivals", lambda own: bisect_left(own.rivals, own.order) / len(own.rivals)),
]

_OF_ROWS = [*NAMES, *NEARNESS, *AGREEMENT, *LISTS]
_OF_VALUES: list[Feature[Any]] = [*_OF_ROWS, *ECHOES, *SETTING, *TEMPLATE, *LIKENESS, *LIKENESS_TO_KNOWN, *SEEDS]
RULES: list[Feature[Any]] = [
    *FIELD,
    *KNOWN_FIELD,
    *SEED_CONTEXT,
    *_OF_VALUES,
    *STANDING,
    *SELECTOR,
    *WORDING,
]


def describe_rules(
    field: FieldSample, seeds: SeedEvidence, outputs: Sequence[Output], site: Features
) -> dict[Candidate, Features]:
    """`site` holds the features that all of a site's rules share."""
    context = site | measure(FIELD, field.profile) | measure(SEED_CONTEXT, seeds)
    if field.profile.values:
        context |= measure(KNOWN_FIELD, field.profile)
    uses = [SlotUse(RuleValues(field, output)) for output in seeds.contenders(outputs)]
    rivals = [_describe_values(use, seeds) for use in uses]
    add_comparisons(_OF_VALUES, rivals)
    well_named = sorted(own["setting: order"] for own in rivals if own["name: best, against the best"] > -WELL_NAMED)
    are_copied, described = seeds.are_copied, {}
    for use, own in zip(uses, rivals, strict=True):
        own |= context | measure(STANDING, Standing(own["setting: order"], well_named))
        for candidate in use.values.output.candidates:
            features = described[candidate] = own | _describe_selector(candidate.selector)
            features |= measure(WORDING, Wording(candidate, use, are_copied))
    return described


@lru_cache(maxsize=1 << 10)
def _describe_selector(selector: Selector) -> Features:
    return measure(SELECTOR, selector)


def _describe_values(use: SlotUse, seeds: SeedEvidence) -> Features:
    values = use.values
    features = measure(TEMPLATE, use) | measure(LIKENESS, values) | averaged(_OF_ROWS, values.close)
    features |= averaged(SETTING, [ElementSetting(row) for row in values.close])
    features |= averaged(ECHOES, [echo for row in values.close for echo in echoes(row)])
    if values.profile.values:
        features |= measure(LIKENESS_TO_KNOWN, values)
    if seeds.examples:
        features |= measure(SEEDS, SeedComparison(seeds, values.output))
    return features
