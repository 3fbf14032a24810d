"""How well the markup and the words around a value name each field."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from untemplate.engine.learn.features.feature import UNKNOWN, mean
from untemplate.engine.learn.features.surroundings import hints, is_shown, words_around
from untemplate.engine.learn.seeds.meaning import NAMED, FieldNames, NameMatch, strongest
from untemplate.engine.learn.seeds.shapes import Numbers, format_words
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.page.tree import Node
from untemplate.engine.template.elements import HEADINGS, Element, Piece
from untemplate.engine.template.outline import Outline

LONGEST_NAME = 50
# So many fields show which block is the record's.
MOST_COMPANY = 12
# An element's first classes say what it is, and later ones how it looks.
CLASSES_READ = 6
# The elements around a value that are near to it; from the outer one on, so many more are far from it.
NEAR_LEVELS, FAR_LEVELS = 2, 7
# The rows of a table of names, which are the parts of a `Saying`.
SAID, PURELY, SPELT = range(3)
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
_NEARNESS = {
    Source.DECLARED: 1,
    Source.OWN: 1,
    Source.NEAR: 0.8,
    Source.FAR: 0.5,
    Source.LABEL: 0.9,
    Source.HEADING: 0.7,
    Source.COLUMN: 1,
    Source.HINT: 0.7,
    Source.AFTER: 0.5,
    Source.VALUE: 0.4,
    Source.FORMAT: 0.7,
}


class Names(NamedTuple):
    table: Numbers  # by source, part of a saying, and field
    best: list[float]  # by field
    is_otherwise: bool  # its label or key is a field's name, though none of these fields'


class NamedPlaces(NamedTuple):
    """Where one page's markup and labels name the fields."""

    orders: list[list[int]]  # of the elements, for each field
    families: dict[object, set[int]]  # the fields that each family names


class NameReader:
    """Reads the names on a sample's pages, and remembers them."""

    def __init__(self, names: FieldNames, fields: int) -> None:
        self._names, self._fields = names, fields
        self._labels: dict[tuple[str | None, ...], NameMatch] = {}
        self._own: dict[Element, NameMatch] = {}
        self._around: dict[Element | None, tuple[NameMatch, NameMatch]] = {None: ((), ())}
        self._tables: dict[tuple[tuple[NameMatch, ...], bool], Names] = {}
        self._places: dict[Outline, NamedPlaces] = {}
        self._company: dict[Element, float] = {}
        self._values: dict[tuple[Element, int, str, str, str], Names] = {}
        self._near_families: dict[Element, list[set[int]]] = {}

    def _match(self, *labels: str | None) -> NameMatch:
        if (found := self._labels.get(labels)) is None:
            matches = [self._names.match(label) for label in labels if label and len(label) <= LONGEST_NAME]
            found = self._labels[labels] = _best_of(*matches)
        return found

    def _markup(self, element: Element) -> NameMatch:
        if (own := self._own.get(element)) is None:
            names = [value for name, value in element.attributes.items() if _is_naming(name)]
            if not element.scripts:
                names += [_TAG_WORDS.get(element.tag), *element.classes[:CLASSES_READ]]
            own = self._own[element] = () if element.tag in ("html", "body") else self._match(*names)
        return own

    def _near_and_far(self, element: Element) -> tuple[NameMatch, NameMatch]:
        """The names of the elements around one."""
        if element.parent not in self._around:
            near = list(islice(element.lineage(), 1, 1 + NEAR_LEVELS))
            far = islice(near[-1].lineage(), FAR_LEVELS)
            self._around[element.parent] = _best_of(*map(self._markup, near)), _best_of(*map(self._markup, far))
        return self._around[element.parent]

    def of(self, page: StudiedPage, element: Element, node: Node, read: str, whole: str, value: str) -> Names:
        """The names of a value, which is all or a part of the text `whole` that starts at the node."""
        asked = element, node.mem_id, read, whole, value
        if (names := self._values.get(asked)) is None:
            names = self._values[asked] = self._read(page, element, node, read, whole, value)
        return names

    def _read(self, page: StudiedPage, element: Element, node: Node, read: str, whole: str, value: str) -> Names:
        declared = list(map(element.attributes.get, _DECLARING))
        if read.startswith("@data-"):
            declared.append(read.removeprefix("@data-"))
        naming = next(filter(None, declared), "")
        found = {Source.DECLARED: self._match(*declared), Source.OWN: self._markup(element)}
        found[Source.NEAR], found[Source.FAR] = self._near_and_far(element)
        if is_shown(element):
            words = words_around(page.outline, element, node, whole, value)
            naming = naming or words.written_label
            found[Source.LABEL] = self._match(*words.before)
            found[Source.HEADING] = self._match(*_headings(element))
            found[Source.COLUMN] = self._match(_header(page, element, node))
            found[Source.HINT] = self._match(*hints(page, element))
            found[Source.AFTER] = self._match(words.after)
        if read[0] != "@" or read == "@content":
            found[Source.VALUE] = self._match(value.lower())
        found[Source.FORMAT] = self._match(*format_words(value))
        is_named = 0 < len(naming) <= LONGEST_NAME and self._names.is_known(naming)
        is_otherwise = is_named and not _clearly_named(self._match(naming))
        return self._table(tuple([found.get(source, ()) for source in _NEARNESS]), is_otherwise)

    def _table(self, by_source: tuple[NameMatch, ...], is_otherwise: bool) -> Names:
        if (names := self._tables.get((by_source, is_otherwise))) is None:
            table, best = np.zeros((len(Source), 3, self._fields)), [0.0] * self._fields
            for (source, nearness), match in zip(_NEARNESS.items(), by_source, strict=True):
                for field, said, purely, spelt in match:
                    table[source, :, field] = said, purely, spelt
                    best[field] = max(best[field], said * nearness * (1 + purely) / 2)
            names = self._tables[by_source, is_otherwise] = Names(table, best, is_otherwise)
        return names

    def of_piece(self, page: StudiedPage, piece: Piece, value: str | None = None) -> Names:
        return self.of(page, piece.element, piece.node, piece.read, piece.text, value or piece.text)

    def places(self, outline: Outline) -> NamedPlaces:
        if outline not in self._places:
            found = self._places[outline] = NamedPlaces([[] for _ in range(self._fields)], defaultdict(set))
            for element in outline.elements:
                own = self._markup(element)
                if named := _clearly_named(own):
                    for family in _families(element):
                        found.families[family].update(named)
                if element.tag in _LABEL_TAGS:
                    named = _clearly_named(_best_of(own, self._match(element.text)))
                for at in named:
                    found.orders[at].append(element.order)
        return self._places[outline]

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
        if not above.is_block:
            return UNKNOWN
        if above not in self._company:
            fields = self.places(outline).orders[:MOST_COMPANY]
            self._company[above] = mean(
                bisect_left(orders, above.order) < bisect_left(orders, above.last + 1) for orders in fields
            )
        return self._company[above]


def _best_of(*matches: NameMatch) -> NameMatch:
    some = list(filter(None, matches))
    return some[0] if len(some) == 1 else strongest(chain(*some))


def _clearly_named(match: NameMatch) -> list[int]:
    return [saying.field for saying in match if saying.said > NAMED]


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
    for name in filter(
        None, (*element.classes[:CLASSES_READ], *map(element.attributes.get, ("id", "property", "name")))
    ):
        yield from _prefixes(name)
    if "itemprop" in element.attributes:
        yield next((above for above in islice(element.lineage(), 1, None) if "itemscope" in above.attributes), "")
