"""Features of the topic: whether a site that has no known record is about the things that the user asks for."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from untemplate.engine.learn.features.feature import RISES, UNKNOWN, Feature, Features, known, mean

# More fields than this make the topic no plainer.
AMPLE_FIELDS = 8


class BestRule(NamedTuple):
    score: float
    features: Features


class Findings(NamedTuple):
    """Each field's best rule, be it good enough to keep or not."""

    core: BestRule
    others: Sequence[BestRule]  # the best first


def _nth_score(nth: int) -> Callable[[Findings], float]:
    return lambda found: found.others[nth].score if nth < len(found.others) else UNKNOWN


def _weighed(name: str) -> Callable[[Findings], float]:
    """A feature of the other fields' rules, each as far as it is believed."""
    return lambda found: mean(known(rule.score * rule.features.get(name, UNKNOWN) for rule in found.others))


def _of_core(name: str) -> Callable[[Findings], float]:
    return lambda found: found.core.features.get(name, UNKNOWN)


TOPIC: list[Feature[Findings]] = [
    Feature("topic: other fields", lambda found: min(len(found.others), AMPLE_FIELDS)),
    Feature("topic: score of the core", lambda found: found.core.score, RISES),
    Feature("topic: best score", _nth_score(0), RISES),
    Feature("topic: second score", _nth_score(1), RISES),
    Feature("topic: third score", _nth_score(2), RISES),
    Feature("topic: mean score", lambda found: mean(rule.score for rule in found.others), RISES),
    Feature("topic: least score", lambda found: found.others[-1].score if found.others else UNKNOWN, RISES),
    Feature("topic: rules named", _weighed("name: best"), RISES),
    Feature("topic: rules labelled", _weighed("name: label"), RISES),
    Feature("topic: rules familiar", _weighed("likeness: familiar"), RISES),
    Feature("topic: rules that vary", _weighed("template: variety"), RISES),
    Feature("topic: core familiar", _of_core("likeness: familiar against the known"), RISES),
    Feature("topic: core shaped alike", _of_core("likeness: shape"), RISES),
    Feature("topic: known words on the pages", _of_core("field: known words on the pages"), RISES),
    Feature("topic: rows in the sample", _of_core("field: rows in the sample")),
]
