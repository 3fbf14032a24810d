"""What is fitted on the rules' scores for subjects that they had not seen: the topic, and the confidence curves."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from training.manifest import GENERATED
from training.recording import Decision, feature_names
from training.trees import column
from untemplate.engine.learn.choice import LEAST_SCORE
from untemplate.engine.learn.features.feature import UNKNOWN, measure
from untemplate.engine.learn.features.seeds import AGREES
from untemplate.engine.learn.features.topic import TOPIC, BestRule, Findings
from untemplate.engine.learn.model.trees import MISSING, as_table

KNOTS = 10
# Generated sites are easier than real ones, so they only fill in where real ones are few.
GENERATED_WEIGHT = 0.02
# Off-topic episodes are few. With this weight, about one site in fifty that is on topic is taken not to be.
OFF_TOPIC_WEIGHT = 1.0


class Scored(NamedTuple):
    decision: Decision
    scores: Any

    @property
    def best(self) -> int:
        return int(self.scores.argmax())

    @property
    def score(self) -> float:
        return float(self.scores.max())


def calibration(scored: Sequence[Scored]) -> dict[str, list[list[float]]]:
    """For each kind of grounds: scores, and the share of right values that each had."""
    chosen = [own for own in scored if own.decision.part == "rules" and own.score >= LEAST_SCORE]
    chosen = [own for own in chosen if not math.isnan(own.decision.precision[own.best])]
    chosen = [own for own in chosen if own.decision.setting not in ("discovery", "off-topic")]
    sizes, points = Counter(own.decision.subject for own in chosen), defaultdict(list)
    for own in chosen:
        decision = own.decision
        is_confirmed = column(decision, "seeds: weak")[own.best] >= AGREES / 2
        weight = GENERATED_WEIGHT if decision.subject.startswith(GENERATED) else 1.0
        weight /= (sizes[decision.subject] + 100) ** 0.5
        grounds = "confirmed" if is_confirmed else "named" if decision.setting == "named" else "likened"
        points[grounds].append((own.score, decision.precision[own.best], weight))
    return {kind: _curve(np.array(sorted(own))) for kind, own in sorted(points.items())}


def _curve(points: Any) -> list[list[float]]:
    """Knots lie closer at the low scores, where the curve is steepest."""
    knots = (np.sqrt(points[:, 2].cumsum() / points[:, 2].sum()) * KNOTS).astype(int).clip(max=KNOTS - 1)
    parts = [points[knots == knot] for knot in np.unique(knots)]
    scores, shares = np.array([np.average(part[:, :2], axis=0, weights=part[:, 2]) for part in parts]).T
    return [[0.0, *scores.round(4).tolist()], [0.0, *isotonic_regression(shares).x.round(3).tolist()]]


def topic_decisions(scored: Sequence[Scored]) -> Iterator[Decision]:
    """One for each episode that had no seed on its site, from the best rule of each field in its first scope."""
    by_episode: dict[tuple[int, str], dict[str, Scored]] = defaultdict(dict)
    for own in scored:
        decision = own.decision
        is_guess = decision.setting in ("unseen", "named", "off-topic")
        if is_guess and decision.part == "rules" and not column(decision, "field: of a child")[0]:
            by_episode[decision.episode, decision.setting].setdefault(decision.field, own)
    for fields in by_episode.values():
        core = next((own for own in fields.values() if column(own.decision, "field: core")[0]), None)
        if core is not None:
            others = sorted((_best_rule(own) for own in fields.values() if own is not core), key=lambda r: -r.score)
            table = as_table([measure(TOPIC, Findings(_best_rule(core), others))], feature_names("topic"))
            is_on_topic = core.decision.setting != "off-topic"
            truth, weight = np.array([float(is_on_topic)]), np.array([1 if is_on_topic else OFF_TOPIC_WEIGHT])
            yield replace(core.decision, part="topic", features=table, f1=truth, precision=truth, weight=weight)


def _best_rule(scored: Scored) -> BestRule:
    values = (UNKNOWN if value == MISSING else value for value in scored.decision.features[scored.best].tolist())
    return BestRule(scored.score, dict(zip(feature_names("rules"), values, strict=True)))
