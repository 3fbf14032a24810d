"""What one side of a column of pairs adds again and again, such as a word, a bracket or a second script."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from untemplate.engine.learn.seeds.forms import bag
from untemplate.engine.values.folding import has_han

# A difference is a pattern when this share of pairs shows it, and it hardly ever matches the other side.
PATTERN_SHARE, PATTERN_PURITY = 0.25, 0.8

_BRACKETED = re.compile(r"[(\[（【][^()\[\]（）【】]*[)\]）】]")


@lru_cache(maxsize=1 << 14)
def _parts(text: str) -> dict[str, frozenset[str]]:
    """The parts that a site might habitually add: any one word, what is in brackets, or one of two scripts."""
    every = bag(text)
    parts = {word: frozenset({word}) for word in every}
    if bracketed := every - bag(_BRACKETED.sub(" ", text)):
        parts["(bracketed)"] = bracketed
    if (chinese := frozenset(filter(has_han, every))) and chinese != every:
        parts |= {"(chinese)": chinese, "(other script)": every - chinese}
    return parts


def habits_of(pairs: Sequence[tuple[str, str]]) -> set[str]:
    """The parts that the first side keeps having and the second keeps lacking."""
    present: Counter[str] = Counter()
    unmatched: Counter[str] = Counter()
    for text, other in pairs:
        for name, part in _parts(text).items():
            present[name] += 1
            unmatched[name] += part.isdisjoint(bag(other))
    often = max(2, PATTERN_SHARE * len(pairs))
    return {name for name, n in unmatched.items() if n >= often and n >= PATTERN_PURITY * present[name]}


def without_habits(text: str, habits: set[str]) -> frozenset[str]:
    return bag(text).difference(*(part for name, part in _parts(text).items() if name in habits))
