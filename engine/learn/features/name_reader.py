"""How well the markup and the words around a value name each field."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from untemplate.engine.learn.features.feature import UNKNOWN, mean
from untemplate.engine.learn.features.surroundings import hints, is_shown, words_around
from untemplate.engine.learn.seeds.meaning import NAMED, PURELY, SAID, FieldNames
from untemplate.engine.learn.seeds.shapes import Numbers, format_words
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.page.tree import Node
from untemplate.engine.template.elements import HEADINGS, Element, Piece
from untemplate.engine.template.outline import Outline

LONGEST_NAME = 50
# So many fields show which block is the record's.
MOST_COMPANY = 12
_DECLARING = ("itemprop", "property", "name", "k", "rel")
_NAMING = re.compile(f"{'|'.join(_DECLARING)}|id|t|data-(?:test|qa|cy|auto|e2e|hook).*")
_is_naming = lru_cache(maxsize=1 << 10)(_NAMING.fullmatch)
# The word for what a tag holds, where it says so.
_TAG_WORDS = {"p": "paragraph", "img": "image", "time": "date", "address": "address"}
_TAG_WORDS |= dict.fromkeys(("title", "h1", "h2", "h3"), "name")
_LABEL_TAGS = HEADINGS | {"dt", "th", "b", "strong"}
_WORD_END = re.compile(r"(?<=[^\W_])[-_:]|(?<=[a-z])(?=[A-Z])")


class Source(IntEnum):
    """Where a name for a value may come from."""

    DECLARED = 0  # itemprop, a meta tag's name, or a key in JSON
    OWN = 1  # its element's class or id
    NEAR = 2  # those of the two elements around it
    FAR = 3
    LABEL = 4
    HEADING = 5
    COLUMN = 6
    HINT = 7  # an icon, a tooltip or the address that it links to
    AFTER = 8  # the words after it
    VALUE = 9  # its own words, such as a unit
    FORMAT = 10  # how it is written, as an ISBN is


# How much each source says of the value itself, when the best of them is taken.
_NEARNESS = np.array([1, 1, 0.8, 0.5, 0.9, 0.7, 1, 0.7, 0.5, 0.4, 0.7])[:, None]


class Names(NamedTuple):
    table: Numbers  # by source, row of a match, and field
    best: Numbers  # by field
    is_otherwise: bool  # its label or key is a field's name, though none of these fields'


class NamedPlaces(NamedTuple):
    """Where one page's markup and labels name the fields."""

    orders: list[list[int]]  # of the elements, for each field
    families: dict[object, set[int]]  # the fields that each family names


