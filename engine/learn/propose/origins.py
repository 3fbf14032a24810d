"""Where to start proposing rules for a field: pieces that hold its known values, or that are like it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from untemplate.engine.learn.propose.cuts import Cut, cuts, cuts_by_look, evident_cuts, list_splits
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.propose.slots import FilledSlot
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.seeds.spans import FOUND_BY_LOOK
from untemplate.engine.learn.seeds.studied import Hit
from untemplate.engine.page.text import has_word
from untemplate.engine.template.elements import Element, Piece
from untemplate.engine.template.slots import Slot, Slots, inline_label
from untemplate.schemas.wrapper import Mark

# Bounds on the work for one field. More examples bring more slots that match by chance.
FEW_EXAMPLES, SLOTS_FOR_FEW, SLOTS_FOR_MANY = 3, 4, 6
# Bounds on the work for one slot: the examples that suggest cuts, those that test them, and the cuts that are kept.
EXAMPLES_CUT, EXAMPLES_TESTED, CUTS_TRIED = 4, 10, 3
# A bound on the work: the nearest places outside a row that it may take a value from.
PLACES_ABOVE = 4
# Of two slots with the same values, the one that a reader sees comes first.
SEEN_BONUS = 0.05


class ValueOrigin(NamedTuple):
    """A piece that may hold the field's value in one row."""

    row: SampledRow
    piece: Piece
    cuts: Sequence[Cut]
    wanted: Sequence[Element] = ()  # where the field's other values are, if they are known


def matched_origins(examples: Sequence[SampledRow], profile: FieldProfile, slots: Slots) -> list[ValueOrigin]:
    """The slots in which the examples' values stand most often."""
    support: dict[Slot, float] = defaultdict(float)
    found: dict[Slot, list[tuple[SampledRow, list[Hit]]]] = defaultdict(list)
    for row in examples:
        values = len(_known(row, profile))
        by_slot: dict[Slot, list[Hit]] = defaultdict(list)
        for hit in row.hits(profile.name) or _hits_above(row, profile):
            by_slot[slots.slot(row.page.outline, hit.piece)].append(hit)
        for slot, hits in by_slot.items():
            support[slot] += sum(hit.score**2 for hit in hits[:values]) * (1 + SEEN_BONUS * hits[0].piece.is_seen)
            found[slot].append((row, hits))
    origins = []
    most = SLOTS_FOR_FEW if len(examples) <= FEW_EXAMPLES else SLOTS_FOR_MANY
    for slot in sorted(support, key=lambda slot: -support[slot])[:most]:
        cells = sorted(found[slot], key=lambda cell: (-cell[1][0].score, -len(cell[1])))
        ways = _best_cuts(cells, profile)
        for row, hits in (cells[at] for at in sorted({0, len(cells) // 2})):
            close = [hit for hit in row.hits(profile.name) if hit.score >= EXACT] if profile.field.many else []
            first = min(hits, key=lambda hit: (-round(hit.score, 1), hit.piece.order))
            origins.append(ValueOrigin(row, first.piece, ways, [hit.piece.element for hit in close]))
    return origins


def _known(row: SampledRow, profile: FieldProfile) -> tuple[str, ...]:
    return row.pair.seed.values.get(profile.name, ()) if row.pair else ()


def _hits_above(row: SampledRow, profile: FieldProfile) -> list[Hit]:
    """A row may take a value from its group's heading, a spanning cell, or the page."""
    hits = row.pair.hits.get(profile.name, []) if row.pair and row.start and not profile.is_core else []
    close = [hit for hit in hits if hit.score >= EXACT * EXACT and _stands_apart(row, hit.piece)]
    close.sort(key=lambda hit: (hit.piece.order > row.range[0], abs(row.range[0] - hit.piece.order)))
    return close[:PLACES_ABOVE]


def _stands_apart(row: SampledRow, piece: Piece) -> bool:
    """Whether a piece is no other row's own value."""
    cell = row.page.view.cell(piece.node)
    return row.page_rows.row_of(piece.node) is None or (cell is not None and len(cell.rows) > 1)


def _best_cuts(cells: Sequence[tuple[SampledRow, list[Hit]]], profile: FieldProfile) -> list[Cut]:
    """No cut, and those that best give the examples' values from this slot."""
    field = profile.field
    best_hits = [hits[0] for _, hits in cells]
    texts = [hit.piece.text for hit in best_hits]
    ways = [way for hit in best_hits[:EXAMPLES_CUT] if hit.span for way in cuts(hit.piece.text, hit.span, field.many)]
    if best_hits[0].piece.is_one_text and any(hit.score < 1 for hit in best_hits):
        ways += evident_cuts(texts, profile)
    if field.type in FOUND_BY_LOOK:
        ways += [Cut(way.after, find=field.type) for way in ways[:CUTS_TRIED]]
    tested = [(hits[0].piece.text, _known(row, profile)) for row, hits in cells[:EXAMPLES_TESTED]]

    def given(way: Cut) -> float:
        return round(sum(profile.similarity.both_ways(way.parts(text), values) for text, values in tested), 2)

    def plainness(way: Cut) -> tuple[float, ...]:
        marks = [mark for mark in (way.after, way.before) if mark]
        return -given(way), sum(mark.text.isspace() for mark in marks), sum(1 + abs(mark.nth) for mark in marks)

    kinds: dict[object, Cut] = {}
    for way in sorted(dict.fromkeys(way for way in ways if way != Cut()), key=plainness):
        marks = (mark and (bool(has_word(mark.text)), mark.nth > 0, mark.kept) for mark in (way.after, way.before))
        kinds.setdefault((*marks, way.find, way.regex, bool(way.split)), way)
    # A label within the text finds the value wherever optional lines have moved it.
    labels = {inline_label(text) for text in texts}
    labelled = [Cut(Mark(text=label)) for label in labels if label and len(labels) == 1 and not field.many]
    return list(dict.fromkeys([Cut(), *islice(kinds.values(), CUTS_TRIED), *labelled]))


def likely_origins(shortlist: Iterable[FilledSlot], profile: FieldProfile) -> list[ValueOrigin]:
    return [ValueOrigin(slot.row, slot.first, _likely_cuts(slot, profile)) for slot in shortlist]


def _likely_cuts(slot: FilledSlot, profile: FieldProfile) -> list[Cut]:
    if slot.fact:
        splits = [slot.fact._replace(split=split) for split in list_splits([slot.value], profile.field)[:1]]
        return [slot.fact, *cuts_by_look(slot.fact, slot.value, profile), *splits]
    ways = dict.fromkeys(evident_cuts(slot.texts, profile))
    if not slot.first.is_one_text:
        return list(ways)[:1]
    # A cut that changes nothing on the sample would only cost time.
    distinct = {tuple(tuple(way.parts(text)) for text in slot.texts): way for way in reversed(ways)}
    return [way for way in ways if way in distinct.values()][: CUTS_TRIED + 1]
