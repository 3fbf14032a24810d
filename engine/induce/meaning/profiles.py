"""How alike two columns' values are as a population, with no record in common."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence

from untemplate.engine.values.folding import HAN, fold
from untemplate.engine.values.typed import PATTERNS, parse_number
from untemplate.schemas.fields import FieldType

# Enough values to know a field's common words.
MOST_VALUES = 2_000
# A word is common in a field when this share of its values has it.
COMMON = 0.2
SMOOTHING = 0.04
# Variety falls with the size of a sample, so both sides are cut to about the smaller's.
URLS_COMPARED = 20

_TERMS = re.compile(rf"[{HAN}]|\d+|[^\W\d_{HAN}]+")
_URL = re.compile(r"(?:https?://|www\.)\S+")


def _terms(value: str) -> set[str]:
    found = _TERMS.findall(fold(value))
    # A number is known by its length and, if long, by its start: thirteen digits, and 978.
    starts = {f"#{term[:3]}…" for term in found if term.isdigit() and len(term) > 9}
    return {f"#{len(term)}" if term.isdigit() else term for term in found} | starts


def _has_type(value: str, type: FieldType) -> bool:
    if (pattern := _URL if type == "url" else PATTERNS.get(type)) is None:
        return type == "text" or (len(value.split()) <= 3 and any(map(str.isdigit, value)))
    return (found := pattern.search(value)) is not None and len(value) - len(found[0]) <= max(8, len(found[0]))


class Profile:
    def __init__(self, values: Sequence[str]) -> None:
        self.values = values = values[:: len(values) // MOST_VALUES + 1]
        self._terms = Counter(term for value in values for term in _terms(value))
        letters = "".join(values) or " "
        han = len(re.findall(f"[{HAN}]", letters))
        kinds = sum(map(str.isdigit, letters)), han, sum(map(str.isalpha, letters)) - han
        self._kinds = [n / (sum(kinds) or 1) for n in kinds]
        self._length = statistics.median(map(len, values or [""])) + 1

    def share_of_type(self, type: FieldType) -> float:
        return statistics.fmean([_has_type(value, type) for value in self.values[:50]] or [0])

    def wording(self, known: "Profile") -> float:
        """How familiar this column's words are among the known values, as against how familiar a known value's own
        are among the rest; and whether the column has the words that are common there."""
        total = known._terms.total()
        expected = sum(n for n in known._terms.values() if n > 1) / total if total else 0.0
        familiar = sum(n for term, n in self._terms.items() if term in known._terms) / (self._terms.total() or 1)
        # Where known values hardly share a word, as with names, wording says nothing either way.
        ours = min(1.0, (familiar + SMOOTHING) / (expected + 2 * SMOOTHING))
        common = {term: n for term, n in known._terms.items() if n >= max(2, COMMON * len(known.values))}
        theirs = sum(n for term, n in common.items() if term in self._terms) / sum(common.values()) if common else 1.0
        return ours * (1 + theirs) / 2

    def shape(self, known: "Profile", type: FieldType) -> float:
        """Agreement in length and kinds of character or, for numbers, in size; for links, in the variety of hosts."""
        if type in ("number", "money") and (ours := self._magnitude()) and (theirs := known._magnitude()):
            return math.sqrt(min(ours, theirs) / max(ours, theirs))
        if type == "url":  # links to each record's own site, or to pages of one
            return 1 - abs(self._host_variety() - known._host_variety())
        if type in ("date", "phone"):
            return 1.0
        lengths = min(self._length, known._length) / max(self._length, known._length)
        return math.sqrt(lengths) * sum(map(min, self._kinds, known._kinds))

    def _host_variety(self) -> float:
        some = self.values[:URLS_COMPARED]
        return len({value.split("//")[-1].partition("/")[0] for value in some}) / max(1, len(some))

    def _magnitude(self) -> float:
        return statistics.median(
            [abs(float(n)) for v in self.values[:200] if (n := parse_number(v)) is not None] or [0]
        )
