"""Fit weights and boosted trees to recorded decisions, and write them as the numbers that the product evaluates."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import lightgbm
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from training.manifest import GENERATED
from training.recording import Decision, feature_names
from untemplate.engine.learn.features.feature import Feature
from untemplate.engine.learn.features.path import AT_LABEL, UNCUT
from untemplate.engine.learn.features.registry import features_of_parts
from untemplate.engine.learn.features.setting import FIRST_ATTRIBUTE
from untemplate.engine.learn.model.trees import as_terms


class FitSettings(NamedTuple):
    """How one part of the model is fitted."""

    trees: int
    leaves: int
    smallest_leaf: int
    ridge: float  # draws the weights towards 0, and so shares the credit among features that say the same
    sharpness: int  # the trees fit F1 to this power, so that nearly right ranks well below right
    choice: float  # the weight of choosing well, against that of predicting F1
    kept: tuple[int, int, int] = (6, 6, 14)  # of a decision's best, good and bad proposals; they stand for the rest


FIT_SETTINGS = {
    "scopes": FitSettings(220, 24, 25, 10, 3, 1.0),
    "slots": FitSettings(80, 24, 60, 20, 1, 1.0, (4, 4, 40)),
    "rules": FitSettings(400, 32, 60, 60, 2, 1.0),
    # Discovery takes many columns from one set of candidates, so it has no one best.
    "columns": FitSettings(120, 16, 25, 20, 2, 0.0, (20, 20, 60)),
    "topic": FitSettings(30, 4, 40, 2, 1, 0.0),
}
LEARNING_RATE, SHRINKAGE = 0.09, 20
# The loss of F1 at which a choice is worth 1/e.
NEARLY_BEST = 0.04
# Rules that are equally right on a few labelled pages are not equally safe on thousands. Each cut, reading a text
# from a link or a tooltip, and a row that must have some part, costs a proposal this much F1 when it is ranked.
DETOUR = 0.025
# Choosing none is as good as a proposal with this F1.
USEFUL = 0.4
# Generated sites are many and alike, so one of their decisions counts as this much of a small real subject's.
GENERATED_WEIGHT = 0.2


class FittedProposals(NamedTuple):
    """The proposals that are fitted on, decision by decision."""

    target: Any
    weight: Any
    share: Any  # how many proposals each stands for
    worth: Any  # of choosing it: 1 for its decision's best, and soon 0 for worse ones
    silence: Any  # the worth of choosing none
    stake: Any  # how much its decision's choice matters
    decision: Any

    def _chances(self, log_odds: Any) -> list[tuple[Any, Any]]:
        """Each proposal's odds with the total of its decision: as they are, and times what they are worth."""
        odds = self.share * np.exp(log_odds.clip(-30, 30))
        return [
            (mass, np.bincount(self.decision, mass)[self.decision] + none)
            for mass, none in ((odds, 1), (odds * self.worth, self.silence))
        ]

    def loss(self, log_odds: Any) -> float:
        """Each score is to be the proposal's F1, and a decision's top score is to be its best proposal's."""
        (_, every), (_, good) = self._chances(log_odds)
        choosing = self.stake * np.log(every / good) / np.bincount(self.decision)[self.decision]
        return float((self.weight * (np.logaddexp(0, log_odds) - self.target * log_odds) + choosing).sum())

    def gradients(self, log_odds: Any) -> tuple[Any, Any]:
        score, (chosen, wanted) = expit(log_odds), (mass / total for mass, total in self._chances(log_odds))
        return (
            self.weight * (score - self.target) + self.stake * (chosen - wanted),
            self.weight * score * (1 - score) + self.stake * chosen * (1 - chosen) + 1e-9,
        )


def column(decision: Decision, name: str) -> Any:
    return decision.features[:, feature_names(decision.part).index(name)]


def _detours(decision: Decision) -> Any:
    if decision.part == "scopes":
        return column(decision, "path: needs a part") > 0
    if decision.part not in ("rules", "columns"):
        return 0
    is_tooltip = (column(decision, "setting: read") > FIRST_ATTRIBUTE) & (column(decision, "field: type") == 0)
    return sum([column(decision, "cut: start") > AT_LABEL, column(decision, "cut: end") > UNCUT, is_tooltip])


def _decision_weights(decisions: Sequence[Decision]) -> list[float]:
    """A subject with many sites weighs only a little more than one with few."""
    sizes = Counter(decision.subject for decision in decisions)
    return [
        (GENERATED_WEIGHT if own.subject.startswith(GENERATED) else 1) / (sizes[own.subject] + 100) ** 0.5
        for own in decisions
    ]


