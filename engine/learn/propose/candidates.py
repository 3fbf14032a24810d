"""Propose rules for a field, generously: a selector, something to hold on to, which match, and a cut."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

from untemplate.engine.learn.features.likeness import FilledSlot
from untemplate.engine.learn.propose.cuts import FOUND_BY_LOOK, LIST_SEPARATORS, Cut, cuts, evident_cuts
from untemplate.engine.learn.propose.scopes import SampledRow, headings_over
from untemplate.engine.learn.seeds.knowledge import KnownField
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.studied import Hit
from untemplate.engine.page.text import has_word
from untemplate.engine.page.view import Item, is_absolute
from untemplate.engine.template.markup import Naming
from untemplate.engine.template.outline import Element, Piece, within
from untemplate.engine.template.selectors import Selector, as_css, as_path, frailty
from untemplate.engine.template.slots import Slot, Slots, inline_label, is_written_as_label
from untemplate.engine.wrapper import reader
from untemplate.engine.wrapper.cutting import between, cut
from untemplate.schemas.wrapper import Heading, Locator, Mark

# Bounds on the work for one field. None of them judges a candidate.
SLOTS_TRIED, CUTS_TRIED, SELECTORS_TRIED, PAGES_COMPARED, WORDINGS_KEPT = 4, 3, 6, 3, 6
# Counting further than this along a record's matches is guesswork, and a longer list is no one field's.
FURTHEST_MATCH, LONGEST_LIST = 8, 300


class Origin(NamedTuple):
    """A piece that may hold the field's value in one row."""

    row: SampledRow
    piece: Piece
    cuts: Sequence[Cut]
    wanted: Sequence[Element] = ()  # where the field's other values are, if they are known


@dataclass(eq=False)
class Output:
    """What a rule gives on each row of the sample. Several rules may give the same."""

    items: list[list[Item]]
    read: str
    candidates: list["Candidate"]


@dataclass(eq=False)
class Candidate:
    locator: Locator
    selector: Selector
    output: Output
    score: float = 0.0


