"""Write a chosen candidate or a pin down as a rule of the wrapper, with what `explain` says of it."""

from collections.abc import Sequence

from untemplate.engine.learn.features.feature import mean
from untemplate.engine.learn.features.seeds import SeedEvidence
from untemplate.engine.learn.model.scorer import Grounds
from untemplate.engine.learn.propose.candidates import Candidate, Output, with_more_separators
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.trials import RuleSearch, Trial
from untemplate.schemas.records import DISCOVERY, REVIEWS
from untemplate.schemas.wrapper import LONGEST_EXAMPLE, Basis, Locator, Rule

# A rule learned from discovered records reproduces them, which proves nothing. It stays below what teaches other sites.
DISCOVERED = 0.6
# Enough values to show a person what a rule or a column reads.
EXAMPLES_SHOWN = 3


def write_rule(search: RuleSearch, trial: Trial, best: Candidate) -> Rule:
    profile, output, locator = trial.seeds.profile, best.output, best.locator
    if profile.field.many and (locator.split or all(len(items) <= 1 for items in output.items)):
        locator = with_more_separators(locator, profile, output.texts)
    support = trial.seeds.support(output)
    basis = _basis(trial) if support else "meaning"
    unconfirmed: Grounds = "likened" if search.profiles.seeds else "named"
    confidence = search.scorer.confidence(best.score, "confirmed" if support else unconfirmed)
    rival = next((other for other in trial.candidates if not other.output.coincides(output, in_place=True)), None)
    evidence, doubts = search.scorer.reasons(trial.features[best])
    return Rule(
        field=profile.name,
        locator=locator,
        basis=basis,
        support=support,
        confidence=round(DISCOVERED * confidence, 3) if basis == "discovered" else confidence,
        fill=round(sum(map(bool, output.items)) / len(search.rows), 3),
        examples=_examples(output),
        runner_up=rival.locator if rival else None,
        runner_up_support=trial.seeds.support(rival.output) if rival else 0,
        evidence=evidence,
        doubts=doubts,
    )


def _basis(trial: Trial) -> Basis:
    origins = {pair.seed.origin for at, _ in trial.seeds.examples if (pair := trial.rows[at].pair)}
    return "discovered" if origins - {REVIEWS} == {DISCOVERY} else "seeds"


def pinned_rules(
    rows: Sequence[SampledRow], profile: FieldProfile, pins: Sequence[Locator]
) -> tuple[list[Rule], list[Output]]:
    """A rule for each pin, and its values. There are none if no pin selects anything."""
    locators = [as_pinned(pin, profile.field.many) for pin in pins]
    outputs = [Output([row.read(locator) for row in rows], locator.read, []) for locator in locators]
    if not any(output.texts for output in outputs):
        return [], []
    rules = [
        Rule(
            field=profile.name,
            locator=locator,
            basis="pinned",
            support=SeedEvidence(rows, profile).support(output),
            confidence=1.0,
            fill=round(mean(map(bool, output.items)), 3),
            examples=_examples(output),
        )
        for locator, output in zip(locators, outputs, strict=True)
    ]
    return rules, outputs


def as_pinned(pin: Locator, many: bool) -> Locator:
    """A many-valued field takes every match, unless its pin says which."""
    return pin.model_copy(update={"nth": 0}) if many and "nth" not in pin.model_fields_set else pin


def _examples(output: Output) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text[:LONGEST_EXAMPLE] for text in output.texts))[:EXAMPLES_SHOWN]
