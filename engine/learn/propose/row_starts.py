"""Where the row around a matched seed might start, and how far it runs on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from untemplate.engine.learn.seeds.alignment import Match, own_block
from untemplate.engine.template.elements import Element, Piece, within
from untemplate.engine.template.slots import Slots

# A bound on the work: the nested blocks tried as one row.
LEVELS_TRIED = 3


class Start(NamedTuple):
    element: Element
    last: Element | None  # its last sibling within the record, if the record runs on


def row_starts(match: Match, slots: Slots, of_children: bool) -> Iterator[Start]:
    """The blocks and runs of siblings that could be the matched record's row."""
    outline, anchor = match.pair.page.outline, match.anchor
    twins = slots.twins(outline, anchor)
    if len(twins) == 1 and (anchor.is_seen or anchor.element.scripts) and outline.main_heading is not anchor.element:
        twins = slots.in_place(outline, anchor)
        if len(twins) == 1:
            twins = [p for p in outline.pieces if (p.place[0], p.read) == (anchor.place[0], anchor.read)]
    if len(twins) == 1 and not of_children:
        return
    pieces = [hit.piece for hit in match.hits.values() if hit.piece.element.scripts == anchor.element.scripts]
    near = [p.element for p in pieces if of_children or len(slots.in_place(outline, p)) > 1]
    around = next(above for above in anchor.element.lineage() if all(map(above.holds, near)))
    home = own_block(anchor, twins) if len(twins) > 1 else around
    # The block that holds nothing but this record, any wrappers within it, and the block that holds all its values.
    inside = [element for element in near if home.holds(element)]
    wrappers = [above for above in anchor.element.lineage() if home.holds(above) and all(map(above.holds, inside))]
    blocks = [block for block in dict.fromkeys([home, around, *wrappers]) if block.is_block]
    yield from (Start(block, None) for block in blocks[:LEVELS_TRIED])
    if anchor.element.scripts:
        return
    parts = [child for child in around.children if any(map(child.holds, [anchor.element, *near]))]
    # A record that has a block to itself needs no run within it.
    is_shared = around.holds(home) and (around is not home or len(twins) == 1)
    runs = [Start(parts[0], parts[-1])] if parts and is_shared and (len(parts) > 1 or around in near) else []
    later = home.parent.children[home.parent.children.index(home) :] if home.parent and len(twins) > 1 else []
    if len(later) > 1 and later[1].length and not _is_next_record(later[1], home, twins):
        runs.append(Start(home, later[1]))
    yield from {run.element: run for run in reversed(runs)}.values()


def _is_next_record(block: Element, record: Element, names: Sequence[Piece]) -> bool:
    """It has a name of its own, or the same parts as the record, as the rows of a striped table do."""
    parts, own_parts = ([(part.tag, part.name) for part in element.children] for element in (block, record))
    return bool(within(names, block.order, block.last)) or (len(parts) > 1 and parts == own_parts)
