"""A page of the learning sample, and where known values stand on it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from operator import attrgetter
from typing import NamedTuple

from untemplate.engine.learn.seeds.forms import LONGEST_TYPED, bag, day_of, halves, letters, number_of, typed_spans
from untemplate.engine.learn.seeds.similarity import NUMERIC, RELATED, SAME_YEAR, Similarity
from untemplate.engine.learn.seeds.spans import FOUND_BY_LOOK, MatchedSpan, spans
from untemplate.engine.page.document import parse
from untemplate.engine.page.view import PageView
from untemplate.engine.template.elements import Piece
from untemplate.engine.template.naming import ElementNamer
from untemplate.engine.template.outline import Outline
from untemplate.engine.template.selection import Selection
from untemplate.engine.template.slots import label_text
from untemplate.engine.values import possible_keys
from untemplate.engine.values.amounts.measures import is_same_measure, unit_of
from untemplate.engine.wrapper.joining import with_month
from untemplate.engine.wrapper.reader import has_digit
from untemplate.schemas.fields import FieldType
from untemplate.schemas.records import Page

# A value is sought within texts that are at most this much longer. Longer ones are whole blocks.
LONGEST_SURROUNDINGS = 200
# Texts up to this long are indexed. Longer ones are compared only with values of about their length.
LONGEST_INDEXED = 600
# Bounds on the work for a common value, such as a year on a long list.
MOST_HITS, WORDS_SOUGHT = 150, 3
# A bound on the work: the numbers on a page, nearest to a known one, that may be it.
NUMBERS_SOUGHT = 4
# A value that needs a cut is a little less likely to be the record's than one that stands alone.
WITHIN_TEXT = 0.9
# The day in a row says more of where the record is than the month or the year in the heading above it.
REST_OF_DATE = 0.85

_score = attrgetter("score")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)").search


class Hit(NamedTuple):
    piece: Piece
    score: float
    span: MatchedSpan | None = None  # None when the whole piece is the value


class StudiedPage:
    def __init__(self, page: Page, cluster: str = "") -> None:
        self.page = page
        self.view = PageView(parse(page.body, page.content_type), page.name)
        self.outline = Outline(self.view, cluster)
        self.selection, self.namer = Selection(self.outline), ElementNamer()
        self._hits: dict[tuple[Similarity, str], list[Hit]] = {}
        self._counts: dict[tuple[str, int], int] = {}
        self.view.labels.update(
            (piece.node.mem_id, label_text(piece.before.text) if piece.before else "")
            for piece in self.outline.pieces
            if piece.is_seen
        )
        self.view.order = {element.node.mem_id: element.order for element in self.outline.elements}

    @cached_property
    def _short(self) -> list[Piece]:
        return [piece for piece in self.outline.pieces if len(piece.text) <= LONGEST_INDEXED]

    @cached_property
    def _by_letters(self) -> dict[str, list[Piece]]:
        found = defaultdict(list)
        for piece in self._short:
            found[letters(piece.text) or piece.text].append(piece)
        return found

    @cached_property
    def _haystack(self) -> tuple[str, list[int], list[list[Piece]]]:
        spelt = list(self._by_letters)
        return "\n".join(spelt), list(accumulate(len(text) + 1 for text in spelt)), list(self._by_letters.values())

    @cached_property
    def _numbers(self) -> dict[float, list[Piece]]:
        found = defaultdict(list)
        for piece in self._short:
            text = piece.text
            if len(text) <= LONGEST_TYPED and has_digit(text) and (piece.is_seen or "/" not in text):
                for number in dict.fromkeys(number_of(text[start:end]) for start, end in typed_spans(text, "number")):
                    if number is not None:
                        found[number].append(piece)
        return found

    @cached_property
    def _days(self) -> dict[str, list[Piece]]:
        found = defaultdict(list)
        for piece in self._short:
            if len(piece.text) <= LONGEST_TYPED and _YEAR(piece.text) and (day := day_of(piece.text)):
                found[day].append(piece)
        return found

    @cached_property
    def site_names(self) -> list[str]:
        """The letters of what the page calls its site, and of its host's name."""
        stated = [node.attrs.sget("content") for node in self.view.select('meta[property="og:site_name"]')]
        hosts = (url.split("/")[2].removeprefix("www.").partition(".")[0] for url in self.view.addresses)
        return [name for name in map(letters, (*stated, *hosts)) if len(name) > 2]

    def spelling(self, text: str, type: FieldType = "text") -> list[Piece]:
        """The pieces that say the same as this text."""
        if type in NUMERIC and (number := number_of(text)) is not None:
            return self._numbers.get(number, [])
        if type in ("date", "datetime") and (day := day_of(text)):
            return self._days.get(day, [])
        return self._by_letters.get(letters(text[: LONGEST_INDEXED + 1]) or text, [])

    def containing(self, sought: str) -> Iterator[Piece]:
        text, ends, pieces = self._haystack
        at = text.find(sought) if sought else -1
        while at >= 0:
            number = bisect_right(ends, at)
            yield from pieces[number]
            at = text.find(sought, ends[number])

    def count_containing(self, sought: str, most: int) -> int:
        if (sought, most) not in self._counts:
            self._counts[sought, most] = len(list(islice(self.containing(sought), most)))
        return self._counts[sought, most]

    def hits(self, similarity: Similarity, value: str) -> list[Hit]:
        """Where the value stands, alone, within a text or in other words; the closest first."""
        if (found := self._hits.get((similarity, value))) is None:
            found = []
            best_parts: dict[str, MatchedSpan | None] = {value: None}  # a page repeats its texts
            for piece in dict.fromkeys(self._promising(similarity, value)):
                whole, part = similarity.weak(piece.text, value), None
                if piece.is_one_text:
                    if piece.text not in best_parts:
                        best_parts[piece.text] = max(spans(piece.text, value, similarity), key=_score, default=None)
                    part = best_parts[piece.text]
                if part and part.end - part.start < len(piece.text):
                    found.append(Hit(piece, max(whole, WITHIN_TEXT * part.score), part))
                elif whole >= RELATED:
                    found.append(Hit(piece, whole))
            found.sort(key=lambda hit: -hit.score)
            if found and similarity.field.type in ("date", "datetime") and (rests := self._rests(value, found[0])):
                found = [*rests, *(hit._replace(score=min(hit.score, SAME_YEAR)) for hit in found)]
            found = self._hits[similarity, value] = found[:MOST_HITS]
        return found

    def _rests(self, date: str, heading: Hit) -> list[Hit]:
        """Where a heading has only a date's year or month, the texts below it that have the rest of the date."""
        day = day_of(date)
        if day.count("-") < 2 or day in self._days:
            return []
        has_day = re.compile(rf"(?<![\d:])0?{int(day[-2:])}(?![\d:])").search
        below = (piece for piece in self._short if piece.is_seen and piece.order > heading.piece.order)
        pieces = islice(
            (piece for piece in below if len(piece.text) <= LONGEST_TYPED and has_day(piece.text)), MOST_HITS
        )
        dates = ((piece, with_month(piece.text, heading.piece.text, "")) for piece in pieces)
        return [Hit(piece, REST_OF_DATE) for piece, joined in dates if day in possible_keys(joined, "date")]

    def _promising(self, similarity: Similarity, value: str) -> Iterator[Piece]:
        kind, longest = similarity.field.type, len(value) + LONGEST_SURROUNDINGS
        yield from self.spelling(value)
        if kind in ("number", "integer") and (unit := unit_of(value, similarity.field.unit)):
            measures = (piece for piece in self._short if len(piece.text) <= LONGEST_TYPED and has_digit(piece.text))
            yield from (piece for piece in measures if piece.is_seen and is_same_measure(piece.text, value, unit))
        if similarity.numeric and (reach := similarity.reach(value)):
            near = sorted(self._numbers, key=lambda number: abs(number - sum(reach) / 2))[:NUMBERS_SOUGHT]
            yield from (piece for n in near if reach[0] <= n <= reach[1] for piece in self._numbers[n][:MOST_HITS])
            return
        if len(value) > LONGEST_INDEXED / 2:
            yield from (piece for piece in self.outline.pieces if len(value) / 2 < len(piece.text) < 1.5 * len(value))
        if kind in FOUND_BY_LOOK:
            numbers = re.findall(r"\d+", value)
            sought = [max(reversed(numbers), key=len)[-4:]] if numbers else []
            sought += [number[-2:] for number in sought if kind == "date"]
            longest = LONGEST_TYPED
        elif kind == "url":
            sought = [letters(part) for part in value.partition("?")[0].rstrip("/").split("/")[-1:]]
        else:
            rarest = sorted(bag(value), key=lambda word: (-similarity.weight(frozenset([word])), -len(word), word))
            sought = [letters(word) for word in rarest[: WORDS_SOUGHT * (kind == "text")] if len(word.encode()) > 2]
        if kind == "duration":
            yield from (piece for piece in self._short if has_digit(piece.text) and typed_spans(piece.text, kind))
        for part in dict.fromkeys([letters(value), *halves(value), *sought]):
            fitting = (piece for piece in self.containing(part) if len(value) / 6 <= len(piece.text) <= longest)
            yield from islice(fitting, MOST_HITS)
