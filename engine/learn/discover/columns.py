"""The columns of a scope that no field asks for: the same candidates and score, with no name or value to go by."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from untemplate.engine.learn.choice import Choice
from untemplate.engine.learn.discover.cards import Cards
from untemplate.engine.learn.discover.found import FoundColumn, free_name
from untemplate.engine.learn.features.survey import distance_from_heading, is_aside
from untemplate.engine.learn.propose.candidates import Candidate, Output
from untemplate.engine.learn.propose.cuts import LIST_SEPARATORS
from untemplate.engine.learn.propose.origins import ValueOrigin, likely_origins
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.propose.slots import FilledSlot, filled_slots
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile, FieldProfiles
from untemplate.engine.learn.trials import RuleSearch
from untemplate.engine.page.tree import overlap
from untemplate.engine.page.view import FoundText
from untemplate.engine.template.slots import inline_label, is_written_as_label
from untemplate.schemas.fields import Field
from untemplate.schemas.guard import is_most

# On subjects outside the fit, about one in three columns with this score is wanted. A spare one costs a user little.
LEAST_COLUMN = 0.15
# Bounds on the work: the slots and rows looked at.
SLOTS_TRIED, ROWS_TRIED = 50, 16
# What a slot's promise is multiplied by, and the elements between it and the page's heading that halve it.
IF_ASIDE, IF_LABELLED, IF_UNSEEN, HALVING_DISTANCE = 0.3, 2, 0.4, 100
# Two columns that agree on this share of rows are one.
REPEATED = 0.7
# A column that reads other columns' values on this share of rows, with at most a label before them, is a mix of them.
STRAYED, LONGEST_LABEL = 0.25, 20
# A longer text in several parts is a block of the page, not a value.
LONG_TEXT = 300
# Among fewer rows than this, a slot that only one fills may still be a column.
FEW_ROWS = 5
# Bounds on the work of comparing two cells.
VALUES_COMPARED, CHARACTERS_COMPARED = 20, 500
# In letters. A shorter value is within another by chance.
SHORTEST_HELD = 4


def find_columns(taken: Choice) -> list[FoundColumn]:
    """The columns beside those that were chosen for the fields, best first and named."""
    chosen, slots = taken.search, taken.search.slots
    kept = range(0, len(chosen.rows), len(chosen.rows) // ROWS_TRIED + 1)
    rows = [replace(chosen.rows[at], pair=None) for at in kept]
    wanted, lists = _candidates(chosen, rows)
    if chosen.scope.rows is None:
        cards = Cards(rows, slots)
        wanted = [candidate for candidate in wanted if not cards.hold(candidate.output)]
    outputs = [Output([output.items[at] for at in kept], output.read, []) for output in taken.taken]
    columns: list[FoundColumn] = []
    names = {"entity_id", *(name.rpartition(".")[2] for name in chosen.profiles.fields)}
    for best in wanted:
        if not _repeats(best.output, outputs):
            candidate = next((whole for whole in lists if _is_all_of(whole, best, rows)), best)
            outputs.append(candidate.output)
            columns.append(FoundColumn(rows, candidate, slots))
    labels = Counter(column.label for column in columns)
    for column in columns:
        column.name = free_name(column.natural_name(labels[column.label] > 1), names)
        names.add(column.name)
    return columns


def _candidates(search: RuleSearch, rows: Sequence[SampledRow]) -> tuple[list[Candidate], list[Candidate]]:
    """Those that score enough or are labelled, best first, and all that read a list of alike elements."""
    varying = [slot for slot in filled_slots(rows, search.slots) if _holds_data(slot, len(rows))]
    varying = sorted(varying, key=_promise, reverse=True)[:SLOTS_TRIED]
    proposed: list[Candidate] = []
    lists: list[Candidate] = []
    for many in (False, True):
        profiles = FieldProfiles({"": Field(many=many)}, [])
        profile = profiles.fields[""]
        profile.is_core, profile.is_child = False, search.profiles.parent is not None
        if origins := [origin for slot in varying for origin in _origins(slot, profile)]:
            trial = RuleSearch(search.scope, profiles, search.slots, search.scorer).trial_from(origins, profile, rows)
            proposed += [candidate for candidate in trial.candidates if not _is_constant(candidate.output)]
            if many:
                lists = [c for c in trial.candidates if trial.features[c]["template: kinds of element"] == 1]
    wanted, labels = [], set()
    for candidate in sorted(proposed, key=lambda candidate: -round(candidate.score, 6)):
        label = candidate.locator.label
        if candidate.score >= LEAST_COLUMN or (label not in labels and _has_written_label(candidate, rows)):
            wanted.append(candidate)
            labels.add(label)
    return wanted, lists


def _is_constant(output: Output) -> bool:
    """A slot may vary while the part that a rule picks of it is the template's."""
    cells = [tuple(item.text for item in items) for items in output.items if items]
    return len(cells) >= FEW_ROWS and len(set(cells)) == 1


