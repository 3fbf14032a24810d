"""A scorer who knows the right answers: it records each candidate's features with its true F1, and chooses by that."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from training.episodes import Episode, TrueRecord
from untemplate.engine.learn import Options, discover_fields, learn_wrapper
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.learn.model.trees import Features, as_matrix, mean
from untemplate.engine.learn.propose.candidates import Candidate
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.similarity import Similarity, letters, number_of
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.values import currency_of
from untemplate.engine.wrapper.cutting import has_cut
from untemplate.engine.wrapper.division import Division
from untemplate.schemas.fields import core_fields, leaf_fields

PAGES_JUDGED, ROWS_JUDGED = 7, 36
# A row without a record costs less than a lost record, since it gives nothing unless it has the core field.
JUNK_ROW = 0.6
# Real labels name only some of the columns that a person would want, so the rest count as unwanted only lightly.
UNLABELLED_COLUMN = 0.1
# What a page sets a label before is mostly worth a column, though the site's labels may not name it.
LABELLED_ON_PAGE = 0.8
# A cut that leaves the right amount without its currency is this much right.
WITHOUT_CURRENCY = 0.85


@dataclass
class Choice:
    """The candidates for one decision."""

    what: str  # scopes, rules or columns
    field: str
    names: list[str]
    features: Any
    f1: Any
    precision: Any
    weight: Any
    is_wanted: bool  # the site has values for the field
    notes: list[str]  # each candidate in words and then the truth, for whoever studies the mistakes


@lru_cache(maxsize=1 << 16)
def comparable(text: str, is_money: bool) -> object:
    is_amount = is_money and len(re.findall(r"[^\W\d]", text)) <= 4 and len(text) < 20
    return (
        number_of(text)
        if is_amount and number_of(text) is not None
        else re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold()) or text
    )


def _drops_currency(candidate: Candidate) -> bool:
    firsts = [items[0] for items in candidate.output.items if items][:4]
    return has_cut(candidate.locator) and any(currency_of(i.node.text()) and not currency_of(i.text) for i in firsts)


class Teacher(Scorer):
    def __init__(self, episode: Episode) -> None:
        super().__init__()
        self.episode = episode
        self.choices: list[Choice] = []
        self._unseen = [StudiedPage(page) for page in episode.unseen_pages]
        self._texts: dict[object, str] = {}
        self._placings: dict[object, Any] = {}
        self._asked: set[object] = set()
        self._leaves = leaf_fields(episode.fields)
        self._list_of: dict[Scope, str | None] = {}

    def run(self) -> list[Choice]:
        episode = self.episode
        if episode.setting == "discovery":
            discover_fields({"": episode.pages}, {}, scorer=self)
        else:
            learn_wrapper(episode.pages, episode.seeds, episode.fields, Options(scorer=self, is_on_topic=True))
        return self.choices

    def confidence(self, score: float, is_confirmed: bool) -> float:
        return score

    def reasons(self, features: Features) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (), ()

    def _record(
        self,
        what: str,
        field: str,
        described: Sequence[Features],
        labels: Any,
        notes: list[str],
        is_wanted: bool = False,
    ) -> None:
        names = sorted({name for one in described for name in one})
        self.choices.append(
            Choice(
                what, field, names, as_matrix(described, names), *np.array(labels, dtype=np.float32).T, is_wanted, notes
            )
        )

    def _judged(self, scope: Scope) -> list[StudiedPage]:
        """Labelled pages of the scope's own template, and those others that it would wrongly take."""
        kinds, truth = self.episode.kinds, self.episode.truth
        first = (
            scope.alignment.matches[0].pair.page
            if scope.alignment
            else scope.known[0].page
            if scope.known
            else scope.pages[0]
        )
        kind = kinds.get(first.page.name)
        pages = [*self._unseen[: PAGES_JUDGED // 2 + 1], *reversed(scope.pages)]
        return [page for page in pages if page.page.name in truth and kinds.get(page.page.name) == kind][:PAGES_JUDGED]

    def _true(self, page: StudiedPage, parent: str | None) -> list[TrueRecord]:
        records = self.episode.truth[page.page.name]
        if parent is None:
            return records
        return [{f"{parent}.{name}": v for name, v in child.items()} for r in records for child in r.get(parent, ())]

    def _placed(
        self, scope: Scope, page: StudiedPage, parent: str | None
    ) -> tuple[list[tuple[SampledRow, TrueRecord | None, float]], int]:
        """Each row with its true record and the share of that which it holds; and how many true records there are."""
        if scope.rows and scope.selector:
            page.selection.offer(scope.selector, scope.rows.css if scope.rows.path else None)
        division = scope.divisions.get(page) or Division(page.view, scope.rows)
        rows, records = (
            [SampledRow(page, division, n) for n in range(min(division.count, 300))],
            self._true(page, parent),
        )
        if scope.rows is None:
            return [(rows[0], records[0] if records else None, 1.0)], len(records)
        if len(rows) > 8 * len(records) + 12:
            return [(row, None, 0.0) for row in rows], len(records)
        texts = list(map(self._text, rows))
        wanted = [
            [
                [letters(v) for v in values[:4]]
                for name, values in r.items()
                if values and isinstance(values[0], str) and name != self.episode.above
            ]
            for r in records
        ]
        shares = [
            (-sum(any(one in text for one in values) for values in own) / len(own), at, number)
            for at, own in enumerate(wanted)
            if own
            for number, text in enumerate(texts)
            if any(one in text for one in own[0])
        ]
        found: dict[int, tuple[int, float]] = {}
        taken = set()
        for share, at, number in sorted(shares):
            if number not in found and at not in taken:
                taken.add(at)
                found[number] = at, -share
        return [
            (row, records[found[n][0]] if n in found else None, found[n][1] if n in found else 0.0)
            for n, row in enumerate(rows)
        ], len(records)

    def _rows(
        self, scope: Scope, page: StudiedPage, parent: str | None
    ) -> list[tuple[SampledRow, TrueRecord | None, float]]:
        if (scope, page) not in self._placings:
            self._placings[scope, page] = self._placed(scope, page, parent)[0]
        return self._placings[scope, page]

    def _text(self, row: SampledRow) -> str:
        if (row.page, row.range) not in self._texts:
            self._texts[row.page, row.range] = "\n".join(
                [letters(p.text) for p in row.pieces[:100] if len(p.text) < 3000]
            )
        return self._texts[row.page, row.range]

    def _scope_f1(self, scope: Scope, parent: str | None) -> float:
        right = found = wanted = 0.0
        for page in self._judged(scope):
            rows, count = self._placed(scope, page, parent)
            right += sum(share**2 for _, record, share in rows if record)
            found += sum(
                1 if record else JUNK_ROW * (1 if not row.start or row.start.length or row.start.scripts else 0.2)
                for row, record, _ in rows
            )
            wanted += count
        is_list_of_one = scope.rows is not None and parent is None and wanted == len(self._judged(scope))
        return 2 * right / (found + wanted) * (0.3 if is_list_of_one else 1) if right else 0.0

    def _is_truly_paired(self, scope: Scope, parent: str | None) -> float:
        if scope.alignment is None or parent is not None:
            return 1.0
        if self.episode.setting != "seeded":
            return 0.0
        core = core_fields(self.episode.fields)[0]
        similarity = Similarity(self.episode.fields[core], [])
        paired = [
            any(core not in record for record in records)
            or any(
                similarity.weak(true, value) >= 0.5 or letters(true) in letters(value)
                for record in records
                for true in record[core]
                for value in row.pair.seed.values.get(core, ())
            )
            for row in scope.examples
            for records in [self.episode.truth.get(row.page.page.name, [{}])]
        ]
        return min(1.0, sum(paired) / len(paired) / 0.7) if paired else float(bool(scope.examples))

    def scopes(self, scopes: Sequence[Scope], described: Sequence[Features], parent: str | None) -> list[float]:
        if self.episode.setting == "off-topic" and scopes[0].alignment is None:
            is_first = not self._asked
            return [float(scope.rows is None and is_first) for scope in scopes]
        lists = [name for name, field in self.episode.fields.items() if field.fields] if parent == "" else [parent]
        if parent == "" and not self.episode.is_whole and not lists:
            return [0.0] * len(scopes)
        labels = []
        for scope in scopes:
            f1, name = max(
                ((self._scope_f1(scope, name), name) for name in lists),
                key=lambda scored: scored[0],
                default=(0.0, None),
            )
            self._list_of[scope.rows, parent] = name
            labels.append(f1 and f1 * self._is_truly_paired(scope, parent))
        if self.episode.setting == "off-topic" or any(map(self._judged, scopes)):
            self._record(
                "scopes",
                parent or "",
                described,
                [(f1, f1, 1) for f1 in labels],
                [str(scope.rows and scope.rows.model_dump_json(exclude_defaults=True)) for scope in scopes],
            )
        return [
            f1 - 1e-4 * one.get("path: frailty", 0) if f1 > 0.5 else 0.0
            for f1, one in zip(labels, described, strict=True)
        ]

    def rules(
        self, scope: Scope, known: FieldProfile, candidates: Sequence[Candidate], described: Sequence[Features]
    ) -> list[float]:
        asked = scope, known.name, known.field.many
        if asked in self._asked or not candidates:  # a fallback, for which the labels would mean something else
            return [0.0] * len(candidates)
        self._asked.add(asked)
        notes = [
            f"{one.locator.model_dump_json(exclude_defaults=True)} "
            f"{[i.text[:50] for items in one.output.items[:2] for i in items[:2]]}"
            for one in candidates
        ]
        if self.episode.setting == "off-topic":
            if not known.is_core:  # any page has a name, so only the other fields can show the topic
                self._record("rules", known.name, described, [(0, 0, 1)] * len(candidates), notes)
            return [0.0] * len(candidates)
        is_discovery = self.episode.setting == "discovery"
        parent = (
            (self._list_of[scope.rows, ""] if is_discovery else known.name.partition(".")[0])
            if known.is_child
            else None
        )
        own = self.episode.fields[parent].fields if parent else self.episode.fields
        prefix = f"{parent}." if parent else ""
        names = (
            [known.name]
            if not is_discovery
            else [prefix + name for name in (core_fields(own) if known.name else own) if not own[name].fields]
        )
        rows = [(row, record) for page in self._judged(scope) for row, record, _ in self._rows(scope, page, parent)]
        rows = rows[:: len(rows) // ROWS_JUDGED + 1]
        names = [name for name in names if any(record and name in record for _, record in rows)]
        # Real labels do not say which of a record's values is its name, unless their word for it does.
        is_name_unknown = (
            is_discovery
            and known.name
            and not self.episode.is_whole
            and not re.search("name|title", core_fields(own)[0])
        )
        if not names or is_name_unknown:
            return [0.5] * len(candidates)
        labels = []
        sampled = {(row.page, row.number): at for at, row in enumerate([*scope.examples, *scope.others])}
        sampled = sampled if len(sampled) == len(candidates[0].output.items) else {}
        places = [sampled.get((row.page, row.number)) for row, _ in rows]
        pages = {row.page for (row, _), at in zip(rows, places, strict=True) if at is None}
        tallies: dict[object, tuple[float, float]] = {}
        for candidate, features in zip(candidates, described, strict=True):
            for page in pages:
                page.selection.offer(candidate.selector, candidate.locator.css if candidate.locator.path else None)
            found = (
                row.read(candidate.locator) if at is None else candidate.output.items[at]
                for (row, _), at in zip(rows, places, strict=True)
            )
            texts = tuple(tuple([item.text for item in items]) for items in found)
            read = [(some, record) for some, (_, record) in zip(texts, rows, strict=True)]
            if texts not in tallies:
                tallies[texts] = max(self._tally(read, name, known.is_core) for name in names)
            f1, precision = tallies[texts]
            is_unlabelled = not known.name and not self.episode.is_whole and not f1 and not self._overlaps(read, names)
            if is_unlabelled and features["path: all that a label stands for"] and features["template: variety"] > 0:
                f1 = LABELLED_ON_PAGE
            elif known.field.type == "money" and _drops_currency(candidate):
                f1 *= WITHOUT_CURRENCY
            labels.append((f1, precision, UNLABELLED_COLUMN if is_unlabelled else 1))
        true = [record[name] for _, record in rows[:2] for name in names if record and name in record]
        is_wanted = any(record and record.get(name) for _, record in rows for name in names)
        self._record(
            "rules" if known.name else "columns", known.name, described, labels, [*notes, str(true)[:300]], is_wanted
        )
        return [f1 for f1, _, _ in labels]

    def _tally(
        self, read: Sequence[tuple[list[str], TrueRecord | None]], name: str, is_core: bool
    ) -> tuple[float, float]:
        field, right, found, wanted = self._leaves[name], 0, 0, 0
        for texts, record in read:
            if record is None or name not in record:
                found += len(texts) * (record is None and is_core)
                continue
            is_money = field.type == "money"
            true, given = {comparable(t, is_money) for t in record[name]}, {comparable(t, is_money) for t in texts}
            cap = len(true) if field.many else min(1, len(true))
            right, found, wanted = right + min(cap, len(true & given)), found + len(given), wanted + cap
        if not right:
            return 0.0, 0.0 if found else np.nan
        # A row without a name loses its other values too.
        kept = mean(bool(texts) for texts, record in read if record) if is_core else 1
        return 2 * right / (found + wanted) * kept, right / found

    def _overlaps(self, read: Sequence[tuple[list[str], TrueRecord | None]], names: Sequence[str]) -> bool:
        pairs = [
            (letters(texts[0]), letters(true))
            for texts, record in read
            if texts and record
            for name in names
            for true in record.get(name, ())[:2]
        ]
        return any(len(a) > 3 < len(b) and (a in b or b in a) for a, b in pairs)
