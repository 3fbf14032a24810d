"""Choose a scope's rules: the best consistent set, without those that score too little."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from untemplate.engine.learn.features.likeness import Likeness
from untemplate.engine.learn.features.names import NAMED, NameReader
from untemplate.engine.learn.features.rule_features import RuleDescriber
from untemplate.engine.learn.features.seed_features import SeedEvidence
from untemplate.engine.learn.model.judge import Judge
from untemplate.engine.learn.model.trees import Features, mean
from untemplate.engine.learn.propose.candidates import (
    Candidate,
    Origin,
    Output,
    Proposer,
    likely_origins,
    matched_origins,
    with_more_separators,
)
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.seeds import verdicts
from untemplate.engine.learn.seeds.knowledge import Knowledge, KnownField
from untemplate.engine.learn.seeds.similarity import EXACT, letters
from untemplate.engine.page.tree import element_of, overlap
from untemplate.engine.template.slots import Slots
from untemplate.schemas.records import DISCOVERY, REVIEWS
from untemplate.schemas.wrapper import Basis, Locator, Rule

# A rule that is predicted to be right less often than this is left out: a missing value beats a wrong one.
LEAST_SCORE = 0.2
# What is left of a score when another field's rule gives the same values, with and without seeds that agree.
SHARED_IF_CONFIRMED, SHARED = 0.8, 0.3
# A rule learned from discovered records reproduces them, which proves nothing. It stays below what teaches other sites.
DISCOVERED = 0.6
# Scores this close are equal.
TIE = 0.05
MOST_RULES, ROWS_SURVEYED = 3, {True: 3, False: 10}


@dataclass
class Trial:
    """One field's candidates on some rows, best first."""

    rows: Sequence[SampledRow]
    candidates: list[Candidate]
    features: dict[Candidate, Features]
    seeds: SeedEvidence


