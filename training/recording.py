"""A scorer that knows the right answers. It records each proposal's features with its true F1, and chooses by that."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from training.episodes import Episode, TrueRecord
from training.placing import RowTruth
from training.truth import RuleAccuracy, right_values, tally
from untemplate.engine.learn import Options, discover_fields, learn_wrapper
from untemplate.engine.learn.features.feature import UNKNOWN, Features
from untemplate.engine.learn.features.registry import features_of_parts
from untemplate.engine.learn.features.survey import SlotSurvey
from untemplate.engine.learn.model.scorer import MODEL_FILE, Grounds, Scorer
from untemplate.engine.learn.model.trees import as_table, columns_as_table
from untemplate.engine.learn.propose.candidates import Candidate
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.propose.slots import FilledSlot
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.values import currency_of
from untemplate.engine.wrapper.cutting import has_cut
from untemplate.schemas.fields import core_fields, leaf_fields

ROWS_JUDGED = 36
# Real labels name only some of the columns that a person would want, so the rest count as unwanted only lightly.
UNLABELLED_COLUMN = 0.1
# What a page sets a label before is mostly worth a column, though the site's labels may not name it.
LABELLED_ON_PAGE = 0.8
# A cut that leaves the right amount without its currency is this much right.
WITHOUT_CURRENCY = 0.85
# A slot whose text has the value and at most so many other letters is nearly as good as the value alone.
SPARE_LETTERS, NEEDS_A_CUT = 25, 0.9
# Of a field's thousands of wrong slots, so many are recorded, beside the best named ones.
WRONG_SLOTS = 80

ReadRows = Sequence[tuple[Sequence[str], TrueRecord | None]]


@cache
def feature_names(part: str) -> list[str]:
    return sorted(features_of_parts()[part])


@dataclass
class Decision:
    """The proposals of which the learner chooses one: scopes, or one field's slots or rules."""

    part: str  # of the model
    episode: int
    subject: str
    setting: str
    case: str
    field: str
    features: Any  # a row for each proposal, and a column for each of the part's features
    f1: Any
    precision: Any
    weight: Any  # 0 where the truth is unknown
    is_wanted: bool  # the site has values for the field
    notes: list[str]  # each proposal in words and then the truth, for whoever studies the mistakes


