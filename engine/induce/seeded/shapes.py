"""What a field's values look like, to notice a text that is something else."""

from collections.abc import Sequence
from functools import lru_cache

# A value may be this many times shorter or longer than any seen, as a few examples say little about length.
LENGTH_RANGE = 4
# After this many numbers and nothing else, a mixture such as a street address is odd too.
ALWAYS_NUMBERS = 10


@lru_cache(maxsize=1 << 14)
def _kind(text: str) -> int:
    """0 for words, 1 for a mixture, 2 for a number."""
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    return 2 if digits > 2 * letters else 0 if letters > 4 * digits else 1


class Shape:
    def __init__(self, values: Sequence[str]) -> None:
        self._kinds = set(map(_kind, values))
        self._leeway = 0 if self._kinds == {2} and len(values) >= ALWAYS_NUMBERS else 1
        self._shortest, self._longest = min(map(len, values), default=0), max(map(len, values), default=0)

    def fits(self, text: str) -> bool:
        sized = self._shortest / LENGTH_RANGE <= len(text) <= self._longest * LENGTH_RANGE
        return sized and any(abs(_kind(text) - kind) <= self._leeway for kind in self._kinds)
