"""What the model expects before it sees a project's records. `training/merge_priors.py` fits it across subjects."""

import json
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple, get_args

import numpy as np

from untemplate.engine.arrays import Array
from untemplate.engine.merge.match.comparison import Level
from untemplate.schemas.fields import Field

Kind = Literal["name", "text", "list", "code", "date", "amount", "price"]
"""Fields of one kind behave alike, whatever the subject."""
KINDS: tuple[Kind, ...] = get_args(Kind)
PRIORS_FILE = "priors.json"
# Values are classed by their length in bytes. These are where the classes after the first start.
LENGTH_CLASSES = (2, 3, 5, 9, 17, 33)


class Priors(NamedTuple):
    """The first three give the share of each Level, by kind of field."""

    match: dict[Kind, Array]
    stranger: dict[Kind, Array]
    sibling: dict[Kind, Array]  # for different things with much in common, under different names
    sharing: dict[Kind, Array]  # by class of length: the chance that another thing has the same value
    sibling_share: float  # of the pairs in a small project

    def to_json(self) -> str:
        def by_level(shares: Array) -> dict[str, float]:
            return {level.name: _rounded(shares[level]) for level in Level}

        content: dict[str, object] = {
            part: {kind: by_level(shares) for kind, shares in getattr(self, part).items()} for part in _BY_LEVEL
        }
        content["sharing"] = {kind: list(map(_rounded, chances)) for kind, chances in self.sharing.items()}
        content["sibling_share"] = _rounded(self.sibling_share)
        return json.dumps(content, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Priors":
        content = json.loads(text)
        match, stranger, sibling = (
            {kind: np.array([content[part][kind][level.name] for level in Level]) for kind in KINDS}
            for part in _BY_LEVEL
        )
        sharing = {kind: np.array(content["sharing"][kind]) for kind in KINDS}
        return cls(match, stranger, sibling, sharing, content["sibling_share"])


_BY_LEVEL = ("match", "stranger", "sibling")


def _rounded(number: float) -> float:
    return float(f"{number:.3g}")


@cache
def fitted_priors() -> Priors:
    return Priors.from_json((files("untemplate.engine.merge.match") / PRIORS_FILE).read_text(encoding="utf-8"))


def kind_of(field: Field) -> Kind:
    """`field.core` says whether it names the record."""
    if field.type == "id":
        return "code"
    if field.core:
        return "name"
    if field.type in ("phone", "url"):
        return "code"
    if field.many:
        return "list"
    if field.type in ("date", "datetime"):
        return "date"
    if field.type == "money":
        return "price"
    return "text" if field.type == "text" else "amount"


def length_class(lengths: Array) -> Array:
    return np.asarray(np.searchsorted(LENGTH_CLASSES, lengths, "right"), np.int8)