class NameReader:
    """Every match that it makes is remembered, so equal matches are one object."""

    def __init__(self, names: FieldNames, fields: int) -> None:
        self._names, self._fields = names, fields
        self._nothing = np.zeros((3, fields))
        self._labels: dict[tuple[str | None, ...], Numbers] = {}
        self._merged: dict[tuple[int, ...], Numbers] = {}
        self._own: dict[Element, Numbers] = {}
        self._around: dict[Element, Numbers] = {}
        self._tables: dict[tuple[int, ...], Names] = {}
        self._places: dict[Outline, NamedPlaces] = {}
        self._company: dict[Element, float] = {}
        self._values: dict[tuple[Element, int, str, str, str], Names] = {}
        self._named_fields: dict[int, list[int]] = {id(self._nothing): []}
        self._near_families: dict[Element, list[set[int]]] = {}

    def match(self, *labels: str | None) -> Numbers:
        if (found := self._labels.get(labels)) is None:
            matches = []
            for label in labels:
                if label and len(label) <= LONGEST_NAME and (match := self._names.match(label)) is not None:
                    matches.append(match)
            found = self._labels[labels] = self._best_of(*matches) if matches else self._nothing
        return found

    def _best_of(self, *matches: Numbers) -> Numbers:
        some = [match for match in matches if match is not self._nothing]
        if len(some) <= 1:
            return some[0] if some else self._nothing
        if (identity := tuple(map(id, some))) not in self._merged:
            stacked = np.array(some)
            winners = (stacked[:, SAID] * (1 + stacked[:, PURELY])).argmax(axis=0)
            self._merged[identity] = stacked[winners, :, np.arange(self._fields)].T
        return self._merged[identity]

    def _markup(self, element: Element) -> Numbers:
        if (own := self._own.get(element)) is None:
            names = [value for name, value in element.attributes.items() if _is_naming(name)]
            if not element.scripts:
                names += [_TAG_WORDS.get(element.tag), *element.classes[:6]]
            own = self._own[element] = self._nothing if element.tag in ("html", "body") else self.match(*names)
        return own

    def _enclosing(self, element: Element) -> Numbers:
        if element not in self._around:
            self._around[element] = self._best_of(*map(self._markup, islice(element.lineage(), 7)))
        return self._around[element]

    def of(self, page: StudiedPage, element: Element, node: Node, read: str, whole: str, value: str) -> Names:
        """The names of a value, which is all or a part of the text `whole` that starts at the node."""
        asked = element, node.mem_id, read, whole, value
        if (names := self._values.get(asked)) is None:
            names = self._values[asked] = self._read(page, element, node, read, whole, value)
        return names

    def _read(self, page: StudiedPage, element: Element, node: Node, read: str, whole: str, value: str) -> Names:
        around = list(islice(element.lineage(), 1, 3))
        declared = [*map(element.attributes.get, _DECLARING), read[6:] if read.startswith("@data-") else ""]
        label = heading = column = hint = after = self._nothing
        naming = next(filter(None, declared), "")
        if is_shown(element):
            words = words_around(page.outline, element, node, whole, value)
            label, after, hint = self.match(*words.before), self.match(words.after), self.match(*hints(page, element))
            heading, column = self.match(*_headings(element)), self.match(_header(page, element, node))
            naming = naming or words.written_label
        sources = (
            self.match(*declared),
            self._markup(element),
            self._best_of(*map(self._markup, around)),
            self._enclosing(around[-1]) if around else self._nothing,
            *(label, heading, column, hint, after),
            self.match(value.lower()) if read[0] != "@" or read == "@content" else self._nothing,
            self.match(*format_words(value)),
        )
        is_named = 0 < len(naming) <= LONGEST_NAME and self._names.is_known(naming)
        is_otherwise = is_named and not self._clearly(self.match(naming))
        if (identity := (*map(id, sources), is_otherwise)) not in self._tables:
            table = np.array(sources)
            best = (table[:, SAID] * _NEARNESS * (1 + table[:, PURELY]) / 2).max(axis=0)
            self._tables[identity] = Names(table, best, is_otherwise)
        return self._tables[identity]

    def of_piece(self, page: StudiedPage, piece: Piece, value: str | None = None) -> Names:
        return self.of(page, piece.element, piece.node, piece.read, piece.text, value or piece.text)

    def places(self, outline: Outline) -> NamedPlaces:
        if outline not in self._places:
            found = self._places[outline] = NamedPlaces([[] for _ in range(self._fields)], defaultdict(set))
            for element in outline.elements:
                own = self._markup(element)
                if named := self._clearly(own):
                    for family in _families(element):
                        found.families[family].update(named)
                if element.tag in _LABEL_TAGS:
                    named = self._clearly(self._best_of(own, self.match(element.text)))
                for at in named:
                    found.orders[at].append(element.order)
        return self._places[outline]

    def _clearly(self, match: Numbers) -> list[int]:
        if (named := self._named_fields.get(id(match))) is None:
            named = self._named_fields[id(match)] = [at for at, said in enumerate(match[SAID].tolist()) if said > NAMED]
        return named

    def family(self, element: Element, outline: Outline, field: int) -> float:
        """The share of the other fields that are named in the same way: offer-price goes with offer-title."""
        if (near := self._near_families.get(element)) is None:
            families = self.places(outline).families
            own = (family for above in islice(element.lineage(), 2) for family in _families(above))
            near = self._near_families[element] = [families[family] for family in own if family in families]
        most = max([len(fields) - (field in fields) for fields in near], default=0)
        return most / max(1, self._fields - 1)

    def company(self, element: Element, outline: Outline, height: int) -> float:
        """The share of the fields that are named within an ancestor: a record's block names most of them."""
        above = list(islice(element.lineage(), height + 1))[-1]
        if above.depth <= (0 if above.scripts else 1):
            return UNKNOWN
        if above not in self._company:
            fields = self.places(outline).orders[:MOST_COMPANY]
            self._company[above] = mean(
                bisect_left(orders, above.order) < bisect_left(orders, above.last + 1) for orders in fields
            )
        return self._company[above]


def _headings(element: Element) -> list[str]:
    heading = element.heading
    if heading is None or heading.tag == "h1":
        return []
    higher = heading.heading
    return [heading.text, higher.text] if higher and higher.tag < heading.tag else [heading.text]


def _header(page: StudiedPage, element: Element, node: Node) -> str:
    cell = page.view.cell(node) if element.tag == "th" or "td" in element.steps else None
    return cell.headers[0] if cell and cell.headers[0][0] != "#" else ""


@lru_cache(maxsize=1 << 14)
def _prefixes(name: str) -> tuple[str, ...]:
    return tuple(name[: end.start()] for end in _WORD_END.finditer(name))


def _families(element: Element) -> Iterator[object]:
    """What an element's names share with their like: "offer" in offer-price, or the item that a property is of."""
    if element.scripts:
        yield element.parent
        return
    for name in filter(None, (*element.classes[:6], *map(element.attributes.get, ("id", "property", "name")))):
        yield from _prefixes(name)
    if "itemprop" in element.attributes:
        yield next((above for above in islice(element.lineage(), 1, None) if "itemscope" in above.attributes), "")
