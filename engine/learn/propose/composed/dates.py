"""Dates whose day, month, year or time stand apart: in the row, or in a heading above it."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, islice

from untemplate.engine.learn.propose.composed.recipe import Recipe, SeedExample, is_single_text
from untemplate.engine.learn.propose.cuts import Cut
from untemplate.engine.learn.propose.facts import fact_cuts
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.forms import LONGEST_TYPED, clocks_of, day_of
from untemplate.engine.template.elements import Piece, within
from untemplate.engine.template.slots import inline_label
from untemplate.engine.values import parse_date
from untemplate.engine.values.times.date_formats import formatted_date
from untemplate.engine.wrapper.joining import with_month, with_year
from untemplate.engine.wrapper.reader import has_digit
from untemplate.schemas.fields import FieldType
from untemplate.schemas.wrapper import Mark

# Bounds on the work: the texts tried as the day, and those near it that are tried as its month.
DAYS_TRIED, MONTHS_TRIED = 8, 8
# The rows in which a date in the field's format is sought, since some may lack it.
ROWS_TRIED = 4
# A day and its month are at most this many elements apart.
MONTH_REACH = 4

# This year is the site's, and changes while the records stay.
_IS_COPYRIGHT = re.compile(r"©|\(c\)|copyright|版权", re.IGNORECASE).search

Parts = list[tuple[str, Piece]]


def date_recipes(example: SeedExample, kind: FieldType) -> Iterator[Recipe]:
    try:
        day = date.fromisoformat(day_of(example.value))
    except ValueError:  # a year or a month has no parts
        return
    search = _DateSearch(example, day)
    needs_time = kind == "datetime" and clocks_of(example.value)
    for piece, way, text in islice(search.texts_with_the_day(), DAYS_TRIED):
        for parts, joined in search.completions(piece, text):
            if not any(str(parse_date(joined, day_first)) == str(day) for day_first in (False, True)):
                continue
            if not needs_time or clocks_of(joined):
                if parts:
                    yield Recipe(piece, parts, cut=way)
            elif time := search.time_near(piece):
                yield Recipe(piece, [*parts, ("time", time)], cut=way)
            break


def format_recipes(rows: Sequence[SampledRow], format: str | None) -> Iterator[tuple[SampledRow, Recipe]]:
    """The texts of one row that are dates only in the field's format, as 050324 is in %d%m%y."""
    # The rule gives ISO 8601, which the field must not then read in its format again.
    if format is None or formatted_date("2020-01-02", format):
        return
    for row in rows[:ROWS_TRIED]:
        recipes = [
            Recipe(piece, keys={"format": format}, cut=way)
            for piece in row.pieces
            if _is_short_text(piece) and has_digit(piece.text)
            for way in _facts_of(piece.text)
            if any(formatted_date(text, format) and not parse_date(text) for text in way.parts(piece.text))
        ]
        if recipes:
            yield from ((row, recipe) for recipe in recipes)
            return


def _facts_of(text: str) -> list[Cut]:
    label = inline_label(text)
    return [Cut(), *fact_cuts(text), *([Cut(Mark(text=label))] if label else [])]


class _DateSearch:
    def __init__(self, example: SeedExample, day: date) -> None:
        self.example, self.day, row = example, day, example.row
        self.own = [piece for piece in row.pieces if _is_short_text(piece)]
        earlier = within(row.page.outline.pieces, 0, row.range[0] - 1)
        self.above = [piece for piece in reversed(earlier) if _is_short_text(piece) and self._is_heading(piece)]

    def _is_heading(self, piece: Piece) -> bool:
        """Whether a text before the row may be for several rows: it is in none, or is all that its row says."""
        row = self.example.row
        if (number := row.page_rows.row_of(piece.node)) is None:
            return True
        return row.page.outline.element_at(row.page_rows.starts[number]).text == piece.text

    def _nearest_first(self, piece: Piece) -> Iterator[Piece]:
        """The texts that may complete a piece. Those above it come nearest first too."""
        own = sorted(self.own, key=lambda other: abs(other.order - piece.order))
        return (other for other in chain(own, self.above) if other is not piece)

    def texts_with_the_day(self) -> Iterator[tuple[Piece, Cut, str]]:
        """Each text that has the day's number: a whole piece, or one of the facts in it."""
        has_day = re.compile(rf"(?<![\d:])0?{self.day.day}(?![\d:])").search
        for piece in (own for own in (*self.own, *self.above) if has_day(own.text)):
            for way in (Cut(), *fact_cuts(piece.text)):
                yield from ((piece, way, text) for text in way.parts(piece.text) if has_day(text))

    def completions(self, piece: Piece, text: str) -> Iterator[tuple[Parts, str]]:
        """Ever more parts for a text of the piece, with the date that they make."""
        yield [], text
        years = (own for own in self._nearest_first(piece) if str(self.day.year) in own.text)
        # Another whole date has the year only by chance.
        year = next((own for own in years if not _IS_COPYRIGHT(own.text) and day_of(own.text).count("-") < 2), None)
        if year is None:
            return
        yield [("year", year)], with_year(text, year.text)
        # Any page has small numbers, so a bare day must stand beside its month or below it.
        beside = [own for own in self._nearest_first(piece) if abs(own.order - piece.order) <= MONTH_REACH]
        if year in beside or year in self.above:
            yield [("month", year)], with_month(text, year.text, "")
        for month in (*beside[:MONTHS_TRIED], *self.above[:MONTHS_TRIED]):
            yield [("month", month), ("year", year)], with_month(text, month.text, year.text)

    def time_near(self, piece: Piece) -> Piece | None:
        wanted = clocks_of(self.example.value)
        times = (own for own in self._nearest_first(piece) if has_digit(own.text) and not day_of(own.text))
        return next((own for own in times if clocks_of(f"{self.day} {own.text}") & wanted), None)


def _is_short_text(piece: Piece) -> bool:
    """Data, too, may have a day and a time under two keys."""
    return len(piece.text) <= LONGEST_TYPED and (is_single_text(piece) or piece.element.scripts is not None)