def matched_origins(examples: Sequence[SampledRow], known: KnownField, slots: Slots) -> list[Origin]:
    """The slots in which the examples' values stand most often."""
    support: dict[Slot, float] = defaultdict(float)
    found: dict[Slot, list[tuple[SampledRow, list[Hit]]]] = defaultdict(list)
    for row in examples:
        by_slot: dict[Slot, list[Hit]] = defaultdict(list)
        for hit in row.hits(known.name) or _hits_above(row, known):
            by_slot[slots.slot(row.page.outline, hit.piece)].append(hit)
        for slot, hits in by_slot.items():
            scores = [hit.score**2 for hit in hits[: len(row.pair.seed.values.get(known.name, "1")) if row.pair else 1]]
            support[slot] += sum(scores) * (1 + 0.05 * hits[0].piece.is_seen)
            found[slot].append((row, hits))
    origins = []
    for slot in sorted(support, key=lambda slot: -support[slot])[: SLOTS_TRIED + 2 * (len(examples) > 3)]:
        cells = sorted(found[slot], key=lambda cell: (-cell[1][0].score, -len(cell[1])))
        ways = _best_cuts(cells, known)
        for row, hits in dict(zip((0, len(cells) // 2), (cells[0], cells[len(cells) // 2]), strict=True)).values():
            close = [hit for hit in row.hits(known.name) if hit.score >= EXACT] if known.field.many else []
            first = min(hits, key=lambda hit: (-round(hit.score, 1), hit.piece.order))
            origins.append(Origin(row, first.piece, ways, [hit.piece.element for hit in close]))
    return origins


def _hits_above(row: SampledRow, known: KnownField) -> list[Hit]:
    """A row may take a value from its group's heading, a spanning cell, or the page."""
    hits = row.pair.hits.get(known.name, []) if row.pair and row.start and not known.is_core else []
    close = [hit for hit in hits if hit.score >= EXACT * EXACT and _stands_apart(row, hit.piece)]
    return sorted(close, key=lambda hit: (hit.piece.order > row.range[0], abs(row.range[0] - hit.piece.order)))[:4]


def _stands_apart(row: SampledRow, piece: Piece) -> bool:
    """Whether a piece is no other row's own value."""
    cell = row.page.view.cell(piece.node)
    return row.division.row_of(piece.node) is None or (cell is not None and len(cell.rows) > 1)


def _best_cuts(cells: Sequence[tuple[SampledRow, list[Hit]]], known: KnownField) -> list[Cut]:
    """No cut, and those that best give the examples' values from this slot."""
    field = known.field
    texts = [hits[0].piece.text for _, hits in cells]
    ways = [
        way
        for _, hits in cells[:4]
        for hit in hits[:1]
        if hit.span
        for way in cuts(hit.piece.text, hit.span, field.many)
    ]
    ways += (
        evident_cuts(texts, field)
        if cells[0][1][0].piece.is_one_text and any(hits[0].score < 1 for _, hits in cells)
        else ()
    )
    if field.type in FOUND_BY_LOOK:
        ways += [Cut(way.after, find=field.type) for way in ways[:3]]

    def given(way: Cut) -> float:
        total = 0.0
        for (row, _), text in islice(zip(cells, texts, strict=True), 10):
            parts = _pieces_of(text, way)
            total += known.similarity.both_ways(parts, row.pair.seed.values.get(known.name, ())) if row.pair else 0
        return -round(total, 2)

    def plainness(way: Cut) -> tuple[float, ...]:
        marks = [mark for mark in (way.after, way.before) if mark]
        return given(way), sum(mark.text.isspace() for mark in marks), sum(abs(mark.nth) for mark in marks) + len(marks)

    kinds: dict[object, Cut] = {}
    for way in sorted(dict.fromkeys(way for way in ways if way != Cut()), key=plainness):
        marks = (mark and (bool(has_word(mark.text)), mark.nth > 0, mark.kept) for mark in (way.after, way.before))
        kinds.setdefault((*marks, way.find, bool(way.split)), way)
    # A label within the text finds the value wherever optional lines have moved it.
    labels = {inline_label(text) for text in texts}
    labelled = [Cut(Mark(text=label)) for label in labels if label and len(labels) == 1 and not field.many]
    return list(dict.fromkeys([Cut(), *islice(kinds.values(), CUTS_TRIED), *labelled]))


def _pieces_of(text: str, way: Cut) -> list[str]:
    text = (
        cut(text, Locator(css="", find=way.find, after=way.after, before=way.before))
        if way.find
        else between(text, way.after, way.before)
    )
    parts = [text]
    for separator in way.split:
        parts = [piece.strip() for part in parts for piece in part.split(separator)]
    return [part for part in parts if part]


def likely_origins(shortlist: Iterable[FilledSlot], known: KnownField) -> list[Origin]:
    return [
        Origin(
            one.cells[0][0],
            one.first,
            list(islice(dict.fromkeys(evident_cuts(one.texts, known.field)), CUTS_TRIED * one.first.is_one_text + 1)),
        )
        for one in shortlist
    ]


class Proposer:
    """Candidates for one field on a sample of rows, each tried on all of them."""

    def __init__(self, rows: Sequence[SampledRow], known: KnownField, slots: Slots) -> None:
        self.rows, self.known, self.slots = rows, known, slots
        self.pages = list(dict.fromkeys(row.page for row in rows))
        self._tried: set[tuple[object, ...]] = set()
        self._outputs: dict[object, Output] = {}
        self._wordings: dict[tuple[object, ...], Candidate] = {}

    def outputs(self, origins: Iterable[Origin]) -> list[Output]:
        for origin in origins:
            for element, read in _readings(origin, self.known):
                for selectors in self._selectors(origin, element):
                    self._propose(origin, element, read, selectors)
        for output in self._outputs.values():
            output.candidates = []
        for candidate in sorted(self._wordings.values(), key=_frailty):
            if len(candidate.output.candidates) < WORDINGS_KEPT:
                candidate.output.candidates.append(candidate)
        return list(self._outputs.values())

    def _selectors(self, origin: Origin, element: Element) -> list[list[Selector]]:
        """Groups of selectors that find the same on the sample: of each, the least frail and the most exact."""
        selection, start = origin.row.page.selection, origin.row.start
        top = (
            start
            if start and start.holds(element)
            else start.parent
            if start and origin.row.holds(origin.piece)
            else None
        )
        pages = list(dict.fromkeys([origin.row.page, *self.pages[:: len(self.pages) // PAGES_COMPARED + 1]]))
        alike: dict[tuple[tuple[Element, ...], ...], list[Selector]] = defaultdict(list)
        for selector in selection.selectors(element, selection.own_steps(element), top):
            alike[tuple(tuple(page.selection.select(selector, element.scripts)) for page in pages)].append(selector)
        wanted = set(origin.wanted)

        def rank(found: tuple[tuple[Element, ...], ...]) -> tuple[float, int]:
            own = within(found[0], *origin.row.range) or found[0]
            holding = sum(1 for one in wanted if within(own, one.order, one.order) or one.parent in own)
            fit = holding / max(len(own), holding, 1) * holding if wanted else (len(own) > 1) == self.known.field.many
            return -round(fit * (sum(map(bool, found)) > len(found) / 2), 1), min(map(frailty, alike[found]))

        ranked = sorted((found for found in alike if element in found[0]), key=rank)
        # The widest are for labels and headings to narrow.
        widest = sorted(ranked, key=lambda found: (-sum(map(bool, found)), len(found[0]) == 1, rank(found)[1]))[:2]
        groups = []
        for found in dict.fromkeys([*ranked[: SELECTORS_TRIED - 2], *widest]):
            plain = sorted(alike[found], key=frailty)
            named = [one for one in plain if all(step.naming <= Naming.TAG for step in one)]
            groups.append(list(dict.fromkeys([plain[0], *sorted(named, key=lambda one: -min(len(one), 4))[:1]])))
        return groups

    def _propose(self, origin: Origin, element: Element, read: str, selectors: Sequence[Selector]) -> None:
        row, piece, scripts = origin.row, origin.piece, element.scripts
        for selector in selectors:
            for page in self.pages:
                page.selection.offer(selector, scripts)
        places = [{"css": scripts, "path": as_path(one)} if scripts else {"css": as_css(one)} for one in selectors]
        common = {"read": read, "visible": not scripts and read[0] != "@" and not element.hidden}
        common["digits"] = self.known.has_digits and self.known.field.type not in ("text", "url")
        # A list is either one text with separators, or several elements.
        is_several = len(within(row.page.selection.select(selectors[0], scripts), *row.range)) > FURTHEST_MATCH / 2
        ways = [way for way in origin.cuts if not (way.split and is_several and not row.pair)]
        for hold, way, base in product(self._holds(origin, element, selectors[0]), ways, _bases(origin, self.known)):
            if (asked := (selectors[0], read, *hold.items(), way, base, piece)) in self._tried:
                continue
            self._tried.add(asked)
            keys: dict[str, Any] = common | hold | way._asdict() | {"base": base}
            every = Locator(**keys, **places[0], nth=0)
            picks, is_alone = self._picks(row, piece, element, every)
            for nth in picks:
                if (asked := (selectors[0], read, *hold.items(), way, base, nth)) not in self._tried:
                    self._tried.add(asked)
                    locators = [Locator(**keys, **place, nth=nth) for place in places]
                    self._add(locators, selectors, (tuple(hold), way, base, min(nth, 2), is_alone))

    def _holds(self, origin: Origin, element: Element, selector: Selector) -> Iterator[dict[str, Any]]:
        """What tells the value from others that the selector finds."""
        row, piece = origin.row, origin.piece
        outline, is_counted = row.page.outline, any(step.naming == Naming.INDEX for step in selector)
        cell = row.page.view.cell(piece.node) if not element.scripts else None
        if cell and not is_counted and (cell.headers[0][0] != "#" or len(cell.rows) > 1):
            yield {"column": cell.headers[0]}
        if cell and cell.headers[0][0] != "#" and row.start and not row.pair and selector[-1].naming > Naming.CLASS:
            return  # with no seed to check it, counting cells is never better than their header
        if not row.holds(piece):
            yield {"shared": True}
            if not element.scripts and row.start and not row.start.scripts:
                yield {"above": True}
            return
        yield {}
        if element.scripts or is_counted or element.tag in ("meta", "title", "link"):
            return
        before = outline.before(element.node if piece.read != "own" else piece.node)
        found = within(row.page.selection.select(selector, None), *row.range)
        is_vague = len(found) > 1 or selector[-1].naming > Naming.CLASS
        if is_written_as_label(before) or (is_vague and self.slots.label(outline, before)):
            yield {"label": outline.label(element.node if piece.read != "own" else piece.node)}
        for heading in headings_over(element) if row.start is None and len(found) > 1 else ():
            is_lasting = self.slots.is_constant(heading.text) or (self.known.field.many and len(self.pages) == 1)
            if is_lasting and any(heading not in headings_over(other) for other in (found[0], found[-1])):
                yield {"under": Heading(css=heading.tag, text=heading.text)}

    def _picks(self, row: SampledRow, piece: Piece, element: Element, every: Locator) -> tuple[list[int], bool]:
        """Which of the matches to take, and whether there is but one."""
        nodes, many = row.division.nodes(every, row.number), self.known.field.many
        if len(nodes) > LONGEST_LIST and every.label is None:
            return [], False
        found = [item.node.mem_id for item in reader.matches(row.page.view, nodes, every)]
        at = next((found.index(node.mem_id) for node in (piece.node, element.node) if node.mem_id in found), None)
        if at is None:
            return [0] * (many and bool(found) and every.read == "line"), False
        picks = [at + 1] * (at < FURTHEST_MATCH) + [-1] * (at + 1 == len(found) > 1)
        return [0, *picks[: bool(every.split) and len(found) > 1]] if many else picks, len(found) == 1

    def _add(self, locators: Sequence[Locator], selectors: Sequence[Selector], wording: object) -> None:
        items = [row.read(locators[0]) for row in self.rows]
        if any(items):
            given = tuple(tuple((item.text, item.node.mem_id) for item in found) for found in items)
            output = self._outputs.setdefault((given, locators[0].read), Output(items, locators[0].read, []))
            for number, (locator, selector) in enumerate(zip(locators, selectors, strict=True)):
                rival = self._wordings.get((output, wording, number))
                if rival is None or frailty(selector) < frailty(rival.selector):
                    self._wordings[output, wording, number] = Candidate(locator, selector, output)


def _frailty(candidate: Candidate) -> int:
    is_counted = candidate.locator.nth not in (0, 1)
    return frailty(candidate.selector) + 4 * Naming.INDEX * is_counted


def _readings(origin: Origin, known: KnownField) -> Iterator[tuple[Element, str]]:
    """The piece's element, and those around it that may hold the whole value where it holds only a part."""
    element, read = origin.piece.element, origin.piece.read
    yield element, read
    if read == "own" and any(child.tag == "br" for child in element.children):
        yield element, "line"
    if read[0] != "@" and not element.scripts:
        wrappers = [
            above for above in islice(element.lineage(), 1, 4) if above.text == element.text and above.depth > 1
        ]
        inside = [above for above in wrappers if not origin.row.start or above.depth >= origin.row.start.depth]
        yield from ((above, "text") for above in inside[-1:] if read == "text")
        if known.field.many and (item := next((e for e in islice(element.lineage(), 4) if e.tag == "li"), None)):
            yield from [(item, "text")] * (item not in (element, *inside[-1:]) or read != "text")


def _bases(origin: Origin, known: KnownField) -> list[str | None]:
    """A relative link is made whole, unless the seeds are relative too."""
    if known.field.type != "url" or (origin.piece.read[0] != "@" and not origin.piece.element.scripts):
        return [None]
    wanted = origin.row.pair.seed.values.get(known.name, ()) if origin.row.pair else ()
    if is_absolute(origin.piece.text) or not wanted:
        return ["" if not known.values or any(map(is_absolute, known.values[:9])) else None]
    return ["/".join(wanted[0].split("/")[:3]) + "/" if is_absolute(wanted[0]) else None]


def with_more_separators(locator: Locator, known: KnownField, texts: Sequence[str]) -> Locator:
    """A list in one text may use separators that its examples did not."""
    unused = (
        one for one in LIST_SEPARATORS[:7] if one not in locator.split and not any(one in v for v in known.values)
    )
    more = [
        one for one in unused if any(one in text for text in texts) or (one == "、" and not "".join(texts).isascii())
    ]
    return locator.model_copy(update={"split": (*locator.split, *more)}) if more else locator
