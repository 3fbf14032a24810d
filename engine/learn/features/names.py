"""How well the markup and the words around a value name each field."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from untemplate.engine.learn.model.trees import mean
from untemplate.engine.learn.seeds.knowledge import Knowledge, Numbers
from untemplate.engine.template.outline import HEADINGS, Element, Outline, Piece, Words
from untemplate.engine.template.slots import inline_label

LONGEST_NAME = 50
# From this share of a field's name on, markup names it. So many fields show which block is the record's.
NAMED, MOST_COMPANY = 0.8, 12
_TITLES = ("h1", "h2", "h3")
_DECLARING = ("itemprop", "property", "name", "k", "rel")
_NAMING = re.compile(f"{'|'.join(_DECLARING)}|id|t|data-(?:test|qa|cy|auto|e2e|hook).*").fullmatch
# How much each part of `Names` says of the value itself.
_NEARNESS = np.array([[[weight], [1]] for weight in (1, 1, 0.8, 0.5, 0.9, 0.7)])
_WORD_END = re.compile(r"(?<=[^\W_])[-_:]|(?<=[a-z])(?=[A-Z])")


class Names(NamedTuple):
    """How well the words around a value name each field: a row for how much of the name, one for how purely."""

    declared: Numbers  # itemprop, a meta tag's name, or a key in JSON
    own: Numbers
    near: Numbers
    far: Numbers
    label: Numbers
    heading: Numbers

    def best(self) -> Numbers:
        stacked = np.array(self) * _NEARNESS
        best: Numbers = (stacked[:, 0] * (1 + stacked[:, 1]) / 2).max(axis=0)
        return best


class NamedPlaces(NamedTuple):
    """Where one page's markup and headings name the fields."""

    orders: list[list[int]]  # of the elements, for each field
    families: dict[object, set[int]]  # the fields that each family names


class NameReader:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._nothing = np.zeros((2, len(knowledge.fields)))
        self._named: dict[Outline, NamedPlaces] = {}
        self._company: dict[Element, float] = {}
        self._own: dict[tuple[str | None, ...], Numbers] = {}
        self._around: dict[Element, Numbers] = {}
        self._names: dict[tuple[object, ...], Names] = {}
        self._best: dict[tuple[int, ...], Numbers] = {}

    def _any(self, labels: Iterable[str | None]) -> Numbers:
        found = [
            one
            for label in labels
            if label and len(label) <= LONGEST_NAME and (one := self._knowledge.match(label)) is not None
        ]
        return self._max(*found)

    def _max(self, *parts: Numbers) -> Numbers:
        some = [part for part in parts if part is not self._nothing]
        return self._nothing if not some else some[0] if len(some) == 1 else np.maximum.reduce(some)

    def _markup(self, element: Element) -> Numbers:
        attributes, tag = element.attributes, element.tag
        given = tuple(value for name, value in attributes.items() if name != "class" and _NAMING(name))
        names = given if element.scripts else (*given, "title" if tag in _TITLES else tag, *element.classes[:6])
        if (own := self._own.get(names)) is None:
            own = self._own[names] = self._nothing if tag in ("html", "body") else self._any(names)
        return own

    def _enclosing(self, element: Element) -> Numbers:
        if element not in self._around:
            self._around[element] = self._max(*map(self._markup, islice(element.lineage(), 7)))
        return self._around[element]

    def of(self, element: Element, read: str, before: Words | None, text: str) -> Names:
        """`text` is all of the piece, whose start may be a label too."""
        start = (inline_label(text) or text.partition(" ")[0]) if " " in text or "：" in text else ""
        if (names := self._names.get((element, read, before, start))) is None:
            around = list(islice(element.lineage(), 1, 3))
            is_shown = not element.scripts and element.tag not in ("meta", "link", "title")
            heading = element.heading if is_shown and element.heading and element.heading.tag != "h1" else None
            names = self._names[element, read, before, start] = Names(
                declared=self._any(
                    [*map(element.attributes.get, _DECLARING), read[6:] if read[:6] == "@data-" else ""]
                ),
                own=self._markup(element),
                near=self._max(*map(self._markup, around)),
                far=self._enclosing(around[-1]) if around else self._nothing,
                label=self._any([before.text if before and is_shown else "", start if is_shown else ""]),
                heading=self._any(
                    [
                        heading.text,
                        (heading.heading and heading.heading.tag < heading.tag and heading.heading.text) or "",
                    ]
                )
                if heading
                else self._nothing,
            )
        return names

    def best(self, names: Names) -> Numbers:
        parts = tuple(map(id, names))
        if parts not in self._best:
            self._best[parts] = names.best()
        return self._best[parts]

    def says(self, label: str, field: int) -> float:
        found = self._any([label])
        return float(found[0, field] * (1 + found[1, field]) / 2)

    def _places(self, outline: Outline) -> NamedPlaces:
        if outline not in self._named:
            found = self._named[outline] = NamedPlaces([[] for _ in self._knowledge.fields], defaultdict(set))
            for element in outline.elements:
                own = self._markup(element)
                said = self._max(own, self._any([element.text])) if element.tag in HEADINGS else own
                for at in self._clearly(said):
                    found.orders[at].append(element.order)
                for family in _families(element) if self._clearly(own) else ():
                    found.families[family].update(self._clearly(own))
        return self._named[outline]

    def _clearly(self, named: Numbers) -> list[int]:
        return [] if named is self._nothing else [at for at, share in enumerate(named[0].tolist()) if share > NAMED]

    def family(self, element: Element, outline: Outline, field: int) -> float:
        """The share of the other fields that are named in the same way: offer-price goes with offer-title."""
        families = self._places(outline).families
        near = (families.get(family, ()) for above in islice(element.lineage(), 2) for family in _families(above))
        most = max((len(fields) - (field in fields) for fields in near), default=0)
        return most / max(1, len(self._knowledge.fields) - 1)

    def company(self, element: Element, outline: Outline, height: int) -> float:
        """The share of the fields that are named within an ancestor: a record's block names most of them."""
        above = list(islice(element.lineage(), height + 1))[-1]
        if above.depth <= (0 if above.scripts else 1):
            return math.nan
        if above not in self._company:
            fields = self._places(outline).orders[:MOST_COMPANY]
            self._company[above] = mean(
                bisect_left(some, above.order) < bisect_left(some, above.last + 1) for some in fields
            )
        return self._company[above]

    def of_piece(self, piece: Piece) -> Numbers:
        return self.best(self.of(piece.element, piece.read, piece.before, piece.text))


@lru_cache(maxsize=1 << 14)
def _prefixes(name: str) -> tuple[str, ...]:
    return tuple(name[: end.start()] for end in _WORD_END.finditer(name))


def _families(element: Element) -> Iterator[object]:
    """What an element's names share with their like: "offer" in offer-price, or the item that a property is of."""
    for name in (*element.classes[:6], *map(element.attributes.get, ("id", "property", "name"))):
        yield from _prefixes(name) if name and not element.scripts else ()
    if element.scripts:
        yield element.parent
    elif "itemprop" in element.attributes:
        yield next((above for above in islice(element.lineage(), 1, None) if "itemscope" in above.attributes), "")
