"""Amounts whose cents stand apart, and numbers that a page keeps in other units."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice

from untemplate.engine.learn.propose.candidates import Output
from untemplate.engine.learn.propose.composed.recipe import Recipe, SeedExample, is_single_text, texts_near
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.forms import number_of
from untemplate.engine.template.elements import Element, Piece, within
from untemplate.engine.wrapper.joining import currency_in, follows, with_cents
from untemplate.engine.wrapper.translating import is_bare_number

# The parts of a price are at most this many elements apart.
PRICE_REACH = 4
# Cents, thousandths and millionths in data; tenths and percentages of five stars; thousands and 万 in tables.
SCALES = ("0.01", "0.001", "0.000001", "0.1", "0.05", "1000", "10000", "1000000")
# One number with fewer digits than this is on many a page by chance, at some scale.
TELLING_DIGITS = 3
# A bound on the work for a common number.
PLACES_TRIED = 12
# The rows in which a rule's price is looked at, as a round one may have no cents; and the length of any price.
ROWS_TRIED, LONGEST_PRICE = 4, 24

_SPLIT_PRICE = re.compile(r"\D{0,6}\d[\d.,'’ ]*\d\d\D{0,6}").fullmatch
_HAS_DECIMALS = re.compile(r"\d[.,]\d\d(?!\d)").search


def _places_of(example: SeedExample, number: Decimal) -> list[Piece]:
    pieces = example.row.page.spelling(f"{number.normalize():f}", "number")
    return [piece for piece in pieces if example.row.holds(piece)][:PLACES_TRIED]


def cents_recipes(example: SeedExample) -> Iterator[Recipe]:
    row, wanted = example.row, number_of(example.value)
    if wanted is None or wanted.is_integer():
        return
    for whole in filter(is_single_text, _places_of(example, Decimal(int(wanted)))):
        if (recipe := _with_its_cents(row, whole)) and number_of(_amount(recipe)) == wanted:
            yield recipe


def _with_its_cents(row: SampledRow, whole: Piece) -> Recipe | None:
    near = texts_near(row, whole, PRICE_REACH)
    for cents in (piece for piece in near if piece.element.struck == whole.element.struck):
        if with_cents(whole.text, cents.text) != whole.text and follows(row.page.view, cents.node, whole.node):
            is_bare = not currency_in(whole.text) and not currency_in(cents.text)
            signs = [sign for sign in near if is_bare and currency_in(sign.text) == sign.text]
            return Recipe(whole, [("cents", cents), *(("currency", sign) for sign in signs[:1])])
    return None


def _amount(recipe: Recipe) -> str:
    return with_cents(recipe.piece.text, dict(recipe.parts)["cents"].text)


def split_price(rows: Sequence[SampledRow], output: Output) -> tuple[SampledRow, Recipe] | None:
    """Where a rule reads a price whose cents have an element of their own, and does not get them right."""
    if output.read[0] == "@":
        return None
    filled = [(row, items[0]) for row, items in zip(rows, output.items, strict=True) if items]
    for row, item in filled[:ROWS_TRIED]:
        element = row.page.outline.element_at(item.node)
        if element.scripts or element.length > LONGEST_PRICE or _HAS_DECIMALS(item.text):
            continue
        block = next((above for above in islice(element.lineage(), 3) if _SPLIT_PRICE(above.text)), None)
        if block is None or not currency_in(block.text):
            continue
        for whole in filter(is_single_text, within(row.page.outline.pieces, block.order, block.last)):
            if (recipe := _with_its_cents(row, whole)) and _are_cents(dict(recipe.parts)["cents"], block):
                return row, recipe
    return None


def _are_cents(piece: Piece, price: Element) -> bool:
    return price.holds(piece.element) and sum(map(str.isdigit, piece.text)) == 2


def scale_recipes(example: SeedExample, examples: Sequence[SeedExample]) -> Iterator[Recipe]:
    """Only a bare number is scaled. One with a unit is its type's to convert."""
    if not (wanted := number_of(example.value)):
        return
    number = Decimal(str(wanted)).normalize()
    is_short = len(number.as_tuple().digits) < TELLING_DIGITS
    if is_short and len({number_of(own.value) for own in examples}) < 2:
        return
    for scale in SCALES:
        for piece in _places_of(example, number / Decimal(scale)):
            # Digits that run on from one element into the next are a price and its cents.
            if is_bare_number(piece.text) and (is_single_text(piece) or not piece.is_seen):
                yield Recipe(piece, _currency_beside(example, piece), {"scale": float(scale)}, needs_second=is_short)


def _currency_beside(example: SeedExample, piece: Piece) -> list[tuple[str, Piece]]:
    """Data names the currency in the same object as the amount."""
    parent = piece.element.parent
    if not piece.element.scripts or parent is None:
        return []
    codes = (own for own in within(example.row.pieces, parent.order, parent.last) if own.element.parent is parent)
    named = (code for code in codes if "currency" in " ".join(code.element.classes).lower())
    return [("currency", code) for code in named if currency_in(code.text) == code.text][:1]
