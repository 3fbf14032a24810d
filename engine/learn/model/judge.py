"""The one place where learning asks the fitted model."""

from collections.abc import Sequence

from untemplate.engine.learn.model.trees import Features, Model, load_model
from untemplate.engine.learn.propose.candidates import Candidate
from untemplate.engine.learn.propose.scopes import Scope
from untemplate.engine.learn.seeds.knowledge import KnownField

# A kind of evidence that moved the log-odds by less than this did not decide anything.
TELLING = 0.3
KINDS_NAMED = 3


class Judge:
    """Fitting stands a subclass in its place, which knows the right answers and records the features."""

    def __init__(self, model: Model | None = None) -> None:
        self._model = model

    @property
    def model(self) -> Model:
        return self._model or load_model()

    def scopes(self, scopes: Sequence[Scope], described: Sequence[Features], parent: str | None) -> list[float]:
        """For each scope, the predicted F1 of its rows against the site's records."""
        return self.model.scopes.predict(described)

    def rules(
        self, scope: Scope, known: KnownField, candidates: Sequence[Candidate], described: Sequence[Features]
    ) -> list[float]:
        """For each candidate, its predicted F1 on the site's other pages. A field without a name is any column."""
        return (self.model.rules if known.name else self.model.columns).predict(described)

    def confidence(self, score: float, is_confirmed: bool) -> float:
        return self.model.confidence(score, is_confirmed)

    def reasons(self, features: Features) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The kinds of evidence that spoke most for a rule, and most against it."""
        moved = self.model.rules.contributions(features)
        ranked = sorted(
            (kind for kind in moved if kind != "field" and abs(moved[kind]) >= TELLING), key=lambda k: -abs(moved[k])
        )
        return tuple(k for k in ranked if moved[k] > 0)[:KINDS_NAMED], tuple(k for k in ranked if moved[k] < 0)[
            :KINDS_NAMED
        ]
