"""Tell a list page from a detail page, and find the selector of a list's rows."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded import selectors
from untemplate.engine.induce.seeded.align import Alignment, Pair
from untemplate.engine.induce.seeded.selectors import Costs
from untemplate.engine.induce.seeded.sheet import Sheet, Slot
from untemplate.engine.induce.seeded.vocabulary import Vocabulary
from untemplate.engine.page.tree import child_towards, common_ancestor, contains, lineage, siblings
from untemplate.schemas.wrapper import Rows

# A selector must find this share of the known rows; the rest may be wrong seeds or another layout.
ROWS_COVERED = 0.6
# A rival hit for the same field must be about as good as the best to be taken for being nearer.
RIVAL = 0.9
# The longest repeating group of sibling elements that counts as one record.
LONGEST_PERIOD = 6


class Row(NamedTuple):
    """A known record on a list page."""

    sheet: Sheet
    start: LexborNode
    rest: list[LexborNode]  # later siblings that belong to the same record


def _distance(one: Slot, other: Slot) -> tuple[int, float]:
    depth = sum(1 for _ in lineage(common_ancestor([one.element, other.element])))
    # Between equal values on either side, a record's fields more often follow its name.
    return -depth, (other.order - one.order) if other.order >= one.order else 1.5 * (one.order - other.order) + 0.1


def _record_slots(found: Pair, alignment: Alignment, taken: set[int]) -> list[Slot]:
    """The slots of one record: an anchor and each field's nearest hit, in the tightest such group."""

    def rivals(place: tuple[str, str]) -> list[Slot]:
        hits = found.at.get(place, [])
        return [hit.slot for hit in hits if hit.score >= RIVAL * hits[0].score]

    def group(anchor: Slot) -> list[Slot]:
        others = (rivals(place) for place in alignment.places[1:])
        return [anchor, *(min(slots, key=lambda slot: _distance(anchor, slot)) for slots in others if slots)]

    anchors = [slot for slot in rivals(alignment.anchor) if id(slot) not in taken] or rivals(alignment.anchor)
    best = min(map(group, anchors[:20]), key=lambda slots: sum(abs(slot.order - slots[0].order) for slot in slots))
    taken.add(id(best[0]))
    return best


def _peers(sheet: Sheet, slot: Slot, vocabulary: Vocabulary) -> list[Slot]:
    """The slots at the same position, but for those that the template labels as something else."""
    label = vocabulary.label(sheet, slot)
    own = [other for other in sheet.twins(slot) if not vocabulary.is_constant(other.item.text) or other is slot]
    labels = [vocabulary.label(sheet, other) for other in own]
    return [other for other, its in zip(own, labels, strict=True) if its in (None, label) or labels.count(its) > 1]


def known_rows(alignment: Alignment, vocabulary: Vocabulary) -> dict[Pair, Row]:
    """The rows of the aligned seeds, or none if these are detail pages."""
    if alignment.headed:
        return {}
    taken: set[int] = set()
    records = {found: _record_slots(found, alignment, taken) for found in alignment.pairs}
    per_page = Counter(id(found.sheet) for found in (*records, *alignment.variants))
    rows, repeats, ordinals = {}, [], set()
    for found, slots in records.items():
        peers = [_peers(found.sheet, slot, vocabulary) for slot in slots]
        # A value that stands once on the page, such as the list's heading, is no part of the row.
        inside = [
            slot.item.node for slot, alike in zip(slots, peers, strict=True) if len(alike) > 1 or slot is slots[0]
        ]
        neighbours = [other[0].item.node for o, other in records.items() if o.sheet is found.sheet and o is not found]
        row, whole = _row(found.sheet, inside, peers, neighbours)
        ordinals.add(next((at for at, peer in enumerate(peers[0]) if peer is slots[0]), 0))
        rows[found] = row
        repeats.append((len(peers[0]) > 1 and 2 * len(inside) >= len(slots), whole))
    crowded = statistics.fmean(per_page[id(found.sheet)] > 1 for found in records) >= 1 / 2
    repeated, whole_rows = (statistics.fmean(column) >= 1 / 2 for column in zip(*repeats, strict=True))
    # Fields in twin elements are the lines of one record, whose order may vary too.
    apart = all(
        len({found.sheet.position(slot) for slot in slots}) == len({slot.element.mem_id for slot in slots})
        for found, slots in records.items()
    )
    wanders = len(ordinals) > 1 or (len(records) == 1 and ordinals != {0})
    is_list = (crowded and (repeated or not alignment.variants)) or (repeated and (whole_rows or (wanders and apart)))
    return {found: row for found, row in rows.items() if row is not None} if is_list else {}


