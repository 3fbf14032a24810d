"""Scopes: the ways in which a template's pages might divide into records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from untemplate.engine.learn.propose.row_selectors import KnownRow, caption_over, header_over, row_selectors
from untemplate.engine.learn.seeds.alignment import Alignment, Match, Pair, own_block
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.seeds.studied import Hit, StudiedPage
from untemplate.engine.page.view import FoundText
from untemplate.engine.template.elements import HEADINGS, Element, Piece, within
from untemplate.engine.template.markup import StepNaming
from untemplate.engine.template.repeats import find_repeats
from untemplate.engine.template.selectors import Selector, as_css, as_path, frailty
from untemplate.engine.template.slots import Slots
from untemplate.engine.wrapper.page_rows import PageRows
from untemplate.schemas.wrapper import Heading, Locator, Rows

# Enough to see a rule fail on one page in twenty, and to see the variants of a list's rows.
MOST_EXAMPLES, OTHER_PAGES, OTHER_ROWS, LIST_PAGES = 20, 16, 32, 5
# Bounds on the work: the known rows whose selectors are tried, and the nested blocks tried as one row.
ROWS_TRIED, LEVELS_TRIED = 2, 3
# Of the ways to select rows like a known one, so many are scored. No list has more rows on a page.
DIVISIONS_TRIED, MOST_ROWS, ROWS_COMPARED = 5, 20_000, 40


@dataclass(eq=False)
class SampledRow:
    """One record of the sample. With a pair, it is an example."""

    page: StudiedPage
    page_rows: PageRows
    number: int
    pair: Pair | None = None

    @cached_property
    def start(self) -> Element | None:
        return self.page.outline.element_at(self.page_rows.starts[self.number]) if self.page_rows.rows else None

    @cached_property
    def range(self) -> tuple[int, int]:
        if self.start is None:
            return 0, len(self.page.outline.elements)
        return self.start.order, self.page.outline.element_at(self.page_rows.ends[self.number]).last

    @property
    def pieces(self) -> Sequence[Piece]:
        inside = within(self.page.outline.pieces, *self.range)
        if self.start and self.start.parent and self.page_rows.rows and self.page_rows.rows.siblings:
            bare = within(self.page.outline.pieces, self.start.parent.order, self.start.parent.order)
            return [*inside, *(piece for piece in bare if piece.read == "own" and self.holds(piece))]
        return inside

    def holds(self, piece: Piece) -> bool:
        if self.range[0] <= piece.order <= self.range[1]:
            return True
        return piece.read == "own" and self.page_rows.row_of(piece.node) == self.number

    def hits(self, name: str) -> list[Hit]:
        return [hit for hit in self.pair.hits.get(name, ()) if self.holds(hit.piece)] if self.pair else []

    def read(self, locator: Locator) -> list[FoundText]:
        return self.page_rows.values(locator, self.number)


@dataclass(eq=False)
class Scope:
    rows: Rows | None
    selector: Selector
    alignment: Alignment | None  # None when no seed points to it
    pages: Sequence[StudiedPage]
    known: Sequence[KnownRow] = ()
    pairs: Sequence[Pair] = ()
    same_as: "Scope | None" = None  # one that divides the sample just as this does
    divisions: dict[StudiedPage, PageRows] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.divisions = {page: PageRows(page.view, self.rows) for page in self.pages}

    def widened(self, pages: Sequence[StudiedPage]) -> "Scope":
        """The scope on all of these pages that have its rows. Scopes compete on fewer."""
        if self.rows is None:
            return self
        matched = [match.pair.page for match in self.alignment.matches] if self.alignment else []
        wide = Scope(self.rows, self.selector, self.alignment, list(dict.fromkeys([*matched, *pages]))[:OTHER_PAGES])
        filled = [page for page, division in wide.divisions.items() if division.count]
        return Scope(self.rows, self.selector, self.alignment, filled, self.known, self.pairs)

    @cached_property
    def all_rows(self) -> dict[StudiedPage, list[SampledRow]]:
        rows = {page: [SampledRow(page, each, n) for n in range(each.count)] for page, each in self.divisions.items()}
        matches = self.alignment.matches if self.alignment else []
        placed = {
            match.pair: self._row_of(match.pair.page, match.anchor) for match in matches if match.pair.page in rows
        }
        elsewhere = (found for found in self.pairs if found.page in rows and placed.get(found) is None)
        placed |= {found: self._best_row(found) for found in elsewhere}
        for found in sorted(placed, key=lambda found: found.seed.page is None):
            if (number := placed[found]) is not None:
                rows[found.page][number].pair = rows[found.page][number].pair or found
        return rows

    def _row_of(self, page: StudiedPage, piece: Piece) -> int | None:
        return self.divisions[page].row_of(piece.node)

    def _best_row(self, found: Pair) -> int | None:
        """A seed outside the alignment may stand in a variant of the row, if about all its values are there."""
        if self.rows is None:
            return 0 if found.seed.page is not None else None
        scores: dict[int | None, dict[str, float]] = defaultdict(dict)
        for name, hits in found.hits.items():
            for hit in hits:
                scores[self._row_of(found.page, hit.piece)].setdefault(name, hit.score)
        scores.pop(None, None)
        best = max(scores, key=lambda row: sum(scores[row].values()), default=None)
        needed = (len(found.seed.values) - (len(found.seed.values) > 3)) * EXACT * EXACT
        return best if best is not None and (found.seed.page or sum(scores[best].values()) >= needed) else None

    @cached_property
    def examples(self) -> list[SampledRow]:
        rank = {match.pair: at for at, match in enumerate(self.alignment.matches if self.alignment else ())}
        rows = [row for rows in self.all_rows.values() for row in rows if row.pair]
        rows.sort(key=lambda row: (row.pair and row.pair.seed.page is None, rank.get(row.pair, len(rank))))  # type: ignore[arg-type]
        reviewed = sum(1 for row in rows if row.pair and row.pair.seed.page)
        for surplus in rows[MOST_EXAMPLES + reviewed :]:
            surplus.pair = None
        return rows[: MOST_EXAMPLES + reviewed]

    @cached_property
    def others(self) -> list[SampledRow]:
        """Records that no seed describes, spread over the pages and along each list."""
        examples = set(self.examples)
        rows = [row for rows in self.all_rows.values() for row in rows if row not in examples]
        most = OTHER_PAGES if self.rows is None else OTHER_ROWS
        return rows if len(rows) <= most else [rows[at * (len(rows) - 1) // (most - 1)] for at in range(most)]


class Start(NamedTuple):
    element: Element
    last: Element | None  # its last sibling within the record, if the record runs on


def aligned_scopes(
    alignments: Sequence[Alignment],
    pairs: Sequence[Pair],
    pages: Sequence[StudiedPage],
    slots: Slots,
    of_children: bool,
) -> list[Scope]:
    scopes: list[Scope] = []
    seen: set[object] = set()
    for alignment in alignments:
        matched = list(dict.fromkeys(match.pair.page for match in alignment.matches))
        subjects = frozenset({match.pair.page: match.pair for match in reversed(alignment.matches)}.values())
        if not of_children and subjects not in seen:
            seen.add(subjects)
            own = [*matched, *(page for page in pages if page not in matched and _has_slots(page, alignment, slots))]
            scopes.append(Scope(None, (), alignment, own, pairs=pairs))
        known = [
            KnownRow(match.pair.page, start.element, start.last, [hit.piece for hit in match.hits.values()], level)
            for match in _varied(alignment.matches)
            for level, start in enumerate(_starts(match, slots, of_children))
        ]
        sample = [*matched[: LIST_PAGES - 2], *(page for page in pages if page not in matched)][:LIST_PAGES]
        scopes += _row_scopes(known, sample, alignment, pairs, seen)
    return _lasting(scopes, slots, of_children)


def evident_scopes(pages: Sequence[StudiedPage], slots: Slots, of_children: bool) -> list[Scope]:
    """With no seed on the pages: each page as one record, and the rows of their largest repeats."""
    scopes = [] if of_children else [Scope(None, (), None, pages)]
    seen: set[object] = set()
    for repeat in find_repeats([page.outline for page in pages[:3]], slots):
        page = next(page for page in pages if page.outline is repeat.outline)
        start, last = repeat.rows[len(repeat.rows) // 2]
        pieces = [p for p in within(page.outline.pieces, start.order, (last or start).last) if p.read == "text"]
        scopes += _row_scopes([KnownRow(page, start, last, pieces[:3], 0)], pages[:LIST_PAGES], None, (), seen)
    return _lasting(scopes, slots, of_children)


def _lasting(scopes: Sequence[Scope], slots: Slots, of_children: bool) -> list[Scope]:
    """A list page's heading may be its own, such as "Results for tea". Rows that need it are lost on the next page."""
    headings = (scope.rows.under if scope.rows else None for scope in scopes)
    return [s for s, h in zip(scopes, headings, strict=True) if not h or of_children or slots.is_constant(h.text)]