def _rows(decisions: Sequence[Decision], settings: FitSettings) -> tuple[Any, FittedProposals]:
    rng, tables, parts = np.random.default_rng(0), [], []
    for number, (decision, weight) in enumerate(zip(decisions, _decision_weights(decisions), strict=True)):
        f1 = decision.f1.clip(0, 1)
        merit = f1 - DETOUR * _detours(decision)
        best = max(float(merit.max()), USEFUL)
        worth, silence = np.exp((merit - best) / NEARLY_BEST), np.exp((USEFUL - best) / NEARLY_BEST)
        grade = np.where(f1 > 1 / 2, worth < 1 / 2, 2)
        groups = [np.flatnonzero(grade == own) for own in range(len(settings.kept))]
        drawn = [rng.permutation(group)[:most] for group, most in zip(groups, settings.kept, strict=True)]
        kept = np.concatenate(drawn)
        shares = [np.full(len(some), len(group) / max(1, len(some))) for group, some in zip(groups, drawn, strict=True)]
        share = np.concatenate(shares) * decision.weight[kept]
        tables.append(decision.features[kept])
        # Decisions weigh about alike, whatever their number of proposals.
        weights = share * weight / (max(len(f1), decision.weight.sum()) + 10) ** 0.75
        common = (np.full(len(kept), own) for own in (silence, settings.choice * weight, number))
        parts.append((f1[kept] ** settings.sharpness, weights, share, worth[kept].astype(float) + 1e-12, *common))
    rows = FittedProposals(*map(np.concatenate, zip(*parts, strict=True)))
    scale = rows.weight.mean()
    return np.concatenate(tables), rows._replace(weight=rows.weight / scale, stake=rows.stake / scale)


def _weights(terms: Any, features: Sequence[Feature[Any]], rows: FittedProposals, ridge: float) -> tuple[Any, float]:
    """For the features whose direction is known. Unlike trees, they hold on pages unlike any in the fit."""
    signs = np.array([feature.direction for feature in features])
    used = terms[:, signs != 0]

    def cost(found: Any) -> tuple[float, Any]:
        weights = found[:-1]
        log_odds = (used @ weights.astype(np.float32)).astype(float) + found[-1]
        slope = rows.gradients(log_odds)[0]
        slopes = np.append(slope.astype(np.float32) @ used + ridge * weights, slope.sum())
        return (rows.loss(log_odds) + ridge * weights @ weights / 2) / len(used), slopes / len(used)

    least = [feature.direction * feature.least_weight for feature in features if feature.direction]
    bounds = [(own, None) if sign > 0 else (None, own) for own, sign in zip(least, signs[signs != 0], strict=True)]
    found = minimize(cost, [*least, 0], jac=True, bounds=[*bounds, (None, None)], options={"maxiter": 60}).x.round(3)
    weights = np.zeros(len(signs))
    weights[signs != 0] = found[:-1]
    return weights, float(found[-1])


def fit(decisions: Sequence[Decision], part: str) -> dict[str, Any]:
    """The numbers of one part of the model, as `Forest` takes them."""
    settings, names = FIT_SETTINGS[part], feature_names(part)
    features, rows = _rows([own for own in decisions if own.part == part and own.weight.any()], settings)
    registered, terms = [features_of_parts()[part][name] for name in names], as_terms(features)
    weights, bias = _weights(terms, registered, rows, settings.ridge)
    start = bias + terms @ weights
    parameters = {
        "learning_rate": LEARNING_RATE,
        "num_leaves": settings.leaves,
        "max_depth": 9,
        "max_bin": 63,
        "min_data_in_leaf": settings.smallest_leaf,
        "feature_fraction": 0.3,
        "lambda_l2": SHRINKAGE,
        "monotone_constraints": [feature.direction for feature in registered],
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": 0,
        "verbose": -1,
    }
    data = lightgbm.Dataset(features, rows.target, params=parameters)
    parameters["objective"] = lambda added, _: rows.gradients(start + added)
    trees = lightgbm.train(parameters, data, settings.trees).dump_model()["tree_info"]
    return {
        "features": names,
        "weights": weights.tolist(),
        "bias": bias,
        "usual": terms.mean(axis=0, dtype=float).round(2).tolist(),
        "trees": [_as_lists(tree["tree_structure"]) for tree in trees],
    }


def _as_lists(root: dict[str, Any]) -> list[list[float]]:
    """A tree's nodes, breadth first: their features, thresholds, left children and values."""
    nodes, rows = [root], []
    for node in nodes:
        if "leaf_value" in node:
            rows.append((-1, 0, 0, round(node["leaf_value"], 3)))
        else:
            threshold = 1e-9 if abs(node["threshold"]) < 1e-9 else float(f"{node['threshold']:.5g}")
            rows.append((node["split_feature"], threshold, len(nodes), round(node["internal_value"], 3)))
            nodes += (node["left_child"], node["right_child"])
    return [list(own) for own in zip(*rows, strict=True)]