def _has_written_label(candidate: Candidate, rows: Sequence[SampledRow]) -> bool:
    """What follows a label such as "Genre:" on most rows is a column by the site's own word, whatever it scores."""
    if candidate.locator.label is None:
        return False
    firsts = ((row, items[0]) for row, items in zip(rows, candidate.output.items, strict=True) if items)
    return is_most(sum(is_written_as_label(row.page.outline.before(item.node)) for row, item in firsts), len(rows))


def _promise(slot: FilledSlot) -> float:
    """Which slots to try first: those that are shown, labelled, often filled, and near the page's heading."""
    prominence = (IF_ASIDE if is_aside(slot) else 1.0) / (1 + distance_from_heading(slot) / HALVING_DISTANCE)
    return (
        prominence * len(slot.cells) * (IF_LABELLED if slot.slot[1] else 1) * (1 if slot.first.is_seen else IF_UNSEEN)
    )


def _is_all_of(whole: Candidate, first: Candidate, rows: Sequence[SampledRow]) -> bool:
    """Whether a column has only the first value of a list, or all of its elements as one text.

    A fixed number of values may be several fields instead.
    """
    pairs = list(zip(whole.output.items, first.output.items, strict=True))
    counts = {len(items) for items, _ in pairs if items}
    is_list = len(counts) > 1 or (whole.locator.label is not None and counts != {1})
    is_first = all([item.text for item in items[:1]] == [item.text for item in own] for items, own in pairs)
    is_joined = not whole.locator.split and all(_run_together(items) == _run_together(own) for items, own in pairs)
    if not is_list or not (is_first or (is_joined and 1 in counts)):
        return False
    later = ((row, item) for row, (items, _) in zip(rows, pairs, strict=True) for item in items[1:])
    return not any(inline_label(i.text) or is_written_as_label(row.page.outline.before(i.node)) for row, i in later)


def _run_together(items: Sequence[FoundText]) -> str:
    return letters("".join(item.text for item in items))


def _holds_data(slot: FilledSlot, rows: int) -> bool:
    first, element = slot.first, slot.first.element
    if element.hidden or first.read in ("@alt", "@title", "@srcset", "@aria-label") or element.tag in ("title", "link"):
        return False
    is_block = first.read == "text" and sum(bool(c.text) for c in element.children) > 2 and len(first.text) > LONG_TEXT
    contents = {tuple(piece.text for piece in pieces) for _, pieces in slot.cells}
    return not is_block and (len(contents) > 1 or rows == 1 or (len(slot.cells) == 1 and rows < FEW_ROWS))


def _origins(slot: FilledSlot, profile: FieldProfile) -> list[ValueOrigin]:
    if not profile.field.many:
        return likely_origins([slot, *slot.ordinals()], profile)
    fullest = slot._replace(cells=sorted(slot.cells, key=lambda cell: -len(cell[1])))
    is_list = len(fullest.cells[0][1]) > 1 or any(mark in text for text in slot.texts for mark in LIST_SEPARATORS)
    return likely_origins([fullest], profile) if is_list else []


def _repeats(output: Output, others: Sequence[Output]) -> bool:
    """Whether a column only says what another does, or strays into others' places where a row is absent."""
    rows = [at for at, items in enumerate(output.items) if items]
    said = (sum(_says(output.items[at], other.items[at]) for at in rows) for other in others)
    strayed = sum(
        any(_is_same(output.items[at][0], item) for other in others for item in other.items[at][:VALUES_COMPARED])
        for at in rows
    )
    return strayed >= STRAYED * len(rows) or max(said, default=0) >= REPEATED * len(rows)


def _is_same(ours: FoundText, theirs: FoundText) -> bool:
    has_text = theirs.text in ours.text and len(ours.text) < len(theirs.text) + LONGEST_LABEL
    return has_text and overlap(ours.node, theirs.node)


def _says(ours: Sequence[FoundText], theirs: Sequence[FoundText]) -> bool:
    """Whether two columns' values are the same, or one holds the other. A short one may be held by chance."""
    if not theirs:
        return False
    own, its = (
        letters("".join(item.text for item in items[:VALUES_COMPARED])[:CHARACTERS_COMPARED])
        for items in (ours, theirs)
    )
    is_there = ours[0].node.mem_id in {item.node.mem_id for item in theirs}
    return own == its or ((own in its or its in own) and (is_there or min(len(own), len(its)) >= SHORTEST_HELD))