def _row(
    sheet: Sheet, inside: list[LexborNode], peers: list[list[Slot]], neighbours: list[LexborNode]
) -> tuple[Row | None, bool]:
    """One record's row, and whether other rows are seen to hold several of its fields as it does."""
    around = common_ancestor(inside)
    anchor = inside[0]
    within = [peer.item.node for peer in peers[0] if contains(around, peer.item.node)]
    outside = [peer.item.node for peer in peers[0] if not contains(around, peer.item.node)]
    fields = {node.mem_id for node in inside}
    strangers = [node for node in within if node.mem_id not in fields]
    shares_parent = any(contains(around, node) for node in neighbours if node.mem_id != anchor.mem_id)
    if shares_parent or len(strangers) > len(outside):
        parts = {child_towards(around, node).mem_id for node in inside}
        ours = [child for child in around.iter(include_text=True) if child.mem_id in parts]
        start, *rest = ours or [anchor]
        return (Row(sheet, start, rest) if start.is_element_node else None), False
    for node in lineage(around):
        parent = node.parent if node.is_element_node else None
        if parent is not None and any(contains(parent, other) for other in (*outside, *neighbours)):
            others = [other for other in siblings(node) if other.mem_id != node.mem_id]
            repeating = [alike for alike in peers if len(alike) > 1]
            whole = any(all(any(contains(o, p.element) for p in alike) for alike in repeating) for o in others[:5])
            return Row(sheet, node, []), whole and len(fields) > 1
    return None, False


def _row_steps(row: Row) -> Costs:
    node = row.start
    steps = {selectors.tag(node): selectors.BARE_TAG} | selectors.named_steps(node)
    own = selectors.tag(node)
    steps[f"{own}[class]" if node.attrs.sget("class") else f"{own}:not([class])"] = selectors.BARE_TAG + selectors.STEP
    ordinal = [other.mem_id for other in siblings(node)].index(node.mem_id) + 1
    if ordinal > 1:
        steps[f"{own}:not(:first-child)"] = selectors.BARE_TAG + selectors.INDEX
    for inner in islice((inner for inner in node.css("*") if inner.mem_id != node.mem_id), 6):
        marker = next(iter(selectors.named_steps(inner)), selectors.tag(inner))
        steps[f"{own}:has({marker})"] = selectors.BARE_TAG + selectors.INDEX
    if node.tag == "tr" and len(node.css("td, th")) > 1:
        steps[f"{own}:has(> :nth-child(2))"] = selectors.BARE_TAG + selectors.INDEX  # not one that spans the table
    for period in range(len(row.rest) + 1, LONGEST_PERIOD + 1) if row.rest else ():
        steps[f"{own}:nth-child({period}n+{ordinal % period})"] = selectors.BARE_TAG + 2 * selectors.INDEX
    return steps


def row_selectors(rows: Sequence[Row]) -> Iterator[tuple[Rows, float]]:
    """The selectors that find the known rows, each with its cost."""
    spanning = statistics.fmean(bool(row.rest) for row in rows) >= 1 / 3
    costs: Costs = {}
    for row in rows[:8]:
        around = {"": selectors.STEP} | selectors.contexts(row.start)
        for step, cost in _row_steps(row).items():
            costs |= {context + step: cost + extra for context, extra in around.items() if not context.endswith("+ ")}
            costs[step] += selectors.NO_CONTEXT * (cost > selectors.HEADING)
    for css, cost in costs.items():
        found = 0
        for number, row in enumerate(rows):
            selected = {node.mem_id for node in row.sheet.reader.select(css)}
            found += row.start.mem_id in selected and not any(node.mem_id in selected for node in row.rest)
            if number + 1 - found > (1 - ROWS_COVERED) * len(rows):
                break
        else:
            yield Rows(css=css, siblings=spanning), cost + 1 - found / len(rows)
