"""Fit boosted trees to recorded choices, and write them as the numbers that the product evaluates."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from fitting.teacher import Choice
from untemplate.engine.induce.leanings import leaned_rules, leaned_scopes
from untemplate.engine.induce.model import UNKNOWN

# Of one decision's candidates, so many good and bad ones are fitted on, weighted to stand for the rest.
GOOD_KEPT, BAD_KEPT = 10, 22
SHAPES = {"rules": (340, 32), "scopes": (170, 20)}  # trees, and leaves in each
# The trees fit F1 to this power, so that nearly right ranks well below right. Calibration undoes it.
SHARPNESS = {"rules": 2, "scopes": 3}
# More of these can only speak for a candidate. Saying so keeps the trees from learning one site's accidents.
RISING = (
    *("seeds: weak", "seeds: strong", "seeds: same", "seeds: above chance", "seeds: rare values", "seeds: worst"),
    *("seeds: words that", "seeds: values that", "seeds: evidence", "seeds: fields", "seeds: in their rows"),
    *("name: best", "name: own", "name: declared", "name: label", "name: column", "name: agreeing", "topic:"),
    *("likeness: of the type", "likeness: shape", "template: fill", "template: same place", "rows: names taken in"),
)
FALLING = (
    *("setting: among", "setting: marked former", "setting: marked partial", "seeds: invented", "seeds: holds another"),
    *("path: generated", "template: under other labels", "rows: marked as adverts", "rows: unlike", "rows: aside"),
    *("seeds: place on explained", "rows: nested", "likeness: zero"),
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


def fit_both(decisions: Sequence[Decision]) -> dict[str, "Fitted"]:
    return {what: fit([one for one in decisions if one.choice.what == what], what) for what in SHAPES}


def fit(decisions: Sequence[Decision], what: str) -> "Fitted":
    """Subjects weigh about alike, whatever their number of sites, and so do decisions, whatever their candidates."""
    rng, sizes = np.random.default_rng(0), Counter(decision.subject for decision in decisions)
    names = sorted({name for decision in decisions for name in decision.choice.names})
    rows, labels, weights = [], [], []
    for decision in decisions:
        choice = decision.choice
        is_good = choice.f1 > 0.5
        for group, most in ((np.flatnonzero(is_good), GOOD_KEPT), (np.flatnonzero(~is_good), BAD_KEPT)):
            kept = rng.permutation(group)[:most]
            rows.append(table(choice, names)[kept])
            labels.append(choice.f1[kept] ** SHARPNESS[what])
            share = len(group) / max(1, len(kept)) / (len(is_good) + 10) ** 0.75
            weights.append(choice.weight[kept] * share * (sizes[decision.subject] + 100) ** -0.5)
    weight = np.concatenate(weights)
    trees, leaves = SHAPES[what]
    parameters = {
        "objective": "cross_entropy",
        "learning_rate": 0.09,
        "num_leaves": leaves,
        "max_depth": 9,
        "max_bin": 63,
        "min_data_in_leaf": 60 if what == "rules" else 25,
        "feature_fraction": 0.35,
        "lambda_l2": 20,
        "monotone_constraints": [name.startswith(RISING) - name.startswith(FALLING) for name in names],
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "seed": 0,
        "verbose": -1,
    }
    data = lightgbm.Dataset(
        np.concatenate(rows), np.concatenate(labels).clip(0, 1), weight=weight / weight.mean(), params=parameters
    )
    return Fitted(lightgbm.train(parameters, data, trees), names)


def lean(choice: Choice, scores: Any) -> Any:
    described = [dict(zip(choice.names, row, strict=True)) for row in choice.features.tolist()]
    return np.array((leaned_rules if choice.what == "rules" else leaned_scopes)(scores.tolist(), described))


class Fitted(NamedTuple):
    booster: lightgbm.Booster
    names: list[str]

    def predict(self, choice: Choice) -> Any:
        return lean(choice, self.booster.predict(table(choice, self.names)))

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
        return {"features": self.names, "trees": trees}
