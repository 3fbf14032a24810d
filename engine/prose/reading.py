"""Run a prose rule on a page, and put it in words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from untemplate.engine.prose.features import CandidateSpan, describe_page
from untemplate.engine.prose.spans import Span, tokenised
from untemplate.schemas.fields import Field
from untemplate.schemas.prose import ProseRule

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# A wrong value is worse than a missing one, so a value is given only when it is more likely right than wrong.
LEAST_CONFIDENCE = 0.5
# Keeps exp() finite, whatever a stored rule holds.
GREATEST_SCORE = 60.0
# Odds below this are not worth a look, however a rule is calibrated.
LEAST_ODDS = 0.02


class ProseMention(NamedTuple):
    value: str
    confidence: float
    sentence: str  # as the page has it, with single spaces


class Contest:
    """A page's spans as rivals: each competes with the others, and with "the page does not say", whose score is 0."""

    def __init__(self, candidates: Sequence[CandidateSpan]) -> None:
        numbers: dict[str, int] = {}
        self.values = np.array([numbers.setdefault(each.span.key, len(numbers)) for each in candidates], dtype=int)
        self.keys = list(numbers)
        self.parts = np.array([each.parts for each in candidates], dtype=int).reshape(-1, 3)
        places = [(each.sentence, each.clause, each.span.start, each.span.end) for each in candidates]
        self.sentences, self.clauses, self.starts, self.ends = np.array(places, dtype=int).reshape(-1, 4).T

    def overlapping(self, chosen: Mask) -> Mask:
        found = chosen.copy()
        for at in np.flatnonzero(chosen):
            meets = (self.starts < self.ends[at]) & (self.ends > self.starts[at])
            found |= meets & (self.sentences == self.sentences[at])
        return found

    def winners(self, part_scores: Floats, many: bool, shown: Mask | None = None) -> list[tuple[int, float]]:
        """Each winning value's best span and its log-odds. Several values win only where they do not overlap."""
        odds = np.exp(np.clip(part_scores[self.parts].sum(axis=1), -GREATEST_SCORE, GREATEST_SCORE))
        if shown is not None:
            odds *= shown
        found = []
        while len(odds) and (totals := np.bincount(self.values, odds)).max() > LEAST_ODDS:
            same = self.values == totals.argmax()
            rivals = self.overlapping(same) if many else np.ones_like(same)
            found.append((int((odds * same).argmax()), math.log(totals.max() / (1 + odds[rivals & ~same].sum()))))
            odds[rivals] = 0
        return sorted(found)


def calibrated(log_odds: float, calibration: tuple[float, float]) -> float:
    slope, offset = calibration
    return (1 + math.tanh((slope * log_odds + offset) / 2)) / 2


def read_prose(rule: ProseRule, passages: Sequence[str], name: str, field: Field) -> list[ProseMention]:
    """The field's values in the order of the text: none when the page lacks the fact, and one unless it is `many`."""
    page = describe_page(tokenised(passages), name, field.type, rule.outline)
    weight = rule.weights.get
    scores = np.array([sum(filter(None, map(weight, part))) for part in page.parts], dtype=float)
    mentions = []
    for at, log_odds in Contest(page.candidates).winners(scores, field.many):
        if (confidence := calibrated(log_odds, rule.calibration)) >= LEAST_CONFIDENCE:
            candidate = page.candidates[at]
            sentence = page.sentences[candidate.sentence].text
            mentions.append(ProseMention(_value(sentence, candidate.span), round(confidence, 3), sentence))
    return mentions


def _value(sentence: str, span: Span) -> str:
    """A span ends at a word, so "Newport (Wales" gets its bracket back."""
    value, following = sentence[span.start : span.end], sentence[span.end : span.end + 1]
    opening = {")": "(", "）": "（"}.get(following)
    return value + following if opening and value.count(opening) > value.count(following) else value


def describe_prose(rule: ProseRule) -> str:
    examples = ", ".join(f'"{context}"' for context in rule.contexts)
    return f"in running text, as in {examples}" if examples else "in running text"
