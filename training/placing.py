"""Which true record each row of a scope holds, and so how good the scope is."""

from collections.abc import Sequence
from typing import NamedTuple

from training.episodes import Episode, TrueRecord
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.similarity import Similarity
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.wrapper.page_rows import PageRows
from untemplate.schemas.fields import core_fields

PAGES_JUDGED, MOST_ROWS = 7, 300
# A row without a record costs less than a lost record, since it gives nothing unless it has the core field.
JUNK_ROW, EMPTY_ROW = 0.6, 0.12
# Rows on pages that each have one record are right only by luck.
LIST_OF_ONE = 0.3
# A scope is found by its seeds if this share of them are paired with their own records.
TRULY_PAIRED = 0.7


class PlacedRow(NamedTuple):
    row: SampledRow
    record: TrueRecord | None
    share: float  # of the record's values that the row holds


class RowTruth:
    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self._unseen = [StudiedPage(page) for page in episode.unseen_pages[: PAGES_JUDGED // 2 + 1]]
        self._texts: dict[object, str] = {}
        self._placed: dict[object, list[PlacedRow]] = {}

    def pages(self, scope: Scope) -> list[StudiedPage]:
        """The labelled pages of the scope's own template."""
        kinds, truth = self.episode.kinds, self.episode.truth
        if scope.alignment:
            first = scope.alignment.matches[0].pair.page
        else:
            first = scope.known[0].page if scope.known else scope.pages[0]
        pages = (page for page in (*self._unseen, *reversed(scope.pages)) if page.page.name in truth)
        return [page for page in pages if kinds.get(page.page.name) == kinds.get(first.page.name)][:PAGES_JUDGED]

    def records(self, page: StudiedPage, parent: str | None) -> list[TrueRecord]:
        records = self.episode.truth.get(page.page.name, [])
        if parent is None:
            return records
        children = (child for record in records for child in record.get(parent, ()))
        return [{f"{parent}.{name}": values for name, values in child.items()} for child in children]

    def rows(self, scope: Scope, page: StudiedPage, parent: str | None) -> list[PlacedRow]:
        if (scope, page, parent) not in self._placed:
            self._placed[scope, page, parent] = self._place(scope, page, self.records(page, parent))
        return self._placed[scope, page, parent]

    def _place(self, scope: Scope, page: StudiedPage, records: Sequence[TrueRecord]) -> list[PlacedRow]:
        if scope.rows and scope.selector:
            page.selection.offer(scope.selector, scope.rows.css if scope.rows.path else None)
        division = scope.divisions.get(page) or PageRows(page.view, scope.rows)
        rows = [SampledRow(page, division, number) for number in range(min(division.count, MOST_ROWS))]
        if scope.rows is None:
            return [PlacedRow(rows[0], records[0] if records else None, 1.0)]
        placed = [PlacedRow(row, None, 0.0) for row in rows]
        if len(rows) > 8 * len(records) + 12:
            return placed
        texts, shares = list(map(self._text, rows)), []
        for at, fields in enumerate(map(self._spellings, records)):
            for number, text in enumerate(texts):
                if fields and any(name in text for name in fields[0]):
                    held = sum(any(value in text for value in values) for values in fields)
                    shares.append((-held / len(fields), at, number))
        taken = set()
        for share, at, number in sorted(shares):
            if placed[number].record is None and at not in taken:
                taken.add(at)
                placed[number] = PlacedRow(rows[number], records[at], -share)
        return placed

    def _spellings(self, record: TrueRecord) -> list[list[str]]:
        """For each field that a row should hold, the letters of its first values."""
        own = (values for name, values in record.items() if name != self.episode.above)
        return [[letters(value) for value in values[:4]] for values in own if values and isinstance(values[0], str)]

    def _text(self, row: SampledRow) -> str:
        if (row.page, row.range) not in self._texts:
            texts = (piece.text for piece in row.pieces[:100] if len(piece.text) < 3000)
            self._texts[row.page, row.range] = "\n".join(map(letters, texts))
        return self._texts[row.page, row.range]

    def f1(self, scope: Scope, parent: str | None) -> float:
        right = found = wanted = 0.0
        pages = self.pages(scope)
        for page in pages:
            wanted += len(self.records(page, parent))
            for row, record, share in self.rows(scope, page, parent):
                is_empty = row.start and not row.start.length and not row.start.scripts
                right += share**2 if record else 0
                found += 1 if record else EMPTY_ROW if is_empty else JUNK_ROW
        if not right:
            return 0.0
        is_list_of_one = scope.rows is not None and parent is None and wanted == len(pages)
        return 2 * right / (found + wanted) * (LIST_OF_ONE if is_list_of_one else 1) * self._paired(scope, parent)

    def _paired(self, scope: Scope, parent: str | None) -> float:
        """1 unless the scope rests on seeds that it found by chance."""
        if scope.alignment is None or parent is not None:
            return 1.0
        if self.episode.setting != "seeded" or not scope.examples:
            return 0.0
        return min(1.0, sum(map(self._is_own_seed, scope.examples)) / len(scope.examples) / TRULY_PAIRED)

    def _is_own_seed(self, row: SampledRow) -> bool:
        core = core_fields(self.episode.fields)[0]
        records = self.episode.truth.get(row.page.page.name, [{}])
        if any(core not in record for record in records):
            return True
        similarity = Similarity(self.episode.fields[core], [])
        return any(
            similarity.weak(true, value) >= 0.5 or letters(true) in letters(value)
            for record in records
            for true in record[core]
            for value in row.pair.seed.values.get(core, ())
        )
