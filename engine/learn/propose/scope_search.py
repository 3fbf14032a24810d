"""Proposing scopes: from where the seeds stand, or else from what repeats on the pages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from untemplate.engine.learn.propose.row_headings import parting_headings
from untemplate.engine.learn.propose.row_selectors import KnownRow, row_selectors
from untemplate.engine.learn.propose.row_starts import row_starts
from untemplate.engine.learn.propose.scopes import LIST_PAGES, Scope
from untemplate.engine.learn.seeds.alignment import Alignment, Match, Pair
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.elements import HEADINGS, Element, within
from untemplate.engine.template.repeats import find_repeats
from untemplate.engine.template.selectors import Selector, as_css, as_path, frailty
from untemplate.engine.template.slots import Slots
from untemplate.schemas.wrapper import Heading, Rows

# A bound on the work: the known rows whose selectors are tried.
ROWS_TRIED = 2
# Of the ways to select rows like a known one, so many are scored. No list has more rows on a page.
DIVISIONS_TRIED, MOST_ROWS = 5, 20_000
# The rows of a page that show how well a selector fits.
ROWS_FITTED = 100
# Of the pages on which scopes compete, so many hold seeds. The rest show whether the rows are on other pages too.
MATCHED_LISTS = 3
# With no seed, repeats are sought on so many pages, and a row is known by so many of its texts.
PAGES_FOR_REPEATS, TEXTS_OF_A_ROW = 3, 3
# In a sample this small, clusters say little and any page is likely to be of the template.
FEW_PAGES = 3
# Beside 1 for a block that is like the known row: one that only has its name, and one that is nothing like it.
NAMED_ALIKE, UNLIKE = 0.2, -0.5
# A group that starts with no heading of its own ends at one of this rank or a higher one.
GROUP_HEADING = "h3"


class Division(NamedTuple):
    """How a selector divides the sample."""

    runs_on: bool  # whether a row takes in the siblings after its start
    starts: tuple[tuple[Element, ...], ...]  # on each page


class RowSelector(NamedTuple):
    selector: Selector
    row: KnownRow  # that it was made from


def aligned_pages(
    alignments: Sequence[Alignment], pairs: Sequence[Pair], pages: Sequence[StudiedPage], slots: Slots
) -> list[Scope]:
    """Each page as one record: a scope for each way to say which seed a page is about."""
    scopes: dict[frozenset[Pair], Scope] = {}
    for alignment in alignments:
        subjects = frozenset({match.pair.page: match.pair for match in reversed(alignment.matches)}.values())
        if subjects not in scopes:
            matched = alignment.pages
            others = [page for page in pages if page not in matched and _has_slots(page, alignment, slots)]
            scopes[subjects] = Scope(None, (), alignment, [*matched, *others], pairs=pairs)
    return list(scopes.values())


def aligned_rows(
    alignments: Sequence[Alignment],
    pairs: Sequence[Pair],
    pages: Sequence[StudiedPage],
    slots: Slots,
    of_children: bool,
) -> list[Scope]:
    """The rows that are like those in which the seeds stand."""
    scopes: list[Scope] = []
    seen: set[Division] = set()
    for alignment in alignments:
        known = [
            KnownRow(match.pair.page, start.element, start.last, [hit.piece for hit in match.hits.values()], level)
            for match in _varied(alignment.matches)
            for level, start in enumerate(row_starts(match, slots, of_children))
        ]
        matched = alignment.pages
        sample = [*matched[:MATCHED_LISTS], *(page for page in pages if page not in matched)][:LIST_PAGES]
        scopes += _row_scopes(known, sample, alignment, pairs, seen)
    return _lasting(scopes, slots, of_children)


def evident_scopes(pages: Sequence[StudiedPage], slots: Slots, of_children: bool) -> list[Scope]:
    """With no seed on the pages: each page as one record, and the rows of their largest repeats."""
    scopes = [] if of_children else [Scope(None, (), None, pages)]
    seen: set[Division] = set()
    for repeat in find_repeats([page.outline for page in pages[:PAGES_FOR_REPEATS]], slots):
        page = next(page for page in pages if page.outline is repeat.outline)
        start, last = repeat.rows[len(repeat.rows) // 2]
        pieces = [p for p in within(page.outline.pieces, start.order, (last or start).last) if p.read == "text"]
        known = KnownRow(page, start, last, pieces[:TEXTS_OF_A_ROW], level=0)
        scopes += _row_scopes([known], pages[:LIST_PAGES], None, (), seen)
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
    if len(slots.outlines) <= FEW_PAGES:
        return share > 1 / 4 or related
    return share > 1 / 2 and (related or len(alignment.items) > 1)


def _row_scopes(
    known: Sequence[KnownRow],
    pages: Sequence[StudiedPage],
    alignment: Alignment | None,
    pairs: Sequence[Pair],
    seen: set[Division],
) -> Iterator[Scope]:
    """Of the selectors that find the same rows on the sample, the least frail are kept: alone, and in a context."""
    alike = _divisions(known, pages)
    for division in _best_fitting(alike):
        if division in seen:
            continue
        seen.add(division)
        plainest = min(alike[division], key=lambda way: frailty(way.selector))
        in_context = min(alike[division], key=lambda way: (len(way.selector) == 1, frailty(way.selector)))
        first: dict[Heading | None, Scope] = {}
        for selector, row in [plainest] if in_context is plainest else [plainest, in_context]:
            for page in pages:
                page.selection.offer(selector, row.start.scripts)
            kin = [other for other in known if other.kind == row.kind]
            for heading in [None, *parting_headings(row, selector, pages)]:
                scope = Scope(_rows(selector, row, heading), selector, alignment, pages, kin, pairs, first.get(heading))
                first.setdefault(heading, scope)
                yield scope


def _divisions(known: Sequence[KnownRow], pages: Sequence[StudiedPage]) -> dict[Division, list[RowSelector]]:
    """The selectors of the known rows, grouped by how they divide the pages."""
    alike: dict[Division, list[RowSelector]] = defaultdict(list)
    tried: set[tuple[Selector, bool]] = set()
    for row in known:
        runs_on = row.last is not None
        for selector in row_selectors(row):
            if (selector, runs_on) not in tried and _starts_the_row(selector, row):
                tried.add((selector, runs_on))
                starts = tuple([page.selection.select(selector, row.start.scripts) for page in pages])
                alike[Division(runs_on, starts)].append(RowSelector(selector, row))
    return alike


def _starts_the_row(selector: Selector, row: KnownRow) -> bool:
    """Whether it finds the row's start, and none of the siblings that the row runs on through."""
    found, start = row.page.selection.select(selector, row.start.scripts), row.start.order
    if len(found) > MOST_ROWS or not within(found, start, start):
        return False
    return row.last is None or not within(found, start + 1, row.last.order)


