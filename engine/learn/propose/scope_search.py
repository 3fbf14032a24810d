"""Proposing scopes: from where the seeds stand, or else from what repeats on the pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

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
            for level, start in enumerate(row_starts(match, slots, of_children))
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
            for heading in [None, *parting_headings(row, selector, pages)]:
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

    others = [other for elements in found for other in elements[:ROWS_FITTED]]
    unlike = [other for other in others if not is_alike(other)]
    return len(others) - len(unlike) + sum(0.2 if other.name == own.name != "" else -0.5 for other in unlike)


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