class Chooser:
    def __init__(self, scope: Scope, knowledge: Knowledge, slots: Slots, judge: Judge) -> None:
        self.scope, self.knowledge, self.slots, self.judge = scope, knowledge, slots, judge
        self.rows = [*scope.examples, *scope.others]
        self.names = NameReader(knowledge)
        self.scores: dict[str, float] = {}  # of each field's best candidate
        self.outputs: list[Output] = []  # of the chosen rules

    @cached_property
    def likeness(self) -> Likeness:
        step = len(self.rows) // ROWS_SURVEYED[self.scope.rows is None] or 1
        return Likeness(
            self.rows[::step][: ROWS_SURVEYED[self.scope.rows is None]], self.slots, self.knowledge, self.names
        )

    @cached_property
    def origins(self) -> dict[str, list[Origin]]:
        return {name: self._origins(self.rows, known) for name, known in self.knowledge.fields.items()}

    def _origins(self, rows: Sequence[SampledRow], known: KnownField) -> list[Origin]:
        """Slots that are merely like the field are tried too, unless the seeds' very values are on the pages."""
        examples = [row for row in rows if row.pair and known.name in row.pair.seed.values]
        exact = sum(
            any(hit.score >= EXACT for hit in row.pair.hits.get(known.name, ())[:1]) for row in examples if row.pair
        )
        likely = [] if 2 * exact > len(examples) else likely_origins(self.likeness.shortlist(known), known)
        return [*matched_origins(examples, known, self.slots), *likely]

    @cached_property
    def topic(self) -> Features:
        """Whether the site is about the same things as the seeds, where none of them is on it."""
        if self.scope.examples:
            return {}
        fields = list(self.knowledge.fields.values())
        best = [[float(signal.max(initial=0)) for signal in self.likeness.signals(known)] for known in fields]
        rest = [signals for signals, known in zip(best, fields, strict=True) if not known.is_core]
        return {
            "topic: fields named": mean(signals[0] for signals in rest),
            "topic: least named field": min((signals[0] for signals in rest), default=float("nan")),
            "topic: fields worded alike": mean(signals[1] for signals in best),
            "topic: fields shaped alike": mean(signals[2] for signals in best),
            "field: known words on the pages": self.likeness.shared_words(),
        }

    def trial(self, known: KnownField, rows: Sequence[SampledRow], origins: Sequence[Origin]) -> Trial:
        outputs = Proposer(rows, known, self.slots).outputs(origins)
        outputs = [output for output in outputs if not verdicts.is_rejected(output, rows, known.name)]
        describer = RuleDescriber(rows, known, self.knowledge, self.names, self.slots, self.origins, self.topic)
        candidates, described = describer.describe(outputs)
        for candidate, score in zip(
            candidates, self.judge.rules(self.scope, known, candidates, described), strict=True
        ):
            candidate.score = score
        ranked = sorted(candidates, key=lambda candidate: -round(candidate.score, 6))
        return Trial(rows, ranked, dict(zip(candidates, described, strict=True)), describer.seeds)

    def rules(self, pins: Mapping[str, Sequence[Locator]], needed: Sequence[str] = ()) -> list[Rule]:
        """A pin holds wherever it selects something. `needed` fields get their best rule, however poor."""
        rules = {
            name: found
            for name, known in self.knowledge.fields.items()
            if (found := self._pinned(known, pins.get(name, ())))
        }
        self.scores = dict.fromkeys(rules, 1.0)
        trials = {
            name: self._heeding_verdicts(known, self.trial(known, self.rows, self.origins[name]))
            for name, known in self.knowledge.fields.items()
            if name not in rules
        }
        hopeful = [name for name, trial in trials.items() if trial.candidates]
        # Fields that the seeds cannot tell apart choose in their declared order, and each the first place that is left.
        twins = {name: [other for other in hopeful if _are_twins(trials[name], trials[other])] for name in hopeful}
        for name in sorted(hopeful, key=lambda name: -max(trials[twin].candidates[0].score for twin in twins[name])):
            if len(twins[name]) > 1:
                trials[name].candidates.sort(key=_page_order(trials[name]))
            trial = trials[name]
            best, self.scores[name] = self._best_free(trial)
            if self.scores[name] >= LEAST_SCORE or name in needed or _is_asked_for_by_label(trial.features[best]):
                self.outputs.append(best.output)
                chosen = [(trial, best), *self._fallbacks(trial, best)]
                rules[name] = [self._rule(*one) for one in chosen[:MOST_RULES]]
        return [rule for name in self.knowledge.fields for rule in rules.get(name, ())]

    def _heeding_verdicts(self, known: KnownField, trial: Trial) -> Trial:
        """Where reviewers contradict the best rule or its absence, they alone are asked. Their rule must hold up."""
        best = next((one.output for one in trial.candidates[:1] if one.score >= LEAST_SCORE), None)
        if not verdicts.failures(best, self.rows, known):
            return trial
        rows = [row if row.pair and row.pair.seed.page else replace(row, pair=None) for row in self.rows]
        revised = self.trial(known, rows, self._origins(rows, known))
        revised.candidates = [one for one in revised.candidates if verdicts.mends(one.output, best, self.rows, known)]
        for candidate in revised.candidates:  # what a person pointed at is no guess
            candidate.score = max(candidate.score, LEAST_SCORE)
        return revised if revised.candidates else trial

    def _best_free(self, trial: Trial) -> tuple[Candidate, float]:
        """The best candidate and its score, counting against it that another field has taken its values."""
        best, top = trial.candidates[0], -1.0
        for candidate in trial.candidates:
            if candidate.score <= top + TIE:
                continue
            is_confirmed = trial.seeds.support(candidate.output) > 0
            is_taken = any(_coincide(candidate.output, other, in_place=is_confirmed) for other in self.outputs)
            score = candidate.score * (1 if not is_taken else SHARED_IF_CONFIRMED if is_confirmed else SHARED)
            best, top = (candidate, score) if score > top + TIE else (best, top)
        return best, top

    def _fallbacks(self, trial: Trial, first: Candidate) -> list[tuple[Trial, Candidate]]:
        """Rules for the rows where the first finds nothing: those that known records there call for, or else one
        that reads the same values from an independent place."""
        known, empty = trial.seeds.known, [not items for items in first.output.items]
        rows = [row for row, is_empty in zip(trial.rows, empty, strict=True) if is_empty]
        origins = matched_origins(
            [row for row in rows if row.pair and known.name in row.pair.seed.values], known, self.slots
        )
        if origins and (again := self.trial(known, rows, origins)).candidates:
            best = again.candidates[0]
            if best.score >= LEAST_SCORE and max(again.seeds.weak(best.output)) >= EXACT:
                return [(again, best), *self._fallbacks(again, best)]
        for other in trial.candidates if rows else ():
            both = [(a[0], b[0]) for a, b in zip(first.output.items, other.output.items, strict=True) if a and b]
            fills = any(items and is_empty for items, is_empty in zip(other.output.items, empty, strict=True))
            is_apart = not any(overlap(element_of(a.node), element_of(b.node)) for a, b in both)
            agrees = is_apart and all(letters(a.text) == letters(b.text) for a, b in both)
            if other.score >= max(LEAST_SCORE, first.score * SHARED_IF_CONFIRMED) and fills and agrees:
                return [(trial, other)]
        return []

    def _rule(self, trial: Trial, best: Candidate) -> Rule:
        known, output, locator = trial.seeds.known, best.output, best.locator
        texts = [item.text for items in output.items for item in items]
        if known.field.many and (locator.split or all(len(items) <= 1 for items in output.items)):
            locator = with_more_separators(locator, known, texts)
        support = trial.seeds.support(output)
        origins = {row.pair.seed.origin for at, _ in trial.seeds.examples if (row := trial.rows[at]).pair}
        basis: Basis = "meaning" if not support else "discovered" if origins - {REVIEWS} == {DISCOVERY} else "seeds"
        confidence = self.judge.confidence(best.score, is_confirmed=basis != "meaning")
        rival = next((other for other in trial.candidates if not _coincide(other.output, output, in_place=True)), None)
        evidence, doubts = self.judge.reasons(trial.features[best])
        return Rule(
            field=known.name,
            locator=locator,
            basis=basis,
            support=support,
            confidence=round(DISCOVERED * confidence, 3) if basis == "discovered" else confidence,
            fill=round(mean(map(bool, output.items)) * len(trial.rows) / len(self.rows), 3),
            examples=_examples(texts),
            runner_up=rival.locator if rival else None,
            runner_up_support=trial.seeds.support(rival.output) if rival else 0,
            evidence=evidence,
            doubts=doubts,
        )

    def _pinned(self, known: KnownField, pins: Sequence[Locator]) -> list[Rule]:
        rules = []
        for locator in (as_pinned(pin, known.field.many) for pin in pins):
            output = Output([row.read(locator) for row in self.rows], locator.read, [])
            texts, fill = [item.text for items in output.items for item in items], mean(map(bool, output.items))
            support = SeedEvidence(self.rows, known).support(output)
            self.outputs.append(output)
            rules.append(
                Rule(
                    field=known.name,
                    locator=locator,
                    basis="pinned",
                    support=support,
                    confidence=1.0,
                    fill=round(fill, 3),
                    examples=_examples(texts),
                )
            )
        return rules if any(rule.examples for rule in rules) else []