def _best_fitting(alike: Mapping[Division, Sequence[RowSelector]]) -> Iterator[Division]:
    """The best few for each kind of known row."""
    fits: dict[tuple[int, bool], dict[Division, float]] = defaultdict(dict)
    for division, ways in alike.items():
        fits[ways[0].row.kind][division] = _fit(ways[0].row, division.starts)
    for fit in fits.values():
        yield from sorted(fit, key=fit.__getitem__, reverse=True)[:DIVISIONS_TRIED]


def _fit(row: KnownRow, found: Sequence[Sequence[Element]]) -> float:
    """Roughly, how many of the elements are like the known row, less a share of those that are not."""
    own = row.start

    def is_alike(other: Element) -> bool:
        return (
            other.steps[1:] == own.steps[1:]
            and (len(other.children) > 1) >= (len(own.children) > 1)
            and other.length > 0
        )

    others = [other for elements in found for other in elements[:ROWS_FITTED]]
    unlike = [other for other in others if not is_alike(other)]
    return len(others) - len(unlike) + sum(NAMED_ALIKE if other.name == own.name != "" else UNLIKE for other in unlike)


def _rows(selector: Selector, row: KnownRow, heading: Heading | None) -> Rows:
    start = row.start
    if start.scripts:
        return Rows(css=start.scripts, path=as_path(selector))
    # A group ends at the next heading of its own rank or a higher one.
    ranks = sorted(tag for tag in HEADINGS if tag <= (start.tag if start.tag in HEADINGS else GROUP_HEADING))
    inner = {element.tag for element in row.page.outline.elements[start.order + 1 : (row.last or start).last + 1]}
    until = ", ".join(tag for tag in ranks if tag not in inner) if row.last else ""
    return Rows(
        css=as_css(selector),
        siblings=row.last is not None,
        until=until or None,
        under=heading,
        visible=not start.hidden,
    )
