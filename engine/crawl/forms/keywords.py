"""The keyword pool of a search: what to ask next, and when there is nothing left to find."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from untemplate.engine.values.folding import has_han
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Seed

# The search is over when this many queries in a row brought next to nothing, and the estimate agrees.
QUIET_QUERIES = 30
QUIET_SHARE = 0.002
ENOUGH = 0.99
# It is over too when this many brought nothing at all, whatever the estimate says.
FRUITLESS_QUERIES = 150
# How much of a kind's past yield is remembered at each query: yields fall as the site runs out.
MEMORY = 0.7
# Every kind of keyword gets another try after a while, in case its last ones were unlucky.
CURIOSITY = 0.05
# The first words of a long text are keywords enough.
WORDS_OF_A_VALUE = 12

Kind = tuple[str, int]


class KeywordPool:
    """A keyword's kind is its field and the order of magnitude of its count in the known records.

    Where results are capped, common words return the same first records again and again, and very rare ones return
    only the record they came from. Which kind pays differs by site and over time, so each kind's yield is measured.
    """

    def __init__(self, fields: Fields, seeds: Sequence[Seed], earlier: Iterable[str]) -> None:
        self._fields = fields
        self._earlier = list(earlier)[::-1]
        self._asked: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._kind_of: dict[str, Kind] = {}
        self._unasked: dict[Kind, dict[str, None]] = defaultdict(dict)
        self._yields: dict[Kind, float] = {}
        self._last_asked: dict[Kind, int] = {}
        self._gains: list[int] = []
        self.captures: Counter[str] = Counter()  # for each record, how many queries returned it
        for seed in seeds:
            self.grow(seed.values)

    @property
    def queries(self) -> int:
        return len(self._gains)

    def grow(self, record: Mapping[str, Sequence[str]]) -> None:
        found: dict[str, str] = {}
        for name, values in record.items():
            if name in self._fields and self._fields[name].type not in ("text", "id"):
                continue
            for value in values:
                whole = name in self._fields and self._fields[name].type == "id"
                found |= dict.fromkeys([value] if whole else _keywords(value), name)
        for keyword, name in found.items():
            self._counts[keyword] += 1
            if keyword not in self._asked:
                if kind := self._kind_of.get(keyword):
                    del self._unasked[kind][keyword]
                self._kind_of[keyword] = kind = (kind[0] if kind else name, self._counts[keyword].bit_length())
                self._unasked[kind][keyword] = None

    def choose(self) -> str | None:
        """The last crawl's keywords come first, so that what they found is found again."""
        if self._earlier:
            keyword = self._earlier.pop()
        elif self._exhausted() or not (kinds := [kind for kind, keywords in self._unasked.items() if keywords]):
            return None
        else:
            keyword = next(iter(self._unasked[max(kinds, key=self._promise)]))
        self._asked.add(keyword)
        if kind := self._kind_of.get(keyword):
            self._unasked[kind].pop(keyword, None)
        return keyword

    def settle(self, keyword: str, returned: set[str]) -> None:
        gain = len(returned.difference(self.captures))
        self.captures.update(returned)
        self._gains.append(gain)
        if kind := self._kind_of.get(keyword):
            self._yields[kind] = MEMORY * self._yields.get(kind, gain) + (1 - MEMORY) * gain
            self._last_asked[kind] = len(self._gains)

    def estimate(self) -> float:
        """Chao's lower bound on the number of records, from those that one query or two returned."""
        frequencies = Counter(self.captures.values())
        return len(self.captures) + frequencies[1] * (frequencies[1] - 1) / (2 * (frequencies[2] + 1))

    def _promise(self, kind: Kind) -> tuple[float, int]:
        idle = len(self._gains) - self._last_asked.get(kind, 0)
        return self._yields.get(kind, float("inf")) + CURIOSITY * idle, kind[1]

    def _exhausted(self) -> bool:
        if len(self._gains) >= FRUITLESS_QUERIES and not any(self._gains[-FRUITLESS_QUERIES:]):
            return True
        found = len(self.captures)
        quiet = len(self._gains) >= QUIET_QUERIES and sum(self._gains[-QUIET_QUERIES:]) < QUIET_SHARE * found
        return quiet and found >= ENOUGH * self.estimate()


def _keywords(value: str) -> list[str]:
    """The words as the site spells them: its search may not fold accents or scripts as we do."""
    if has_han(value):
        import rjieba  # its dictionary takes a moment to load

        parts = rjieba.cut(value)
    else:
        parts = re.findall(r"\w+", value)
    return [part.lower() for part in parts if len(part) > 1 and part.isalnum()][:WORDS_OF_A_VALUE]