def _is_asked_for_by_label(features: Features) -> bool:
    """A field without seed values, such as a suggested one, is what the page labels with its very name."""
    return not features["field: known records"] and features["name: label"] * features["name: label purely"] > NAMED


def _are_twins(one: Trial, other: Trial) -> bool:
    return one is other or (bool(one.seeds.examples) and one.seeds.examples == other.seeds.examples)


def _page_order(trial: Trial) -> Callable[[Candidate], tuple[float, ...]]:
    """The best named first, and of those that score about as well as any, the earliest."""
    least = trial.candidates[0].score - TIE

    def key(candidate: Candidate) -> tuple[float, ...]:
        features = trial.features[candidate]
        return candidate.score < least, -round(features["name: best"], 1), features["setting: order"], -candidate.score

    return key


def as_pinned(pin: Locator, many: bool) -> Locator:
    """A many-valued field takes every match, unless its pin says which."""
    return pin.model_copy(update={"nth": 0}) if many and "nth" not in pin.model_fields_set else pin


def _examples(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text[:120] for text in texts))[:3]


def _coincide(one: Output, other: Output, in_place: bool) -> bool:
    """Whether most of one's values are the other's, on the same rows."""
    if len(one.items) != len(other.items):
        return False
    both = [(ours[0], theirs) for ours, theirs in zip(one.items, other.items, strict=True) if ours]
    if both and not any(item.text == both[0][0].text for item in both[0][1]) and both[0][1]:
        return False
    same = (
        any(i.text == item.text and (not in_place or i.node.mem_id == item.node.mem_id) for i in theirs)
        for item, theirs in both
    )
    return 2 * sum(same) > len(both)
