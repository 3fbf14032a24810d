"""Learn a prose rule: fit it on the known facts, let confident new facts teach further, and calibrate it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from untemplate.engine.prose.cases import PageCases, ProseExample, cases_of_example, cases_of_values, encoded
from untemplate.engine.prose.features import DescribedPage
from untemplate.engine.prose.fitting import Case, EncodedPage, Fitter, fit_calibration
from untemplate.engine.prose.reading import LEAST_CONFIDENCE, Floats, calibrated
from untemplate.engine.prose.sampling import sampled
from untemplate.schemas.fields import Field
from untemplate.schemas.prose import ProseRule

# With fewer pages that state a known value, no rule can be tried on a page that it was not fitted on.
LEAST_SUPPORT = 3
# A new fact teaches when its odds are 3 to 2, and counts for less than a known one. More rounds drift.
ROUNDS, TEACHING_LOG_ODDS, NEW_FACT_WEIGHT = 2, 0.4, 0.3
STORED_FEATURES = 500
FOLDS = 5
# Confidence assumes one page without the fact for every four with it, besides those that the seeds show.
PAGES_WITHOUT_FACT = 0.25
SHOWN_CONTEXTS, CONTEXT_TOKENS = 3, 2


class HeldOutTrial(NamedTuple):
    """A value read from a page that the rule was not fitted on."""

    log_odds: float
    right: bool
    weight: float


def learn_prose(
    examples: Sequence[ProseExample], field: Field, unlabelled: Sequence[Sequence[str]] = ()
) -> ProseRule | None:
    """None when too few pages state a known value, or when no wording predicts the known values."""
    told, outline, described = sampled(examples, field, unlabelled)
    names, pages = encoded(described)
    known = [cases_of_example(page, example, field) for page, example in zip(pages, told, strict=False)]
    spare = [page for page, cases in zip(pages, known, strict=False) if cases is None] + pages[len(told) :]
    labelled = sorted((cases for cases in known if cases), key=lambda cases: cases.states_fact)  # for even folds
    if (support := sum(cases.states_fact for cases in labelled)) < LEAST_SUPPORT:
        return None

    fitter = Fitter(names)
    trials: list[HeldOutTrial] = []
    for fold in range(min(FOLDS, len(labelled))):
        weights = _bootstrapped(fitter, [c for at, c in enumerate(labelled) if at % FOLDS != fold], spare, field.many)
        trials += (trial for cases in labelled[fold::FOLDS] for trial in _tried(weights, cases, field.many))
    if not trials:
        return None
    log_odds, right, trial_weights = map(np.array, zip(*trials, strict=True))
    calibration = fit_calibration(log_odds, right, trial_weights)
    given = trial_weights * [calibrated(each, calibration) >= LEAST_CONFIDENCE for each in log_odds]
    confidence = (given @ right + 1) / (given.sum() + 2)
    if confidence <= LEAST_CONFIDENCE or given @ right < LEAST_SUPPORT - 1:
        return None

    weights = _bootstrapped(fitter, labelled, spare, field.many)
    return ProseRule(
        weights={names[at]: round(weights[at], 2) for at in np.flatnonzero(weights.round(2))},
        outline=outline,
        calibration=calibration,
        support=support,
        confidence=round(confidence, 3),
        contexts=_commonest_contexts(described, known, weights),
    )


def _bootstrapped(fitter: Fitter, labelled: Sequence[PageCases], spare: Sequence[EncodedPage], many: bool) -> Floats:
    """Each round judges every unlabelled page afresh, so a new fact is not kept for having been found once."""
    cases = known = [case for each in labelled for case in (*each.whole, *each.without_fact)]
    weights = fitter.fit(cases)
    for _ in range(ROUNDS if spare else 0):
        cases = known + [case for page in spare for case in _new_cases(weights, page, many)]
        weights = fitter.fit(cases, weights)
    strongest = np.zeros(len(weights), dtype=bool)
    strongest[np.argsort(-np.abs(weights), kind="stable")[:STORED_FEATURES]] = True
    return fitter.fit(cases, weights, strongest)


def _new_cases(weights: Floats, page: EncodedPage, many: bool) -> list[Case]:
    contest = page.contest
    winners = contest.winners(page.features @ weights, many)
    if not (values := [contest.values == contest.values[at] for at, odds in winners if odds > TEACHING_LOG_ODDS]):
        return []
    cases = cases_of_values(page, values, many, NEW_FACT_WEIGHT)
    return cases.whole + cases.without_fact


def _tried(weights: Floats, cases: PageCases, many: bool) -> Iterator[HeldOutTrial]:
    page = cases.whole[0].page
    scores = page.features @ weights
    shown, right = np.any([(case.shown, case.right) for case in cases.whole], axis=0)
    whole = Case(page, shown, right, cases.whole[0].weight)
    for case in (whole, *(case._replace(weight=case.weight * PAGES_WITHOUT_FACT) for case in cases.without_fact)):
        for at, log_odds in page.contest.winners(scores, many, case.shown):
            yield HeldOutTrial(log_odds, bool(case.right[at]), case.weight)


def _commonest_contexts(
    pages: Sequence[DescribedPage], known: Sequence[PageCases | None], weights: Floats
) -> tuple[str, ...]:
    contexts: Counter[str] = Counter()
    for page, cases in zip(pages, known, strict=False):
        if cases and cases.states_fact:
            case = cases.whole[0]
            for at, _ in case.page.contest.winners(case.page.features @ weights, False, case.right):
                span, (text, row) = page.candidates[at].span, page.sentences[page.candidates[at].sentence]
                words = [token.start for token in row[: span.first] if not token.joined][-CONTEXT_TOKENS:]
                contexts[f"{text[words[0] : span.start]}…" if words else f"…{text[span.end :][:12]}"] += 1
    return tuple(context for context, _ in contexts.most_common(SHOWN_CONTEXTS))
