"""Describe a scope: whether its rows are the site's records, one each."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from untemplate.engine.learn.features.likeness import Likeness
from untemplate.engine.learn.features.row_contents import ALIKE, RowReader, overlap
from untemplate.engine.learn.model.trees import Features, mean
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.seeds.alignment import Alignment
from untemplate.engine.learn.seeds.knowledge import Knowledge
from untemplate.engine.learn.seeds.similarity import EXACT, letters
from untemplate.engine.learn.studied import StudiedPage
from untemplate.engine.template.markup import Naming
from untemplate.engine.template.outline import HEADINGS, Outline, Piece, within
from untemplate.engine.template.roles import Role, roles
from untemplate.engine.template.selectors import frailty
from untemplate.engine.template.slots import Slots, is_written_as_label

ROWS_A_PAGE, ROWS_EXAMINED = 16, 32
COMPARED = (
    "rows: alike count",
    "rows: text share",
    "seeds: evidence",
    "seeds: in their rows",
    "rows: one name",
    "rows: alike",
    "rows: complete count",
    "rows: a page",
    "rows: aside",
    "rows: name alone",
    "rows: unlike",
)


class ScopeDescriber:
    def __init__(
        self,
        knowledge: Knowledge,
        slots: Slots,
        explained: Sequence[StudiedPage],
        likeness: Likeness | None,
    ) -> None:
        """`explained` are pages that an earlier template reads."""
        self.knowledge, self.slots, self.explained, self.likeness = knowledge, slots, explained, likeness
        self._reader = RowReader(slots)
        self._paged: dict[tuple[StudiedPage, ...], Features] = {}
        self._aligned: dict[Alignment, Features] = {}

    @cached_property
    def _explained_places(self) -> set[object]:
        return {piece.place for page in self.explained for piece in page.outline.pieces}

    def describe(self, scopes: Sequence[Scope]) -> list[Features]:
        shared = {scope: self._scope(scope) for scope in scopes if scope.same_as is None}
        for name in COMPARED:
            best = max(
                (one[name] for one in shared.values() if not math.isnan(one.get(name, math.nan))), default=math.nan
            )
            for one in shared.values():
                one[f"{name}, against the best"] = one.get(name, math.nan) - best
        counted = {scope: one["rows: complete count"] for scope, one in shared.items() if "rows: complete count" in one}
        for scope, count in counted.items():
            most = max(other for rival, other in counted.items() if rival.alignment is scope.alignment)
            shared[scope]["rows: records left out"] = math.sqrt(1 - math.exp(count - most))
        lists = [
            one
            for scope, one in shared.items()
            if scope.rows and one.get("rows: alike", 0) > ALIKE and not one["rows: in JSON"]
        ]
        largest = max(lists, key=lambda one: one["rows: text share"] * (1 - one["rows: aside"]), default={})
        context = {
            f"largest list: {name[6:]}": largest.get(name, math.nan)
            for name in (
                "rows: text share",
                "rows: a page",
                "rows: aside",
                "rows: values",
                "rows: labelled apart",
                "rows: linked",
            )
        }
        context |= {
            "page: best evidence in a heading": max(
                (one.get("seeds: evidence", 0) * one.get("seeds: in the heading", 0) for one in shared.values()),
                default=0,
            ),
            "page: of children": self.knowledge.parent is not None,
            "page: fields": min(len(self.knowledge.fields), 6),
            "page: after another template": bool(self.explained),
        }
        return [context | shared[scope.same_as or scope] | dict(_wording(scope)) for scope in scopes]

    def _scope(self, scope: Scope) -> Features:
        pages = tuple(page for page, division in scope.divisions.items() if division.count)[:6]
        if pages not in self._paged:
            self._paged[pages] = dict(self._pages([page.outline for page in pages]))
        found = self._paged[pages] | {"page: is one record": scope.rows is None}
        if scope.alignment:
            if scope.alignment not in self._aligned:
                self._aligned[scope.alignment] = dict(self._alignment(scope.alignment))
            found |= self._aligned[scope.alignment]
        if scope.rows:
            found |= {"rows: in JSON": scope.rows.path is not None, "rows: text share": 0.0, "rows: aside": 0.0}
            rows = [row for rows in scope.all_rows.values() for row in _spread(rows)][:ROWS_EXAMINED]
            found |= dict(self._rows(scope, rows)) if rows else {}
            found |= dict(self._seeds_in_rows(scope, scope.alignment, rows)) if scope.alignment and rows else {}
        return found

    def _pages(self, outlines: Sequence[Outline]) -> Iterator[tuple[str, float]]:
        headings = [outline.main_heading for outline in outlines]
        yield "page: pages", min(len(outlines), 6)
        yield "page: heading varies", 1 - mean(self.slots.constancy(h.text) for h in headings if h)
        yield (
            "page: heading is the title",
            mean(bool(h and letters(h.text) in letters(o.title)) for h, o in zip(headings, outlines, strict=True)),
        )
        yield "page: heading length", mean(math.log1p(len(h.text)) for h in headings if h)
        yield (
            "page: described in JSON",
            mean(
                math.log1p(
                    sum(len(e.children) for e in o.elements[o.markup :][:400] if e.depth == 1 and e.attributes.get("t"))
                )
                for o in outlines[:2]
            ),
        )
        for outline in outlines[:1]:
            lone = [(slot, pieces[0]) for slot, pieces in self.slots.of(outline).items() if len(pieces) == 1]
            own = [
                (slot, p)
                for slot, p in lone
                if p.is_seen and not p.element.roles & Role.FRAME and not self.slots.is_constant(p.text)
            ]
            yield "page: lone values", math.log1p(len(own))
            yield "page: labelled values", math.log1p(sum(slot[1] is not None for slot, _ in own))

    def _alignment(self, alignment: Alignment) -> Iterator[tuple[str, float]]:
        matches, seeds = alignment.matches, self.knowledge.seeds
        best = matches[:12]
        anchors = [match.hits[alignment.items[0]] for match in best]
        pages, distinct = Counter(match.pair.page for match in matches), {id(match.pair.seed) for match in matches}
        yield "seeds: evidence", math.log1p(alignment.evidence)
        yield "seeds: known", math.log1p(len(seeds))
        yield "seeds: found", math.log1p(len(distinct))
        yield "seeds: share found", len(distinct) / max(1, len(seeds), len(distinct))
        yield "seeds: a page", len(matches) / len(pages)
        yield "seeds: pages for each", len(matches) / len(distinct)
        yield "seeds: name is core", alignment.items[0][0] in self.knowledge.core
        yield "seeds: name similarity", mean(hit.score for hit in anchors)
        yield "seeds: name is the same", mean(hit.score >= EXACT for hit in anchors)
        yield "seeds: name is cut", mean(hit.span is not None for hit in anchors)
        yield "seeds: fields supported", mean(len(m.hits) / max(1, len(m.pair.seed.values), len(m.hits)) for m in best)
        yield (
            "seeds: fields the same",
            mean(
                sum(h.score >= EXACT * EXACT for h in m.hits.values()) / max(1, len(m.pair.seed.values), len(m.hits))
                for m in best
            ),
        )
        yield "seeds: weight of a match", mean(match.weight() for match in best)
        yield (
            "seeds: reviewed",
            mean(match.pair.seed.page is not None for match in best) if self.knowledge.parent is None else 0,
        )
        twins = [self.slots.twins(match.pair.page.outline, match.anchor) for match in best]
        yield "seeds: twins of the name", mean(math.log(len(some)) for some in twins)
        yield (
            "seeds: first of its twins",
            mean(some[0] is match.anchor for some, match in zip(twins, best, strict=True)),
        )
        yield "seeds: name on other pages", mean(self.slots.constancy(match.anchor.text) for match in best)
        yield "seeds: name is seen", mean(match.anchor.is_seen for match in best)
        yield (
            "seeds: name aside",
            mean(bool(match.anchor.element.roles & (Role.FRAME | Role.OTHERS | Role.REMARKS)) for match in best),
        )
        yield "seeds: place on explained pages", mean(match.anchor.place in self._explained_places for match in best)
        headed = []
        for match in best:
            outline = match.pair.page.outline
            hits = match.pair.hits[alignment.items[0][0]]
            heading = outline.main_heading
            in_heading = (
                h.score
                for h in hits
                if h.piece.element.tag == "title"
                or (
                    heading
                    and heading.holds(h.piece.element)
                    and heading.tag in ("h1", "h2")
                    and len(self.slots.twins(outline, h.piece)) == 1
                )
            )
            headed.append(max(in_heading, default=0.0))
        yield "seeds: in the heading", mean(headed)

    def _rows(self, scope: Scope, rows: Sequence[SampledRow]) -> Iterator[tuple[str, float]]:
        starts = {known.start for known in scope.known}
        typical = [row for every in scope.all_rows.values() for row in every if row.start in starts or row.pair][
            :4
        ] or rows[:1]
        contents, usual = [self._reader.contents(row) for row in rows], [self._reader.contents(row) for row in typical]
        alike = [max(overlap(one.kinds, other.kinds) for other in usual) for one in contents]
        filled = [(page, every) for page, every in scope.all_rows.items() if every]
        a_page = mean(len(every) for _, every in filled)
        elements = [row.start for row in rows if row.start]
        homes = {(row.start.steps[1:], row.start.parent and row.start.parent.name) for row in typical if row.start}
        yield "rows: a page", math.log(a_page)
        yield "rows: pages with any", len(filled) / len(scope.pages)
        yield "rows: alike", mean(alike)
        yield "rows: least alike", min(alike)
        yield "rows: unlike", mean(one < ALIKE for one in alike)
        yield "rows: alike count", math.log1p(a_page * len(filled) * mean(one >= ALIKE for one in alike))
        yield "rows: empty", mean(not one.texts for one in contents)
        yield "rows: values", math.log1p(mean(len(one.texts) for one in usual))
        yield "rows: one value", mean(len(one.texts) == 1 for one in contents)
        yield "rows: in the same box", mean((e.steps[1:], e.parent and e.parent.name) in homes for e in elements)
        yield "rows: boxes", math.log(len({element.parent for element in elements}) / len(filled))
        yield (
            "rows: same name",
            mean(element.name in {row.start.name for row in typical if row.start} for element in elements),
        )
        yield (
            "rows: repeated",
            1 - len({(row.page, one.texts) for row, one in zip(rows, contents, strict=True)}) / len(rows),
        )
        yield "rows: on other pages", mean(self.slots.constancy(text) for one in contents for text in one.texts[:3])
        yield (
            "rows: nested",
            mean(other.range[0] <= row.range[1] for _, every in filled for row, other in pairwise(every[:40])),
        )
        sizes = [math.log1p(sum(map(len, one.texts))) for one in contents]
        yield "rows: length", mean(sizes)
        yield "rows: unsteady length", max(sizes) - min(sizes)
        yield "rows: linked", mean(element.linked / element.length for element in elements if element.length)
        yield (
            "rows: have a heading",
            mean(any(kind[0] in HEADINGS or kind[0] == "a" for kind in one.kinds) for one in usual),
        )
        yield "rows: are table rows", mean(element.tag == "tr" for element in elements)
        aside = Role.FRAME | Role.OTHERS
        yield (
            "rows: aside",
            mean(
                bool((e.roles | roles(e.heading.text[:60] if e.heading and not e.holds(e.heading) else "")) & aside)
                for e in elements
            ),
        )
        yield "rows: marked as adverts", mean(bool(element.own_roles & Role.OTHERS) for element in elements)
        yield "rows: remarks", mean(bool(element.roles & Role.REMARKS) for element in elements)
        yield (
            "rows: text share",
            mean(
                min(
                    1,
                    mean(sum(map(len, self._reader.contents(row).texts)) for row in _spread(every))
                    * len(every)
                    / max(1, page.outline.length),
                )
                for page, every in filled[:2]
            ),
        )
        labels = [
            seconds[1].before
            for row in rows[:12]
            if len(seconds := [p for p in row.pieces[:8] if p.read in ("text", "own") and p.before]) > 1
        ]
        yield (
            "rows: labelled apart",
            len({words.text for words in labels if words and is_written_as_label(words)}) / max(1, len(rows[:12])),
        )
        page, every = filled[0]
        if (heading := page.outline.main_heading) and not scope.rows.path:  # type: ignore[union-attr]
            yield (
                "rows: after the heading",
                math.copysign(math.log1p(abs(every[0].range[0] - heading.order)), every[0].range[0] - heading.order),
            )
        if self.likeness and self.knowledge.fields:
            fields = list(self.knowledge.fields.values())[:6]
            tops = [self.likeness.shortlist(known)[:3] for known in fields]
            yield (
                "rows: hold likely slots",
                mean(any(_is_in_rows(scope, one.cells[0][0].page, one.first) for one in top) for top in tops),
            )

    def _seeds_in_rows(
        self, scope: Scope, alignment: Alignment, rows: Sequence[SampledRow]
    ) -> Iterator[tuple[str, float]]:
        matches = [match for match in alignment.matches if match.pair.page in scope.divisions][:12]
        numbers = [scope.divisions[match.pair.page].row_of(match.anchor.node) for match in matches]
        placed = [
            (match, scope.all_rows[match.pair.page][n])
            for match, n in zip(matches, numbers, strict=True)
            if n is not None
        ]
        yield "seeds: in a row", len(placed) / max(1, len(matches))
        yield "seeds: alone in their rows", len({row for _, row in placed}) / max(1, len(placed))
        yield (
            "seeds: in their rows",
            mean(
                any(row.holds(hit.piece) for hit in hits) for match, row in placed for hits in match.pair.hits.values()
            ),
        )
        yield (
            "seeds: rows found",
            math.log1p(sum(row.pair is not None for every in scope.all_rows.values() for row in every)),
        )
        yield "seeds: are the first rows", mean(row.number < len(matches) for _, row in placed)
        counts = []
        for _, slot in alignment.items:
            counts.append([len(within(self.slots.of(row.page.outline).get(slot, ()), *row.range)) for row in rows])
        usual = mean(len(within(self.slots.twins(m.pair.page.outline, m.anchor), *row.range)) for m, row in placed)
        yield "rows: names in a known row", usual
        yield "rows: one name", mean(count == 1 for count in counts[0])
        yield "rows: no name", mean(count == 0 for count in counts[0])
        yield "rows: other fields", mean(count > 0 for some in counts[1:] for count in some)
        yield from self._reader.records_among(scope, rows, counts)
        names = [
            (page, piece)
            for page in scope.pages
            for piece in self.slots.of(page.outline).get(alignment.items[0][1], ())[:60]
        ]
        yield "rows: names taken in", mean(_is_in_rows(scope, page, piece) for page, piece in names)


def _is_in_rows(scope: Scope, page: StudiedPage, piece: Piece) -> bool:
    return page in scope.divisions and scope.divisions[page].row_of(piece.node) is not None


def _spread(rows: Sequence[SampledRow]) -> Sequence[SampledRow]:
    """Some rows from all along a list, with both its ends, where headers and pagers are."""
    return (
        rows
        if len(rows) <= ROWS_A_PAGE
        else [rows[at * (len(rows) - 1) // (ROWS_A_PAGE - 1)] for at in range(ROWS_A_PAGE)]
    )


def _wording(scope: Scope) -> Iterator[tuple[str, float]]:
    if scope.rows:
        yield "path: frailty", frailty(scope.selector)
        yield "path: steps", len(scope.selector)
        yield "path: own step", scope.selector[-1].naming
        yield "path: best step", min(step.naming for step in scope.selector)
        yield "path: counted steps", sum(step.naming == Naming.INDEX for step in scope.selector)
        yield "path: needs a part", ":has(" in scope.selector[-1].css
        yield "path: with siblings", scope.rows.siblings
        yield "path: by heading", scope.rows.under is not None
