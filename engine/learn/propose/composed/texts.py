"""Texts that a page shows in several places, such as a street and its town."""

from collections.abc import Iterator

from untemplate.engine.learn.propose.composed.recipe import Recipe, SeedExample, is_single_text
from untemplate.engine.page.text import has_word
from untemplate.engine.template.elements import Piece

# A value in more parts than this, or a longer one, is a block of text, which a plain rule reads.
MOST_PARTS, LONGEST_JOINED = 4, 200
_JOINTS = (", ", " ", " - ", ": ", " / ", "，", "")


def text_recipes(example: SeedExample) -> Iterator[Recipe]:
    """The value must be spelt just as its parts are, with the same joint between them all."""
    value = example.value
    if len(value) > LONGEST_JOINED:
        return
    found: dict[str, Piece] = {}
    for piece in example.row.pieces:
        if piece.text in value and piece.text != value and has_word(piece.text) and is_single_text(piece):
            found.setdefault(piece.text, piece)
    if len(found) < 2:
        return
    for joint in _JOINTS:
        if pieces := _spelling(value, joint, found):
            yield Recipe(pieces[0], [("append", piece) for piece in pieces[1:]], {"joint": joint})
            return


def _spelling(value: str, joint: str, found: dict[str, Piece]) -> list[Piece]:
    """The pieces that make up the value, taking the longest each time."""
    rest, pieces = value + joint, list[Piece]()
    while rest and len(pieces) < MOST_PARTS:
        text = max((text for text in found if rest.startswith(text + joint)), key=len, default="")
        if not text:
            return []
        pieces.append(found[text])
        rest = rest[len(text + joint) :]
    return [] if rest else pieces
