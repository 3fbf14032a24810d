"""What cross-validated scores say: the F1 of the rules that they would choose, and how far a score can be trusted."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from training.trees import Decision
from untemplate.engine.learn.choice import LEAST_SCORE
from untemplate.engine.learn.templates import ON_TOPIC

KNOTS = 8


def calibration(decisions: Sequence[Decision], scores: Sequence[Any]) -> dict[str, list[list[float]]]:
    """For rules that seeds confirm and those they do not: scores, and the share of right values that each had."""
    chosen = defaultdict(list)
    for one, own in zip(decisions, scores, strict=True):
        choice, best = one.choice, int(own.argmax())
        is_asked = choice.what == "rules" and one.setting not in ("discovery", "off-topic")
        if is_asked and own[best] >= LEAST_SCORE and not math.isnan(choice.precision[best]):
            is_confirmed = (
                "seeds: weak" in choice.names and choice.features[best, choice.names.index("seeds: weak")] > 0.3
            )
            # Generated sites are easier than real ones, so they only fill in where real ones are few.
            weight = 0.2 if one.subject.startswith("generated") else 1.0
            chosen["confirmed" if is_confirmed else "unconfirmed"].append((own[best], choice.precision[best], weight))
    curves = {}
    for kind, points in chosen.items():
        parts = np.array_split(np.array(sorted(points)), KNOTS)
        means = np.array([np.average(part[:, :2], axis=0, weights=part[:, 2]) for part in parts])
        shares = isotonic_regression(means[:, 1]).x
        curves[kind] = [[0.0, *means[:, 0].round(4).tolist()], [0.0, *shares.round(3).tolist()]]
    return curves


def outcomes(decisions: Sequence[Decision], scores: Sequence[Any]) -> Iterator[tuple[Decision, float, float]]:
    """Each decision that counts, with the F1 of its choice and of its best candidate."""
    for one, own in zip(decisions, scores, strict=True):
        choice, best = one.choice, int(own.argmax())
        if choice.what == "scopes":
            if choice.f1.max() > 0.5:
                yield one, float(choice.f1[best]), float(choice.f1.max())
        elif one.setting not in ("discovery", "off-topic") and (choice.is_wanted or own[best] >= LEAST_SCORE):
            yield one, float(choice.f1[best]) * (own[best] >= LEAST_SCORE), float(choice.f1.max())


def false_alarms(decisions: Sequence[Decision], scores: Sequence[Any]) -> str:
    best = defaultdict(list)
    for one, own in zip(decisions, scores, strict=True):
        if one.setting == "off-topic" and one.choice.what == "rules":
            best[one.episode].append(own.max())
    return f"{sum(fmean(some) >= ON_TOPIC for some in best.values())} of {len(best)}"


def show(decisions: Sequence[Decision], trials: Mapping[str, Sequence[Any]]) -> None:
    table: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, scores in trials.items():
        for one, chosen, best in outcomes(decisions, scores):
            subject = (
                "generated"
                if one.subject.startswith("generated")
                else "real"
                if one.choice.what == "scopes"
                else one.subject
            )
            for row in {(one.choice.what, subject, one.setting), (one.choice.what, one.case, "as given")}:
                if row[1] and (row[0] == "rules" or row[1] != one.case):
                    table[row][name].append(chosen)
                    table[row]["best candidate"] += [best] * (name == next(iter(trials)))
    columns = [*trials, "best candidate"]
    print(f"{'F1 of the choice':44} {'choices':>8}", *(f"{name:>18}" for name in columns))
    for row, found in sorted(table.items()):
        print(
            f"{' '.join(row):44} {len(found[columns[-1]]):8}",
            *(f"{fmean(found[name] or [math.nan]):18.3f}" for name in columns),
        )
    print(
        f"{'off-topic sites that would get rules':53}",
        *(f"{false_alarms(decisions, scores):>18}" for scores in trials.values()),
    )
