"""A page's repeats, found with no seed: runs of alike blocks that hold its data."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from untemplate.engine.template.elements import HEADINGS, Element, within
from untemplate.engine.template.outline import Outline
from untemplate.engine.template.roles import Role
from untemplate.engine.template.slots import Slots

MOST_REPEATS = 4
# Menus are long, and would otherwise crowd out the lists that hold records.
IN_FRAME = 0.1
# A block weighs by its first pieces, and a text by its start, so that one long article cannot outweigh a list.
PIECES_WEIGHED, LONGEST_WEIGHED = 60, 100


class Repeat(NamedTuple):
    outline: Outline
    rows: list[tuple[Element, Element | None]]  # each one's start and, if it runs on, its last sibling
    weight: float  # the length of the text that is not the template's


def find_repeats(outlines: Sequence[Outline], slots: Slots) -> list[Repeat]:
    best: dict[object, Repeat] = {}
    for outline in outlines:
        for kind, starts in _families(outline).items():
            for rows in ([(start, None) for start in starts], _runs(starts)):
                weights = [_weight(outline, slots, start, last or start) for start, last in rows]
                filled = [row for row, weight in zip(rows, weights, strict=True) if weight]
                repeat, name = Repeat(outline, filled, sum(weights)), (kind, not rows or rows[0][1] is None)
                if len(filled) > 1 and (name not in best or best[name].weight < repeat.weight):
                    best[name] = repeat
    return sorted(best.values(), key=lambda repeat: -repeat.weight)[:MOST_REPEATS]


def _families(outline: Outline) -> dict[object, list[Element]]:
    """Elements of one kind, of which some are siblings."""
    families = defaultdict(list)
    for element in outline.elements:
        if element.parent and not element.hidden and not element.unseen and element.tag not in ("td", "option", "br"):
            families[element.steps, element.depth, element.name, element.parent.name].append(element)
    return {kind: alike for kind, alike in families.items() if len(alike) > len({twin.parent for twin in alike})}


def _runs(starts: Sequence[Element]) -> list[tuple[Element, Element | None]]:
    """Headings and terms, each with the siblings that follow it."""
    runs: list[tuple[Element, Element | None]] = []
    if starts[0].tag not in HEADINGS and starts[0].tag != "dt":
        return runs
    for start in starts:
        siblings = start.parent.children if start.parent else []
        last = start
        for sibling in siblings[siblings.index(start) + 1 :]:
            if sibling.tag == start.tag:
                break
            last = sibling
        if last is not start:
            runs.append((start, last))
    return runs


def _weight(outline: Outline, slots: Slots, start: Element, last: Element) -> float:
    """Nothing for a block with one value: a record has several."""
    leaves = [piece for piece in within(outline.pieces, start.order, last.last)[:PIECES_WEIGHED] if piece.is_leaf]
    if len(leaves) < 2:
        return 0.0
    data = sum(min(len(piece.text), LONGEST_WEIGHED) for piece in leaves if not slots.is_constant(piece.text))
    return data * (IN_FRAME if start.roles & Role.FRAME or start.scripts else 1)
