"""How one example's value might be made from its page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from untemplate.engine.learn.propose.cuts import Cut
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.template.elements import Piece, within


class SeedExample(NamedTuple):
    at: int  # among the rows of the sample
    row: SampledRow
    value: str


class Recipe(NamedTuple):
    piece: Piece  # that the rule itself reads
    parts: Sequence[tuple[str, Piece]] = ()  # each with the key of a locator that is to read it
    keys: Mapping[str, Any] = {}  # the locator's other keys
    cut: Cut = Cut()
    needs_second: bool = False  # one example would agree with it by chance

    @property
    def is_markup(self) -> bool:
        """Whether it reads icons or the words of a tag. Those are no text, so their piece has none."""
        return not self.piece.text


def is_single_text(piece: Piece) -> bool:
    """Whether a reader sees the piece, and it is not made of smaller ones."""
    if not piece.is_seen or piece.element.hidden or piece.read == "line":
        return False
    return piece.read == "own" or not any(child.text for child in piece.element.children)


def texts_near(row: SampledRow, piece: Piece, reach: int) -> list[Piece]:
    """The row's other single texts that are at most so many elements from a piece, the nearest first."""
    near = within(row.page.outline.pieces, piece.order - reach, piece.order + reach)
    others = [other for other in near if other is not piece and is_single_text(other) and row.holds(other)]
    return sorted(others, key=lambda other: (abs(other.order - piece.order), other.order < piece.order))