class Recorder(Scorer):
    """It records scopes, rules and columns. Slots are scored by the model in `model_file`."""

    def __init__(self, episode: Episode, number: int, model_file: Path = MODEL_FILE) -> None:
        super().__init__(model_file)
        self.episode, self.number, self.truth = episode, number, RowTruth(episode)
        self.decisions: list[Decision] = []
        self._asked: set[object] = set()
        self._leaves = leaf_fields(episode.fields)
        self._list_of: dict[object, str | None] = {}

    def run(self) -> list[Decision]:
        episode = self.episode
        if episode.setting == "discovery":
            discover_fields({"": episode.pages}, {}, scorer=self)
        else:
            learn_wrapper(episode.pages, episode.seeds, episode.fields, Options(scorer=self, is_on_topic=True))
        return self.decisions

    def sure_page(self, scopes: Sequence[Scope], described: Sequence[Features]) -> Scope | None:
        return None  # the fit needs to see a page among all its rivals

    def topic(self, features: Features) -> float:
        return 1.0

    def confidence(self, score: float, grounds: Grounds) -> float:
        return score

    def reasons(self, features: Features) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (), ()

    def _record(self, part: str, field: str, table: Any, labels: Any, notes: list[str], is_wanted: bool) -> None:
        about = self.number, self.episode.subject, self.episode.setting, self.episode.case, field
        f1, precision, weight = np.array(labels, dtype=np.float32).T
        self.decisions.append(Decision(part, *about, table, f1, precision, weight, is_wanted, notes))

    def scopes(self, scopes: Sequence[Scope], described: Sequence[Features], parent: str | None) -> list[float]:
        episode = self.episode
        if episode.setting == "off-topic" and scopes[0].alignment is None:
            return [float(scope.rows is None and not self._asked) for scope in scopes]
        # In discovery a list has no name yet, so it may be any of the true ones.
        lists = [name for name, field in episode.fields.items() if field.fields] if parent == "" else [parent]
        if not lists and not episode.is_whole:
            return [0.0] * len(scopes)
        scores = []
        for scope in scopes:
            f1s = {name: self.truth.f1(scope, name) for name in lists}
            self._list_of[scope.rows] = max(f1s, key=f1s.__getitem__, default=None)
            scores.append(max(f1s.values(), default=0.0))
        if episode.setting == "off-topic" or any(map(self.truth.pages, scopes)):
            notes = [repr(scope.rows) for scope in scopes]
            table = as_table(described, feature_names("scopes"))
            self._record("scopes", parent or "", table, [(f1, f1, 1) for f1 in scores], notes, max(scores) > 1 / 2)
        frailties = (features.get("path: frailty", 0) for features in described)
        return [f1 - 1e-4 * frailty if f1 > 1 / 2 else 0.0 for f1, frailty in zip(scores, frailties, strict=True)]

    def _parent(self, scope: Scope, profile: FieldProfile) -> str | None:
        if not profile.is_child:
            return None
        return self._list_of[scope.rows] if self.episode.setting == "discovery" else profile.name.partition(".")[0]

    def _true_names(self, profile: FieldProfile, parent: str | None) -> list[str]:
        """The labelled fields that a profile may stand for. In discovery, a column may be any."""
        if self.episode.setting != "discovery":
            return [profile.name]
        fields = self.episode.fields[parent].fields if parent else self.episode.fields
        names = core_fields(fields) if profile.name else [name for name in fields if not fields[name].fields]
        # Real labels do not say which of a record's values is its name, unless their word for it does.
        if profile.name and not self.episode.is_whole and not re.search("name|title", names[0]):
            return []
        return [f"{parent}.{name}" if parent else name for name in names]

    def rules(self, scope: Scope, profile: FieldProfile, described: Mapping[Candidate, Features]) -> list[float]:
        asked = scope, profile.name, profile.field.many
        if asked in self._asked or not described:  # a fallback, for which the labels would mean something else
            return [0.0] * len(described)
        self._asked.add(asked)
        part, parent = "rules" if profile.name else "columns", self._parent(scope, profile)
        placed = [row for page in self.truth.pages(scope) for row in self.truth.rows(scope, page, parent)]
        placed = placed[:: len(placed) // ROWS_JUDGED + 1]
        rows, records = [own.row for own in placed], [own.record for own in placed]
        names = [name for name in self._true_names(profile, parent) if any(r and name in r for r in records)]
        if names:
            reads = (list(zip(texts, records, strict=True)) for texts in _texts(scope, list(described), rows))
            labels = [
                self._label(*own, read, profile, names) for own, read in zip(described.items(), reads, strict=True)
            ]
        else:  # it is still evidence of the topic
            labels = [(0.0, UNKNOWN, float(profile.name in self.episode.absent))] * len(described)
        notes = [f"{own.locator.path or own.locator.css} {[t[:50] for t in own.output.texts[:3]]}" for own in described]
        true = [record[name] for record in records for name in names if record and record.get(name)]
        table = as_table(list(described.values()), feature_names(part))
        self._record(part, profile.name, table, labels, [*notes, str(true)[:200]], bool(true))
        return [f1 if names else 0.5 for f1, _, _ in labels]

    def _label(
        self, candidate: Candidate, features: Features, read: ReadRows, profile: FieldProfile, names: Sequence[str]
    ) -> tuple[float, float, float]:
        """The candidate's F1, its precision, and how much it counts."""
        by_value = self.episode.by_value
        tallies: list[RuleAccuracy] = [
            tally(read, name, self._leaves[name], profile.is_core, by_value) for name in names
        ]
        f1, precision = max(tallies)
        if not profile.name and not self.episode.is_whole and not f1 and not _overlaps(read, names):
            is_labelled = features["path: all that a label stands for"] and features["template: variety"] > 0
            return LABELLED_ON_PAGE if is_labelled else 0.0, precision, UNLABELLED_COLUMN
        if f1 and profile.field.type == "money" and _drops_currency(candidate):
            f1 *= WITHOUT_CURRENCY
        return f1, precision, 1.0


class SlotRecorder(Recorder):
    """It records slots alone, as they must be scored before any rule can be proposed."""

    def run(self) -> list[Decision]:
        return [decision for decision in super().run() if decision.part == "slots"]

    def rules(self, scope: Scope, profile: FieldProfile, described: Mapping[Candidate, Features]) -> list[float]:
        return [0.0] * len(described)

    def slots(self, scope: Scope, survey: SlotSurvey, profile: FieldProfile) -> Any:
        parent = self._parent(scope, profile)
        pages = dict.fromkeys(row.page for row in survey.rows)
        records = {(page, own.row.number): own.record for page in pages for own in self.truth.rows(scope, page, parent)}
        labels = ((records.get((slot.row.page, slot.row.number)) or {}).get(profile.name) for slot in survey.slots)
        f1 = np.array([self._slot_f1(*own, profile) for own in zip(survey.slots, survey.values, labels, strict=True)])
        if np.any(f1 > 1 / 2):
            named = survey.best[:, survey.profiles.place_of[profile.name]]
            is_close = (f1 > 0) | (named >= np.sort(named)[-WRONG_SLOTS // 4 :][0] + 1e-9)
            close, rest = np.flatnonzero(is_close & ~np.isnan(f1)), np.flatnonzero(~is_close & ~np.isnan(f1))
            drawn = rest[:: len(rest) // WRONG_SLOTS + 1]
            kept, weights = [*close, *drawn], [1] * len(close) + [len(rest) / max(1, len(drawn))] * len(drawn)
            table = columns_as_table(survey.describe(profile), feature_names("slots"), len(f1))[kept]
            self._record("slots", profile.name, table, list(zip(f1[kept], f1[kept], weights, strict=True)), [], True)
        return np.zeros(len(f1))

    def _slot_f1(self, slot: FilledSlot, value: str, labels: Sequence[str] | None, profile: FieldProfile) -> float:
        if not labels:
            return UNKNOWN
        is_list = profile.field.many and not slot.fact
        texts = [piece.text for piece in slot.cells[0][1]] if is_list else [value]
        right, found, wanted = right_values(texts, labels, profile.field, self.episode.by_value)
        if right or not slot.first.is_one_text or len(value) > SPARE_LETTERS * (len(labels) + 8):
            return 2 * right / (found + wanted)
        own, true = letters(value), [letters(label) for label in labels]
        held = [label for label in true if label and label in own]
        is_bare = len(own) - sum(map(len, held)) <= SPARE_LETTERS and sum(map(len, held)) > 2
        return NEEDS_A_CUT * min(1, len(held) / wanted) if is_bare else 0.0


def _texts(scope: Scope, candidates: Sequence[Candidate], rows: Sequence[SampledRow]) -> list[list[list[str]]]:
    """What each candidate reads in each of the rows. On those of the learning sample, that is known already."""
    sampled = {(row.page, row.number): at for at, row in enumerate([*scope.examples, *scope.others])}
    if len(sampled) != len(candidates[0].output.items):
        sampled = {}
    places = [sampled.get((row.page, row.number)) for row in rows]
    other_pages = {row.page for row, at in zip(rows, places, strict=True) if at is None}
    every = []
    for candidate in candidates:
        locator = candidate.locator
        for page in other_pages:
            page.selection.offer(candidate.selector, locator.css if locator.path else None)
        pairs = zip(rows, places, strict=True)
        found = (row.read(locator) if at is None else candidate.output.items[at] for row, at in pairs)
        every.append([[item.text for item in items] for items in found])
    return every


def _drops_currency(candidate: Candidate) -> bool:
    firsts = [items[0] for items in candidate.output.items if items][:4]
    return has_cut(candidate.locator) and any(currency_of(i.node.text()) and not currency_of(i.text) for i in firsts)


def _overlaps(read: ReadRows, names: Sequence[str]) -> bool:
    """Whether a column has a part of a labelled value, or more than it."""
    pairs = [
        (letters(texts[0]), letters(true))
        for texts, record in read
        if texts and record
        for name in names
        for true in record.get(name, ())[:2]
    ]
    return any(len(own) > 3 < len(true) and (own in true or true in own) for own, true in pairs)
