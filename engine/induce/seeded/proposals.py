"""Propose locators for a field, from where its known values stand."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import NamedTuple, TypeVar

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded import selectors
from untemplate.engine.induce.seeded.cuts import Cut, cuts
from untemplate.engine.induce.seeded.sheet import Hit, Sheet, Slot
from untemplate.engine.induce.seeded.similarity import key_of
from untemplate.engine.induce.seeded.vocabulary import Vocabulary, looks_like_label
from untemplate.engine.page.tree import lineage
from untemplate.engine.wrapper.reader import Records
from untemplate.schemas.records import Seed
from untemplate.schemas.wrapper import Locator

T = TypeVar("T")

# Bounds on the search. The right locator is among the first few of the first few groups.
PROPOSING_EXAMPLES, HITS_AN_EXAMPLE, GROUPS, LOCATORS_A_GROUP, CUTS_A_POSITION = 8, 8, 14, 8, 3
# A cut that serves fewer of a position's hits than this is an accident of wording.
CUT_SHARE = 0.3
# A selector with more matches than this names no place, unless a label picks one.
MOST_MATCHES = 60

# Costs, on the scale of similarity. Visible text is what users check against, so it goes first.
READ_COSTS = {"text": 0.0, "own": 0.003, "line": 0.008, "@content": 0.016, "@href": 0.004, "json": 0.018}
OTHER_ATTRIBUTE, DOCUMENT_TITLE, OUTSIDE_ROWS = 0.1, 0.05, 0.1
# A label outlasts any change of order, so it takes most of a selector's cost away.
# Text that is not written as a label may be a value that the examples share by chance.
LABELLED, UNMARKED_LABEL, LABEL_RELIEF = 0.004, 0.03, 0.25
# An element around the value may take in more on another page.
WRAPPER = 0.013
# Picking among several matches: the first is usual, any other is counting.
SEVERAL, COUNTED = 0.012, 0.015


@dataclass(eq=False)
class Example:
    """A record on a page whose values are known."""

    sheet: Sheet
    records: Records
    row: int
    seed: Seed
    hits: dict[str, list[Hit]] = field(default_factory=dict)


class _Place(NamedTuple):
    css: str
    read: str
    label: str | None
    shared: bool


def propose(name: str, many: bool, examples: Sequence[Example], vocabulary: Vocabulary) -> dict[Locator, float]:
    """Locators with their costs. Those that point at the same hits form a group, and each group sends its best."""
    proposing = [example for example in examples if example.hits.get(name)][:PROPOSING_EXAMPLES]
    hits = [(example, hit) for example in proposing for hit in _own_hits(example, name)]
    costs: dict[_Place, float] = {}
    sources: dict[_Place, list[int]] = defaultdict(list)
    for number, (example, hit) in enumerate(hits):
        for place, cost in _places(example, hit.slot, vocabulary):
            costs[place] = min(cost, costs.get(place, cost))
            if number not in sources[place]:
                sources[place].append(number)
    groups = defaultdict(list)
    for place, source in sources.items():
        groups[tuple(source)].append(place)

    def promise(numbers: tuple[int, ...]) -> float:
        best = {id(hits[number][0]): hits[number][1].score for number in reversed(numbers)}
        return sum(best.values()) - len(numbers) * (SEVERAL + min(costs[place] for place in groups[numbers]))

    proposals: dict[Locator, float] = {}
    ranked_groups = sorted(groups, key=promise, reverse=True)
    positions = {number: example.sheet.position(hit.slot) for number, (example, hit) in enumerate(hits)}
    for numbers in _few_of_each(ranked_groups, lambda numbers: positions[numbers[0]], 3)[:GROUPS]:
        found = [hits[number] for number in numbers]
        places = sorted(groups[numbers], key=lambda place: (costs[place], place.css))
        places = _few_of_each(places, lambda place: (place.css.rsplit(" ", 1)[-1], place.label), 8)[:48]
        for cut in _cuts([hit for _, hit in found], many):
            ranked = [
                (costs[place] + cut.cost + cost, locator)
                for place in places
                for locator, cost in _picks(Locator(**place._asdict(), **cut._asdict()), found, many)
            ]
            ranked.sort(key=lambda pick: pick[0])
            # Locators that end alike tend to fail on the same pages.
            varied = _few_of_each(ranked, lambda pick: (pick[1].css.rsplit(" ", 1)[-1], pick[1].label, pick[1].nth), 2)
            proposals |= {locator: cost for cost, locator in varied[:LOCATORS_A_GROUP]}
    return proposals


def _few_of_each(ranked: Iterable[T], kind: Callable[[T], Hashable], most: int) -> list[T]:
    seen: Counter[Hashable] = Counter()
    kept = []
    for one in ranked:
        seen[its_kind := kind(one)] += 1
        if seen[its_kind] <= most:
            kept.append(one)
    return kept


def _own_hits(example: Example, name: str) -> list[Hit]:
    """The hits in the example's own row or, if it has none, outside all rows; few of them in attributes."""
    hits = example.hits[name]
    rows = [example.records.row_of(hit.slot.item.node) for hit in hits]
    wanted = example.row if example.row in rows else None
    own = [hit for hit, row in zip(hits, rows, strict=True) if row == wanted]
    own.sort(key=lambda hit: _read_cost(hit.slot) + _naming_cost(hit.slot) - hit.score)
    varied = _few_of_each(own, lambda hit: example.sheet.position(hit.slot), 3)
    return _few_of_each(varied, lambda hit: hit.slot.read[0] == "@", HITS_AN_EXAMPLE // 2 + 1)[:HITS_AN_EXAMPLE]


def _naming_cost(slot: Slot) -> float:
    return min(selectors.own_steps(slot.element).values())


def _read_cost(slot: Slot) -> float:
    return READ_COSTS.get(slot.read.partition(":")[0], OTHER_ATTRIBUTE) + DOCUMENT_TITLE * (slot.element.tag == "title")


def _places(example: Example, slot: Slot, vocabulary: Vocabulary) -> Iterator[tuple[_Place, float]]:
    records = example.records
    row = records.row_of(slot.item.node)
    label = vocabulary.label(example.sheet, slot)
    if label is not None and any(key_of(label) == key_of(v) for vs in example.seed.values.values() for v in vs):
        label = None  # another field's value, which the examples happen to share
    label_cost = LABELLED if looks_like_label(slot.item.node) else UNMARKED_LABEL
    for outwards, element in enumerate(_same_text(example, slot)):
        extra = _read_cost(slot) + OUTSIDE_ROWS * (row is None) + WRAPPER * bool(outwards)
        levels = None
        if records.starts and row is not None:
            levels = sum(1 for _ in takewhile(lambda node: records.row_of(node) == row, lineage(element))) - 1
            if levels < 0 and slot.read != "own":
                continue
        for css, cost in selectors.selectors(element, None if levels == -1 else levels).items():
            yield _Place(css, slot.read, None, row is None), cost + extra
            if label is not None:
                yield _Place(css, slot.read, label, row is None), LABEL_RELIEF * cost + label_cost + extra


def _same_text(example: Example, slot: Slot) -> Iterator[LexborNode]:
    """The slot's element and those that only wrap it. On another page, one of them may be missing."""
    yield slot.element
    for outer in islice(lineage(slot.element), 1, 3) if slot.read == "text" else ():
        if [item.text for item in example.sheet.reader.items(outer, "text")] != [slot.item.text]:
            break
        yield outer


def _cuts(hits: Sequence[Hit], many: bool) -> list[Cut]:
    support = Counter(
        cut for hit in hits if hit.span for cut in dict.fromkeys(cuts(hit.slot.item.text, hit.span, many))
    )
    frequent = [cut for cut, n in support.items() if n >= CUT_SHARE * len(hits) or not (cut.after or cut.before)]
    # A word is the template's only if a second value stands beside it too.
    frequent = [cut for cut in frequent if support[cut] >= min(2, len(hits)) or not cut.is_worded or cut.is_labelled]
    # Where a label ends in the colon, a cut at the bare colon would take any row's value.
    labelled = max((support[cut] for cut in frequent if cut.is_labelled), default=0)
    frequent = [cut for cut in frequent if cut.is_labelled or not cut.after or support[cut] > labelled]
    return [Cut(), *sorted(frequent, key=lambda cut: (-support[cut], cut.cost))[:CUTS_A_POSITION]]


def _picks(locator: Locator, found: Sequence[tuple[Example, Hit]], many: bool) -> Iterator[tuple[Locator, float]]:
    """The locator with each way of picking among its matches that leads to the hits."""
    picks: Counter[int] = Counter()
    tried = found[:4]
    surplus = 0
    for example, hit in tried:
        nodes = example.records.nodes(locator, example.row)
        if len(nodes) > MOST_MATCHES * (1 if locator.label is None else 10):
            return
        items = list(example.sheet.reader.matches(nodes, locator))
        wanted = {node.mem_id for node in (hit.slot.item.node, *islice(lineage(hit.slot.item.node), 3))}
        at = next((at for at, item in enumerate(items) if item.node.mem_id == hit.slot.item.node.mem_id), None)
        at = next((at for at, item in enumerate(items) if item.node.mem_id in wanted), None) if at is None else at
        if at is not None:
            same = [n for n, item in enumerate(items) if item.text == items[at].text]
            picks.update({same[0] + 1} | ({-1} if same[-1] == len(items) - 1 and same[0] else set()))
            surplus += len(same) < len(items)
    if many and picks:
        yield locator.model_copy(update={"nth": 0}), SEVERAL * (1 not in picks) * 4
    for nth, served in picks.most_common(1 if many else 2):
        cost = SEVERAL * (surplus / len(tried) + many) + COUNTED * (nth != 1) + SEVERAL * (len(tried) - served)
        yield locator if nth == 1 else locator.model_copy(update={"nth": nth}), cost