def _varied(matches: Sequence[Match]) -> list[Match]:
    spread = (matches[at * len(matches) // (2 * ROWS_TRIED)] for at in range(2 * ROWS_TRIED))
    return list(dict.fromkeys(spread))[:ROWS_TRIED]


def _has_slots(page: StudiedPage, alignment: Alignment, slots: Slots) -> bool:
    """Whether a page has most of the places in which the seeds stand, or some of them and the same cluster."""
    places = {slot[0] for slot in slots.of(page.outline)}
    share = sum(slot[0] in places for _, slot in alignment.items) / len(alignment.items)
    related = any(match.pair.page.outline.cluster == page.outline.cluster for match in alignment.matches)
    if len(slots.outlines) <= 3:
        return share > 1 / 4 or related
    return share > 1 / 2 and (related or len(alignment.items) > 1)


def _starts(match: Match, slots: Slots, of_children: bool) -> Iterator[Start]:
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
    blocks = [block for block in dict.fromkeys([home, around, *wrappers]) if block.depth > 1 - bool(block.scripts)]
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


def _row_scopes(
    known: Sequence[KnownRow],
    pages: Sequence[StudiedPage],
    alignment: Alignment | None,
    pairs: Sequence[Pair],
    seen: set[object],
) -> Iterator[Scope]:
    """Of the selectors that find the same rows on the sample, the least frail and the most exact are kept."""
    alike: dict[tuple[bool, tuple[tuple[Element, ...], ...]], list[tuple[Selector, KnownRow]]] = defaultdict(list)
    fits: dict[tuple[int, bool], dict[tuple[bool, tuple[tuple[Element, ...], ...]], float]] = defaultdict(dict)
    tried = set()
    for row in known:
        for selector in row_selectors(row):
            own = row.page.selection.select(selector, row.start.scripts)
            if (
                (selector, row.last is None) in tried
                or len(own) > MOST_ROWS
                or not within(own, row.start.order, row.start.order)
            ):
                continue
            if row.last is None or not within(own, row.start.order + 1, row.last.order):
                tried.add((selector, row.last is None))
                division = (
                    row.last is None,
                    tuple([page.selection.select(selector, row.start.scripts) for page in pages]),
                )
                alike[division].append((selector, row))
                if len(alike[division]) == 1:
                    fits[row.level, row.last is None][division] = _fit(row, division[1])
    best = (sorted(fit, key=fit.__getitem__, reverse=True)[:DIVISIONS_TRIED] for fit in fits.values())
    for division in chain.from_iterable(best):
        choices = alike[division]
        if division in seen:
            continue
        seen.add(division)
        choices.sort(key=lambda choice: frailty(choice[0]))
        named = min(choices, key=lambda choice: (-len(choice[0][:2]), frailty(choice[0])))
        first: dict[Heading | None, Scope] = {}
        for selector, row in {id(choice): choice for choice in (choices[0], named)}.values():
            for page in pages:
                page.selection.offer(selector, row.start.scripts)
            kin = [other for other in known if (other.level, other.last is None) == (row.level, row.last is None)]
            for heading in [None, *_headings(row, selector, pages)]:
                scope = Scope(_rows(selector, row, heading), selector, alignment, pages, kin, pairs, first.get(heading))
                first.setdefault(heading, scope)
                yield scope


def _fit(row: KnownRow, found: Sequence[Sequence[Element]]) -> float:
    """Roughly, how many of the elements are like the known row, less a share of those that are not."""
    own = row.start

    def is_alike(other: Element) -> bool:
        return (
            other.steps[1:] == own.steps[1:]
            and (len(other.children) > 1) >= (len(own.children) > 1)
            and other.length > 0
        )

    others = [other for elements in found for other in elements[:100]]
    unlike = [other for other in others if not is_alike(other)]
    return len(others) - len(unlike) + sum(0.2 if other.name == own.name != "" else -0.5 for other in unlike)


def _headings(row: KnownRow, selector: Selector, pages: Sequence[StudiedPage]) -> list[Heading]:
    """The headings, captions and column headers that would part the known row's list from others of its make."""
    if row.start.scripts:
        return []
    ends = [
        start for page in pages for rows in [page.selection.select(selector, None)] for start in (*rows[:1], *rows[-1:])
    ]
    ends += row.page.selection.select(selector, None)[:ROWS_COMPARED]
    found = [
        Heading(css=heading.tag, text=heading.text)
        for heading in headings_over(row.start)
        if any(heading.text not in (other.text for other in headings_over(end)) for end in ends)
    ]
    for find in (caption_over, header_over):
        own = find(row.start)
        if own and own.tag not in HEADINGS and any((other := find(end)) and other.text != own.text for end in ends):
            step = row.page.namer.best_step(own)
            if find is header_over:
                found.append(Heading(css="tr:has(> th + th)", text=own.text))
            elif step.naming <= StepNaming.CLASS:
                found.append(Heading(css=step.css, text=own.text))
    return found


def headings_over(element: Element) -> list[Element]:
    """The last heading before an element, and the last one of a higher rank before that."""
    found: list[Element] = []
    heading = element.heading
    while heading is not None and len(found) < 2:
        if heading.text and not heading.holds(element) and (not found or heading.tag < found[-1].tag):
            found.append(heading)
        heading = heading.heading
    return [heading for heading in found if heading.tag != "h1" and len(heading.text) <= 60]


def _rows(selector: Selector, row: KnownRow, heading: Heading | None) -> Rows:
    start = row.start
    if start.scripts:
        return Rows(css=start.scripts, path=as_path(selector))
    # A group ends at the next heading of its own rank or a higher one.
    ranks = sorted(tag for tag in HEADINGS if tag <= (start.tag if start.tag in HEADINGS else "h3"))
    inner = {element.tag for element in row.page.outline.elements[start.order + 1 : (row.last or start).last + 1]}
    until = ", ".join(tag for tag in ranks if tag not in inner) if row.last else ""
    return Rows(
        css=as_css(selector),
        siblings=row.last is not None,
        until=until or None,
        under=heading,
        visible=not start.hidden,
    )
