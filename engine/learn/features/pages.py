"""Features of a scope's pages, and of the known records that were found on them."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from untemplate.engine.learn.features.feature import FALLS, RISES, UNKNOWN, Feature, mean
from untemplate.engine.learn.seeds.alignment import Alignment, Match
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfiles
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.seeds.studied import Hit
from untemplate.engine.template.elements import Piece
from untemplate.engine.template.outline import Outline
from untemplate.engine.template.roles import Role
from untemplate.engine.template.slots import Slot, Slots

# Bounds on the work: the seeds' matches, and the pages and the values of their data, that a feature looks at.
MATCHES_EXAMINED, PAGES_OF_DATA, DATA_EXAMINED = 12, 2, 400
# More fields than this make a match no surer.
AMPLE_FIELDS = 6
# A text of this length is a paragraph.
PARAGRAPH = 100


class Pages(NamedTuple):
    outlines: Sequence[Outline]
    slots: Slots

    @property
    def headings(self) -> list[str]:
        return [outline.main_heading.text for outline in self.outlines if outline.main_heading]

    @property
    def lone_values(self) -> list[Slot]:
        """The slots that the first page fills once, with a text of its own."""
        filled = self.slots.of(self.outlines[0]) if self.outlines else {}
        return [slot for slot, pieces in filled.items() if len(pieces) == 1 and self._is_own(pieces[0])]

    def _is_own(self, piece: Piece) -> bool:
        return piece.is_seen and not piece.element.roles & Role.FRAME and not self.slots.is_constant(piece.text)


def _heading_is_title(outline: Outline) -> bool:
    return outline.main_heading is not None and letters(outline.main_heading.text) in letters(outline.title)


def _typed_json(outline: Outline) -> float:
    roots = (element for element in outline.elements[outline.markup :][:DATA_EXAMINED] if element.depth == 1)
    return math.log1p(sum(len(root.children) for root in roots if root.attributes.get("t")))


def _paragraphs(outline: Outline) -> float:
    texts = (
        piece for piece in outline.pieces if piece.is_seen and piece.read != "line" and len(piece.text) > PARAGRAPH
    )
    length = sum(len(piece.text) for piece in texts if piece.is_one_text and 2 * piece.element.linked < len(piece.text))
    return min(1, length / max(1, outline.length))


PAGES: list[Feature[Pages]] = [
    Feature("page: pages", lambda pages: len(pages.outlines)),
    Feature("page: length", lambda pages: mean(math.log1p(outline.length) for outline in pages.outlines)),
    Feature("page: heading varies", lambda pages: 1 - mean(map(pages.slots.constancy, pages.headings))),
    Feature("page: heading is the title", lambda pages: mean(map(_heading_is_title, pages.outlines))),
    Feature("page: heading length", lambda pages: mean(math.log1p(len(text)) for text in pages.headings)),
    Feature("page: described in JSON", lambda pages: mean(map(_typed_json, pages.outlines[:PAGES_OF_DATA]))),
    Feature("page: share of paragraphs", lambda pages: mean(map(_paragraphs, pages.outlines[:1]))),
    Feature("page: lone values", lambda pages: math.log1p(len(pages.lone_values))),
    Feature("page: labelled values", lambda pages: math.log1p(sum(slot[1] is not None for slot in pages.lone_values))),
]


class FoundSeeds:
    """`explained` are the places on the pages that an earlier template reads."""

    def __init__(
        self, alignment: Alignment, profiles: FieldProfiles, slots: Slots, explained: Collection[object]
    ) -> None:
        self.alignment, self.profiles, self.slots, self.explained = alignment, profiles, slots, explained
        self.matches = alignment.matches
        self.seeds = len({id(match.pair.seed) for match in self.matches})
        self.pages = len({match.pair.page for match in self.matches})

    def name(self, match: Match) -> Hit:
        return match.hits[self.alignment.items[0]]

    def twins(self, match: Match) -> list[Piece]:
        return self.slots.twins(match.pair.page.outline, match.anchor)


def _each_match(test: Callable[[FoundSeeds, Match], float]) -> Callable[[FoundSeeds], float]:
    return lambda found: mean(test(found, match) for match in found.matches[:MATCHES_EXAMINED])


def _fields_found(match: Match, least: float) -> float:
    found = sum(hit.score >= least for hit in match.hits.values())
    return found / max(1, len(match.pair.seed.values), len(match.hits))


def _in_the_heading(found: FoundSeeds, match: Match) -> float:
    outline = match.pair.page.outline
    heading = outline.main_heading

    def is_heading(piece: Piece) -> bool:
        is_main = heading is not None and heading.tag in ("h1", "h2") and heading.holds(piece.element)
        return piece.element.tag == "title" or (is_main and len(found.slots.twins(outline, piece)) == 1)

    hits = match.pair.hits[found.alignment.items[0][0]]
    return max((hit.score for hit in hits if is_heading(hit.piece)), default=0.0)


def _is_aside(_: FoundSeeds, match: Match) -> bool:
    return bool(match.anchor.element.roles & (Role.FRAME | Role.OTHERS | Role.REMARKS))


def _share_found(found: FoundSeeds) -> float:
    return found.seeds / max(len(found.profiles.seeds), found.seeds) if found.seeds else UNKNOWN


FOUND_SEEDS: list[Feature[FoundSeeds]] = [
    Feature("page: fields", lambda found: min(len(found.profiles.fields), AMPLE_FIELDS)),
    Feature("seeds: evidence", lambda found: math.log1p(found.alignment.evidence), RISES, compared=True),
    Feature("seeds: known", lambda found: math.log1p(len(found.profiles.seeds))),
    Feature("seeds: found", lambda found: math.log1p(found.seeds)),
    Feature("seeds: share found", _share_found),
    Feature("seeds: a page", lambda found: len(found.matches) / found.pages),
    Feature("seeds: pages for each", lambda found: len(found.matches) / found.seeds),
    Feature("seeds: name is core", lambda found: found.alignment.items[0][0] in found.profiles.identifying),
    Feature("seeds: name similarity", _each_match(lambda found, match: found.name(match).score), RISES),
    Feature("seeds: name is the same", _each_match(lambda found, match: found.name(match).score >= EXACT)),
    Feature("seeds: name is cut", _each_match(lambda found, match: found.name(match).span is not None)),
    Feature("seeds: fields supported", _each_match(lambda _, match: _fields_found(match, 0)), RISES),
    Feature("seeds: fields the same", _each_match(lambda _, match: _fields_found(match, EXACT * EXACT)), RISES),
    Feature("seeds: weight of a match", _each_match(lambda _, match: match.weight())),
    Feature("seeds: twins of the name", _each_match(lambda found, match: math.log(len(found.twins(match))))),
    Feature("seeds: first of its twins", _each_match(lambda found, match: found.twins(match)[0] is match.anchor)),
    Feature("seeds: name on other pages", _each_match(lambda found, match: found.slots.constancy(match.anchor.text))),
    Feature("seeds: name is seen", _each_match(lambda _, match: match.anchor.is_seen)),
    Feature("seeds: name aside", _each_match(_is_aside)),
    Feature("seeds: place on explained pages", _each_match(lambda f, match: match.anchor.place in f.explained), FALLS),
    Feature("seeds: in the heading", _each_match(_in_the_heading)),
]
