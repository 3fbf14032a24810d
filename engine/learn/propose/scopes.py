"""Scopes: the ways in which a template's pages might divide into records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from untemplate.engine.learn.propose.row_selectors import KnownRow
from untemplate.engine.learn.seeds.alignment import Alignment, Match, Pair
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.seeds.studied import Hit, StudiedPage
from untemplate.engine.page.view import FoundText
from untemplate.engine.template.elements import Element, Piece, within
from untemplate.engine.template.selectors import Selector
from untemplate.engine.wrapper.page_rows import PageRows
from untemplate.schemas.wrapper import Locator, Rows

# Enough to see a rule fail on one page in twenty, and to see the variants of a list's rows.
MOST_EXAMPLES, OTHER_PAGES, OTHER_ROWS, LIST_PAGES = 20, 16, 32, 5
# A seed with more values than this may lack one in its row.
FEW_VALUES = 3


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

    @property
    def _matches(self) -> list[Match]:
        return self.alignment.matches if self.alignment else []

    def widened(self, pages: Sequence[StudiedPage]) -> "Scope":
        """The scope on all of these pages that have its rows. Scopes compete on fewer."""
        if self.rows is None:
            return self
        matched = [match.pair.page for match in self._matches]
        wide = Scope(self.rows, self.selector, self.alignment, list(dict.fromkeys([*matched, *pages]))[:OTHER_PAGES])
        filled = [page for page, division in wide.divisions.items() if division.count]
        return Scope(self.rows, self.selector, self.alignment, filled, self.known, self.pairs)

    @cached_property
    def all_rows(self) -> dict[StudiedPage, list[SampledRow]]:
        rows = {page: [SampledRow(page, each, n) for n in range(each.count)] for page, each in self.divisions.items()}
        matches = [match for match in self._matches if match.pair.page in rows]
        placed = {match.pair: self._row_of(match.pair.page, match.anchor) for match in matches}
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
        values = len(found.seed.values)
        needed = (values - 1 if values > FEW_VALUES else values) * EXACT * EXACT
        return best if best is not None and (found.seed.page or sum(scores[best].values()) >= needed) else None

    @cached_property
    def examples(self) -> list[SampledRow]:
        rank = {match.pair: at for at, match in enumerate(self._matches)}
        pairs = {row: row.pair for rows in self.all_rows.values() for row in rows if row.pair}
        rows = sorted(pairs, key=lambda row: (pairs[row].seed.page is None, rank.get(pairs[row], len(rank))))
        reviewed = sum(bool(found.seed.page) for found in pairs.values())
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
