"""The one place where learning asks the fitted model."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from untemplate.engine.learn.features.feature import Features
from untemplate.engine.learn.features.survey import SlotSurvey
from untemplate.engine.learn.model.trees import Forest, as_table, columns_as_table
from untemplate.engine.learn.propose.candidates import Candidate
from untemplate.engine.learn.propose.scopes import Scope
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.shapes import Numbers

MODEL_FILE = Path(__file__).with_name("model.json")
# A kind of evidence that moved the log-odds by less than this did not decide anything.
TELLING = 0.3
KINDS_NAMED = 3
# Scored without rows as rivals, none of 374 lists had its page above 0.994, and most real detail pages are above this.
SURE_PAGE = 0.998

Grounds = Literal["confirmed", "likened", "named"]
"""What a rule rests on: seeds that it gives, seeds of other sites, or the fields' names alone."""


class Model:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.parts = {part: Forest(numbers) for part, numbers in stored["parts"].items()}
        self.calibration: dict[str, list[list[float]]] = stored.get("calibration", {})
        self.provenance: dict[str, Any] = stored.get("provenance", {})


@cache
def load_model(path: Path = MODEL_FILE) -> Model:
    return Model(json.loads(path.read_bytes()))


class Scorer:
    """Fitting stands a subclass in its place, which knows the right answers and records the features."""

    def __init__(self, model_file: Path = MODEL_FILE) -> None:
        self._model_file = model_file

    @property
    def model(self) -> Model:
        return load_model(self._model_file)

    def _predict(self, part: str, described: Sequence[Features]) -> list[float]:
        forest = self.model.parts[part]
        return [float(score) for score in forest.predict(as_table(described, forest.names))]

    def scopes(self, scopes: Sequence[Scope], described: Sequence[Features], parent: str | None) -> list[float]:
        """For each scope, the predicted F1 of its rows against the site's records."""
        return self._predict("scopes", described)

    def sure_page(self, scopes: Sequence[Scope], described: Sequence[Features]) -> Scope | None:
        """Of scopes that take each page as one record, the best, if it is sure and its heading names the seed."""
        scores = self._predict("scopes", described)
        best = scores.index(max(scores))
        return scopes[best] if scores[best] >= SURE_PAGE and described[best]["seeds: in the heading"] else None

    def slots(self, scope: Scope, survey: SlotSurvey, profile: FieldProfile) -> Numbers:
        """For each slot, how likely it is to hold the field."""
        forest = self.model.parts["slots"]
        return forest.predict(columns_as_table(survey.describe(profile), forest.names, len(survey.slots)))

    def rules(self, scope: Scope, profile: FieldProfile, described: Mapping[Candidate, Features]) -> list[float]:
        """For each candidate, its predicted F1 on the site's other pages. A field without a name is any column."""
        return self._predict("rules" if profile.name else "columns", list(described.values()))

    def topic(self, features: Features) -> float:
        """The probability that a site is about the things that the user asks for."""
        return self._predict("topic", [features])[0]

    def confidence(self, score: float, grounds: Grounds) -> float:
        """The share of right values that rules of this score had on subjects outside the fit."""
        scores, shares = self.model.calibration[grounds]
        return round(float(np.interp(score, scores, shares)), 3)

    def reasons(self, features: Features) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The kinds of evidence that spoke most for a rule, and most against it."""
        moved = self.model.parts["rules"].contributions(features)
        telling = [kind for kind, change in moved.items() if kind != "field" and abs(change) >= TELLING]
        telling.sort(key=lambda kind: -abs(moved[kind]))
        evidence, doubts = [k for k in telling if moved[k] > 0], [k for k in telling if moved[k] < 0]
        return tuple(evidence[:KINDS_NAMED]), tuple(doubts[:KINDS_NAMED])
