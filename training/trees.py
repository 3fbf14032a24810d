"""Fit boosted trees to recorded choices, and write them as the numbers that the product evaluates."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import lightgbm
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from training.recording import Choice
from untemplate.engine.learn.features.path_features import AT_LABEL, UNCUT
from untemplate.engine.learn.features.setting_features import FIRST_ATTRIBUTE
from untemplate.engine.learn.model.trees import UNKNOWN, as_terms

# Of one decision's candidates, so many best, good and bad ones are fitted on, weighted to stand for the rest.
KEPT = (10, 10, 20)
# The weight of choosing well against that of predicting F1, and the loss of F1 at which a choice is worth 1/e.
# Discovery takes many columns from one set of candidates, so it has no one best.
CHOICE, NEARLY_BEST = {"rules": 1.0, "scopes": 1.0, "columns": 0.0}, 0.04
# Rules that are equally right on a few labelled pages are not equally safe on thousands. Each cut, reading a text
# from a link or a tooltip, and a row that must have some part, costs a candidate this much F1 when it is ranked.
DETOUR = 0.025
# Choosing none is as good as a candidate with this F1.
USEFUL = 0.4
# Draws the weights towards 0, and so shares the credit among features that say the same.
RIDGE = {"rules": 20, "scopes": 5, "columns": 20}
LEARNING_RATE, SHRINKAGE = 0.09, 20
SHAPES = {"rules": (340, 32), "scopes": (170, 20), "columns": (120, 16)}  # trees, and leaves in each
# The trees fit F1 to this power, so that nearly right ranks well below right. Calibration undoes it.
SHARPNESS = {"rules": 2, "scopes": 3, "columns": 2}
# More of these can only speak for a candidate. Saying so keeps the trees from learning one site's accidents.
RISING = (
    *("seeds: weak", "seeds: strong", "seeds: same", "seeds: above chance", "seeds: rare values", "seeds: worst"),
    *("seeds: words that", "seeds: values that", "seeds: evidence", "seeds: fields", "seeds: in their rows"),
    *("name: best", "name: own", "name: declared", "name: label", "name: column", "name: agreeing", "topic:"),
    *("likeness: of the type", "likeness: shape", "template: fill", "template: same place", "rows: names taken in"),
    *("name: family", "name: in its family", "path: all that a label", "rows: complete count", "rows: other fields"),
    "rows: sparse records",
)
FALLING = (
    *("setting: among", "setting: marked former", "setting: marked partial", "seeds: invented", "seeds: holds another"),
    *("path: generated", "template: under other labels", "rows: marked as adverts", "rows: unlike", "rows: aside"),
    *("seeds: place on explained", "rows: nested", "likeness: zero"),
    *("path: counts its way", "path: passes a label", "template: after other labels", "template: nested values"),
    *("likeness: odd lengths", "cut: within known values", "path: after a sibling", "path: leaves values behind"),
    *("setting: a lower amount", "likeness: leading zero", "cut: half of", "path: needs a part", "rows: name alone"),
    *("rows: a header among", "rows: an advert among", "rows: records left out", "template: records lost"),
    "likeness: a code or price that",
)


class Decision(NamedTuple):
    """One decision of one episode."""

    episode: int
    subject: str
    site: str
    setting: str
    case: str
    choice: Choice


def table(choice: Choice, names: Sequence[str]) -> Any:
    columns = {name: at for at, name in enumerate(names)}
    wide = np.full((len(choice.f1), len(names)), UNKNOWN, dtype=np.float32)
    own = [at for at, name in enumerate(choice.names) if name in columns]
    wide[:, [columns[choice.names[at]] for at in own]] = choice.features[:, own]
    return wide


def fit_all(decisions: Sequence[Decision]) -> dict[str, "Fitted"]:
    return {what: fit([one for one in decisions if one.choice.what == what], what) for what in SHAPES}


class Rows(NamedTuple):
    """The candidates that are fitted on, decision by decision."""

    target: Any
    weight: Any
    share: Any  # how many candidates each stands for
    worth: Any  # of choosing it: 1 for its decision's best, and soon 0 for worse ones
    silence: Any  # the worth of choosing none
    stake: Any  # how much its decision's choice matters
    decision: Any

    def _chances(self, log_odds: Any) -> list[tuple[Any, Any]]:
        """Each candidate's odds with the total of its decision: as they are, and times what they are worth."""
        odds = self.share * np.exp(log_odds.clip(-30, 30))
        return [
            (mass, np.bincount(self.decision, mass)[self.decision] + none)
            for mass, none in ((odds, 1), (odds * self.worth, self.silence))
        ]

    def loss(self, log_odds: Any) -> float:
        """Each score is to be the candidate's F1, and a decision's top score is to be its best candidate's."""
        (_, every), (_, good) = self._chances(log_odds)
        choosing = self.stake * np.log(every / good) / np.bincount(self.decision)[self.decision]
        return float((self.weight * (np.logaddexp(0, log_odds) - self.target * log_odds) + choosing).sum())

    def gradients(self, log_odds: Any) -> tuple[Any, Any]:
        score, (chosen, wanted) = expit(log_odds), (mass / total for mass, total in self._chances(log_odds))
        return (
            self.weight * (score - self.target) + self.stake * (chosen - wanted),
            self.weight * score * (1 - score) + self.stake * chosen * (1 - chosen) + 1e-9,
        )


