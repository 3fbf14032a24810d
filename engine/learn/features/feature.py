"""A feature is one named piece of evidence. Each module of this package has tables of them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Measured = TypeVar("Measured")

Features = dict[str, float]

# What a feature gives when it cannot be known, such as agreement with seeds on a site that has none.
UNKNOWN = math.nan
# More of it can only speak for a proposal, or only against. This keeps the fit from learning one site's accidents.
RISES, FALLS, EITHER = 1, -1, 0


@dataclass(frozen=True)
class Feature(Generic[Measured]):
    name: str  # starts with its kind of evidence, and names no field or subject
    measure: Callable[[Measured], Any]
    direction: int = EITHER
    compared: bool = False  # the model also sees its distance from the best among the rival proposals
    # The fit gives it at least this weight, in log-odds. It is for plain evidence that few labelled sites show.
    least_weight: float = 0.0

    @property
    def compared_name(self) -> str:
        return f"{self.name}, against the best"


def measure(table: Iterable[Feature[Measured]], subject: Measured) -> Features:
    return {feature.name: feature.measure(subject) for feature in table}


def averaged(table: Sequence[Feature[Measured]], subjects: Sequence[Measured]) -> Features:
    """Each feature's mean over the subjects for which it is known."""
    if len(subjects) == 1:
        return measure(table, subjects[0])
    means = {}
    for feature in table:
        total, count = 0.0, 0
        for subject in subjects:
            if not math.isnan(value := feature.measure(subject)):
                total += value
                count += 1
        means[feature.name] = total / count if count else UNKNOWN
    return means


def add_comparisons(table: Iterable[Feature[Any]], rivals: Sequence[Features]) -> None:
    for feature in table:
        if feature.compared:
            values = [rival.get(feature.name, UNKNOWN) for rival in rivals]
            best, name = max(known(values), default=UNKNOWN), feature.compared_name
            for rival, value in zip(rivals, values, strict=True):
                rival[name] = value - best


def known(values: Iterable[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]


def mean(values: Iterable[float]) -> float:
    values = list(values)
    return sum(values) / len(values) if values else UNKNOWN
