"""What a question asks, free of its wording."""

from dataclasses import dataclass, field
from typing import NamedTuple

from untemplate.engine.questions.catalogue import Column
from untemplate.engine.questions.quantities import Test


@dataclass
class Condition:
    column: Column
    # All must hold. Besides comparisons: ("IN", values), ("contains", text), ("present", None), ("currency", code).
    tests: list[Test]
    words: str  # the tests, as they are read back to the user
    is_negated: bool = False
    on_length: bool = False  # the tests are on how many values or children there are


Clause = list[Condition]
"""Holds if any of its conditions does."""


class QueryMeasure(NamedTuple):
    function: str  # count, avg, median or sum; empty for a column's own value
    column: Column | None = None  # None counts entities


@dataclass
class Query:
    clauses: list[Clause] = field(default_factory=list)  # all must hold
    shown: list[Column] = field(default_factory=list)
    measure: QueryMeasure | None = None  # what is computed, or ordered by
    group: Column | None = None
    period: str = ""  # year or month, if the group is of dates
    having: list[Test] = field(default_factory=list)  # on each group's measure
    order: str = ""  # ASC or DESC
    limit: int | None = None  # ties for the last place are kept
    asked: list[Clause] = field(default_factory=list)  # of a yes-or-no question
    joined: str | None = None  # the records field whose children are the rows
    notes: list[str] = field(default_factory=list)

    @property
    def is_aggregate(self) -> bool:
        return bool(self.measure and self.measure.function)

    @property
    def conditions(self) -> list[Condition]:
        return [condition for clause in (*self.clauses, *self.asked) for condition in clause]

    @property
    def columns(self) -> list[Column]:
        """All that the answer rests on."""
        used = [*self.shown, self.group, self.measure and self.measure.column, *(c.column for c in self.conditions)]
        return [column for column in dict.fromkeys(used) if column]