def _detours(choice: Choice) -> Any:
    names = ["cut: start", "cut: end", "setting: read", "field: type", "path: needs a part"]
    start, end, read, kind, part = table(choice, names).T
    return sum([start > AT_LABEL, end > UNCUT, (read > FIRST_ATTRIBUTE) & (kind == 0), part > 0])


def _rows(decisions: Sequence[Decision], what: str, names: Sequence[str]) -> tuple[Any, Rows]:
    """Subjects weigh about alike, whatever their number of sites, and so do decisions, whatever their candidates."""
    rng, sizes = np.random.default_rng(0), Counter(decision.subject for decision in decisions)
    tables, parts = [], []
    for number, decision in enumerate(decisions):
        choice, f1 = decision.choice, decision.choice.f1.clip(0, 1)
        weight = (sizes[decision.subject] + 100) ** -0.5
        merit = f1 - DETOUR * _detours(choice)
        best = max(float(merit.max()), USEFUL)
        worth, silence = np.exp((merit - best) / NEARLY_BEST), np.exp((USEFUL - best) / NEARLY_BEST)
        grade = np.where(f1 > 1 / 2, worth < 1 / 2, 2)
        groups = [np.flatnonzero(grade == own) for own in range(len(KEPT))]
        drawn = [rng.permutation(group)[:most] for group, most in zip(groups, KEPT, strict=True)]
        share = np.concatenate([np.full(len(d), len(g) / max(1, len(d))) for g, d in zip(groups, drawn, strict=True)])
        kept = np.concatenate(drawn)
        tables.append(table(choice, names)[kept])
        weights = choice.weight[kept] * share * weight / (len(f1) + 10) ** 0.75
        common = (np.full(len(kept), one) for one in (silence, CHOICE[what] * weight, number))
        parts.append((f1[kept] ** SHARPNESS[what], weights, share, worth[kept].astype(float) + 1e-12, *common))
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    scale = rows.weight.mean()
    return np.concatenate(tables), rows._replace(weight=rows.weight / scale, stake=rows.stake / scale)


def _weights(terms: Any, signs: Any, rows: Rows, ridge: float) -> tuple[Any, float]:
    """For the features whose direction is known. Unlike trees, they hold on pages unlike any in the fit."""
    used = terms[:, signs != 0]

    def cost(found: Any) -> tuple[float, Any]:
        weights = found[:-1]
        log_odds = (used @ weights.astype(np.float32)).astype(float) + found[-1]
        slope = rows.gradients(log_odds)[0]
        slopes = np.append(slope.astype(np.float32) @ used + ridge * weights, slope.sum())
        return (rows.loss(log_odds) + ridge * weights @ weights / 2) / len(used), slopes / len(used)

    bounds = [*((0, None) if sign > 0 else (None, 0) for sign in signs[signs != 0]), (None, None)]
    found = minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds, options={"maxiter": 80}).x.round(3)
    weights = np.zeros(len(signs))
    weights[signs != 0] = found[:-1]
    return weights, float(found[-1])


def fit(decisions: Sequence[Decision], what: str) -> "Fitted":
    names = sorted({name for decision in decisions for name in decision.choice.names})
    names = [name for name in names if what != "columns" or not name.startswith("name:")]  # a column has none yet
    features, rows = _rows(decisions, what, names)
    signs = np.array([name.startswith(RISING) - name.startswith(FALLING) for name in names])
    weights, bias = _weights(terms := as_terms(features), signs, rows, RIDGE[what])
    start = bias + terms @ weights
    trees, leaves = SHAPES[what]
    parameters = {
        "learning_rate": LEARNING_RATE,
        "num_leaves": leaves,
        "max_depth": 9,
        "max_bin": 63,
        "min_data_in_leaf": 60 if what == "rules" else 25,
        "feature_fraction": 0.35,
        "lambda_l2": SHRINKAGE,
        "monotone_constraints": signs.tolist(),
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "seed": 0,
        "verbose": -1,
    }
    data = lightgbm.Dataset(features, rows.target, params=parameters)
    parameters["objective"] = lambda added, _: rows.gradients(start + added)
    return Fitted(lightgbm.train(parameters, data, trees), names, weights, bias, terms.mean(axis=0, dtype=float))


class Fitted(NamedTuple):
    booster: lightgbm.Booster
    names: list[str]
    weights: Any
    bias: float
    usual: Any  # each feature's mean

    def predict(self, choice: Choice) -> Any:
        features = table(choice, self.names)
        return expit(self.bias + as_terms(features) @ self.weights + self.booster.predict(features, num_threads=1))

    def as_numbers(self) -> dict[str, Any]:
        trees = []
        for tree in self.booster.dump_model()["tree_info"]:
            nodes, columns = [tree["tree_structure"]], [[], [], [], []]
            for node in nodes:
                is_leaf = "leaf_value" in node
                threshold = (
                    0 if is_leaf else 1e-9 if abs(node["threshold"]) < 1e-9 else float(f"{node['threshold']:.5g}")
                )
                own = (
                    (-1, 0, 0, node["leaf_value"])
                    if is_leaf
                    else (node["split_feature"], threshold, len(nodes), node["internal_value"])
                )
                for column, value in zip(columns, (*own[:3], round(own[3], 3)), strict=True):
                    column.append(value)
                nodes += () if is_leaf else (node["left_child"], node["right_child"])
            trees.append(columns)
        linear = {"weights": self.weights.tolist(), "bias": self.bias, "usual": self.usual.round(2).tolist()}
        return {"features": self.names, **linear, "trees": trees}
