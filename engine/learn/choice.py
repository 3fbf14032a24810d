"""Choose a scope's rules: the best consistent set, without those that score too little."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from untemplate.engine.learn import verdicts
from untemplate.engine.learn.features.topic import BestRule
from untemplate.engine.learn.propose.candidates import Candidate, Output
from untemplate.engine.learn.propose.origins import matched_origins
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.trials import RuleSearch, Trial
from untemplate.engine.learn.writing import pinned_rules, write_rule
from untemplate.engine.page.tree import element_of, overlap
from untemplate.schemas.wrapper import Locator, Rule

# Below this score, rules were wrong about as often as right on subjects outside the fit, and a missing value beats a
# wrong one. A page's name may score less, since all its other values are lost without it.
LEAST_SCORE, LEAST_NAME = 0.15, 0.05
# What is left of a score when another field's rule gives the same values, with and without seeds that agree.
SHARED_IF_CONFIRMED, SHARED = 0.8, 0.3
# Scores this close are equal.
TIE = 0.05
MOST_RULES = 3


@dataclass
class Choice:
    """The rules of one scope."""

    search: RuleSearch
    by_field: dict[str, list[Rule]] = field(default_factory=dict)
    outputs: dict[str, list[Output]] = field(default_factory=dict)  # of the fields' first rules, or of all their pins
    best: dict[str, BestRule] = field(default_factory=dict)  # for each field that is not pinned, kept or not

    @property
    def rules(self) -> list[Rule]:
        return [rule for name in self.search.profiles.fields for rule in self.by_field.get(name, ())]

    @property
    def taken(self) -> list[Output]:
        return [output for outputs in self.outputs.values() for output in outputs]

    @property
    def is_confirmed(self) -> bool:
        """Whether a seed or a pin confirms some rule that reads the page."""
        return any(rule.basis != "meaning" and rule.locator.value is None for rule in self.rules)

    @property
    def has_identity(self) -> bool:
        return any(name in self.by_field for name in self.search.profiles.identifying)


def choose_rules(search: RuleSearch, pins: Mapping[str, Sequence[Locator]], needs_name: bool = False) -> Choice:
    """A pin holds wherever it selects something. With `needs_name`, a poor name is taken if there is no better."""
    choice, trials = Choice(search), {}
    for name, profile in search.profiles.fields.items():
        rules, outputs = pinned_rules(search.rows, profile, pins.get(name, ()))
        if rules:
            choice.by_field[name], choice.outputs[name] = rules, outputs
        elif (trial := _heeding_verdicts(search, profile)).candidates:
            trials[name] = trial
    for name, trial in _in_turn(trials):
        candidate, score = _best_free(trial, choice.taken)
        choice.best[name] = BestRule(score, trial.features[candidate])
        if score >= LEAST_SCORE:
            _keep(choice, trial, candidate)
    core = search.profiles.core[0] if search.profiles.core else None
    if needs_name and not choice.has_identity and core in trials:
        candidate, score = _best_free(trials[core], choice.taken)
        varies = trials[core].features[candidate]["template: variety"] != 0
        if varies and (score >= LEAST_NAME or search.scope.rows):
            _keep(choice, trials[core], candidate)
    return choice


def _keep(choice: Choice, trial: Trial, candidate: Candidate) -> None:
    search, name = choice.search, trial.seeds.profile.name
    chosen = [(trial, candidate), *_fallbacks(search, trial, candidate)][:MOST_RULES]
    choice.by_field[name] = [write_rule(search, *rule) for rule in chosen]
    choice.outputs[name] = [candidate.output]


def _heeding_verdicts(search: RuleSearch, profile: FieldProfile) -> Trial:
    """Where reviewers contradict the best rule or its absence, they alone are asked. Their rule must hold up."""
    trial, rows = search.trial(profile), search.rows
    best = next((candidate.output for candidate in trial.candidates[:1] if candidate.score >= LEAST_SCORE), None)
    if not verdicts.failures(best, rows, profile):
        return trial
    revised = search.trial(
        profile, [row if row.pair and row.pair.seed.page else replace(row, pair=None) for row in rows]
    )
    revised.candidates = [new for new in revised.candidates if verdicts.mends(new.output, best, rows, profile)]
    for candidate in revised.candidates:  # what a person pointed at is no guess
        candidate.score = max(candidate.score, LEAST_SCORE)
    return revised if revised.candidates else trial


def _in_turn(trials: Mapping[str, Trial]) -> Iterator[tuple[str, Trial]]:
    """The surest field chooses first. Those that the seeds cannot tell apart take places in their declared order."""
    twins = {name: [other for other in trials.values() if _are_twins(trial, other)] for name, trial in trials.items()}
    for name in sorted(trials, key=lambda name: -max(twin.candidates[0].score for twin in twins[name])):
        if len(twins[name]) > 1:
            trials[name].candidates.sort(key=_page_order(trials[name]))
        yield name, trials[name]


def _are_twins(trial: Trial, other: Trial) -> bool:
    return trial is other or (bool(trial.seeds.examples) and trial.seeds.examples == other.seeds.examples)


def _page_order(trial: Trial) -> Callable[[Candidate], tuple[float, ...]]:
    """The best named first, and of those that score about as well as any, the earliest."""
    least = trial.candidates[0].score - TIE

    def key(candidate: Candidate) -> tuple[float, ...]:
        features = trial.features[candidate]
        return candidate.score < least, -round(features["name: best"], 1), features["setting: order"], -candidate.score

    return key


def _best_free(trial: Trial, taken: Sequence[Output]) -> tuple[Candidate, float]:
    """The best candidate and its score, counting against it that another field has taken its values."""
    best, top = trial.candidates[0], -1.0
    for candidate in trial.candidates:
        if (score := candidate.score) <= top + TIE:
            continue
        is_confirmed = trial.seeds.support(candidate.output) > 0
        if any(candidate.output.coincides(other, in_place=is_confirmed) for other in taken):
            score *= SHARED_IF_CONFIRMED if is_confirmed else SHARED
        if score > top + TIE:
            best, top = candidate, score
    return best, top


def _fallbacks(search: RuleSearch, trial: Trial, first: Candidate) -> list[tuple[Trial, Candidate]]:
    """Rules for the rows where the first finds nothing.

    They are those that known records there call for, or else one that reads the same values from another place.
    """
    profile = trial.seeds.profile
    rows = [row for row, items in zip(trial.rows, first.output.items, strict=True) if not items]
    if not rows:
        return []
    examples = [row for row in rows if row.pair and profile.name in row.pair.seed.values]
    origins = matched_origins(examples, profile, search.slots)
    if origins and (again := search.trial_from(origins, profile, rows)).candidates:
        best = again.candidates[0]
        if best.score >= LEAST_SCORE and max(again.seeds.weak(best.output)) >= EXACT:
            return [(again, best), *_fallbacks(search, again, best)]
    least = max(LEAST_SCORE, first.score * SHARED_IF_CONFIRMED)
    others = (other for other in trial.candidates if other.score >= least and _fills_in(other.output, first.output))
    return [(trial, other) for other in others][:1]


def _fills_in(other: Output, first: Output) -> bool:
    """Whether a rule has values where the first has none, and otherwise the same ones from an independent place."""
    pairs = list(zip(first.items, other.items, strict=True))
    both = [(ours[0], theirs[0]) for ours, theirs in pairs if ours and theirs]
    return any(theirs and not ours for ours, theirs in pairs) and all(
        letters(a.text) == letters(b.text) and not overlap(element_of(a.node), element_of(b.node)) for a, b in both
    )
