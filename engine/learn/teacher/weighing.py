"""The chance that each of the teacher's claims is right, from the other pages and the learner's own evidence.

Two logistic models join the named features below. A wary one decides whether the teacher is of any use on the site. The
other weighs the claims of a teacher that is, and lets it overrule an unsure learner. training/teacher.py fits both.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from untemplate.engine.learn.teacher.digest import name_words
from untemplate.engine.learn.teacher.grounding import OVERLAPPING, FieldClaim, GroundedAnswer, letters, share_found
from untemplate.engine.learn.teacher.sample import SampledPage, WrapperReading

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# A claim that is more likely wrong than right is no seed.
LEAST_CHANCE = 0.5
# Where the claims on a site are right less often than this, those that look right may well do so by chance.
LEAST_MEAN_CHANCE = 0.4

Features = dict[str, float]

# What says of a claim that its teacher is good or bad. Their means over the site's other claims are features too.
_ABOUT_THE_TEACHER = (
    "not shown",
    "learner agrees",
    "learner overlaps",
    "learner differs",
    "learner has it for another field",
    "given for another field too",
    "in a menu or advert",
    "labelled with the field's name",
    "other place than on other pages",
)


class PageLesson(NamedTuple):
    """One page that the teacher read."""

    page: SampledPage
    answer: GroundedAnswer
    guess: WrapperReading  # what the learner reads there without a teacher

    def believed(self, name: str) -> FieldClaim | None:
        claim = self.answer.claims.get(name)
        return claim if claim and claim.chance >= LEAST_CHANCE else None

    @property
    def is_believed(self) -> bool:
        """In any part."""
        return any(map(self.believed, self.answer.claims))


@cache
def fitted_weights() -> dict[str, Features]:
    weights: dict[str, Features] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights


def weigh(lessons: Sequence[PageLesson]) -> None:
    """Set the chance of every claim that has a value on its page."""
    weights, shown = fitted_weights(), dict(described(lessons))
    claims = sum(len(lesson.answer.claims) for lesson in lessons)
    is_trusted = earns_trust(shown.values(), claims, weights["any teacher"])
    for claim, features in shown.items():
        claim.chance = _chance(features, weights["trusted teacher"]) if is_trusted else 0.0


def earns_trust(shown: Iterable[Features], claims: int, weights: Features) -> bool:
    """Whether enough of a teacher's claims on a site look right. `claims` also counts those that no page shows."""
    return sum(_chance(features, weights) for features in shown) >= LEAST_MEAN_CHANCE * claims


def _chance(features: Features, weights: Features) -> float:
    return 1 / (1 + math.exp(-sum(weights[name] * value for name, value in features.items())))


def described(lessons: Sequence[PageLesson]) -> Iterator[tuple[FieldClaim, Features]]:
    """Each claim that has a value on its page, with its features."""
    own = {claim: _features(claim, lesson, lessons) for lesson in lessons for claim in lesson.answer.claims.values()}
    for lesson in lessons:
        for claim in lesson.answer.claims.values():
            if not claim.values:
                continue
            others = [features for other, features in own.items() if other is not claim]
            # With one more in the divisor, a few claims say less of their teacher than many.
            means = {
                f"other claims: {name}": sum(other[name] for other in others) / (len(others) + 1)
                for name in _ABOUT_THE_TEACHER
            }
            leads = [_backing(own[twin]) - _backing(own[claim]) for twin in _twins(claim, lesson)]
            lead = {"the other field's lead in backing": max(leads, default=0.0)}
            yield claim, {"constant": 1.0, **own[claim], **lead, **means}


def _twins(claim: FieldClaim, lesson: PageLesson) -> list[FieldClaim]:
    """The other fields for which the teacher gave the same value."""
    others = [other for other in lesson.answer.claims.values() if other is not claim and other.values]
    return [other for other in others if claim.values and letters(other.values[0]) == letters(claim.values[0])]


def _backing(features: Features) -> float:
    kinds = ("learner agrees", "labelled with the field's name", "same label as on other pages")
    return sum(features[name] for name in kinds) - features["other place than on other pages"]


def _features(claim: FieldClaim, lesson: PageLesson, lessons: Sequence[PageLesson]) -> Features:
    elsewhere = [other for other in lessons if other is not lesson]
    claims = [other.answer.claims[claim.name] for other in elsewhere if claim.name in other.answer.claims]
    return {
        "not shown": 1 - len(claim.values) / claim.given,
        "given for another field too": float(bool(_twins(claim, lesson))),
        **_against_the_learner(claim, lesson.guess, [other.guess for other in elsewhere]),
        **_on_its_page(claim, [other for other in lesson.answer.claims.values() if other is not claim]),
        **_against_other_pages(claim, [other for other in claims if other.values]),
    }


def _against_the_learner(claim: FieldClaim, guess: WrapperReading, elsewhere: Sequence[WrapperReading]) -> Features:
    found, confidence = guess.values.get(claim.name, []), guess.confidence.get(claim.name, 0.0)
    agreement = share_found(claim.values, found, claim.field.type)
    differs = bool(claim.values and found and not agreement)
    is_constant = any(other.values.get(claim.name) == found for other in elsewhere)
    taken = [
        guess.confidence[name]
        for name, values in guess.values.items()
        if name != claim.name and share_found(claim.values, values, "text") > OVERLAPPING >= agreement
    ]
    return {
        "learner agrees": float(agreement > OVERLAPPING),
        "learner overlaps": float(0 < agreement <= OVERLAPPING),
        "learner differs": confidence if differs else 0.0,
        "learner differs and is sure": confidence**4 if differs else 0.0,
        "learner differs, with one value for several pages": float(differs and is_constant),
        "learner has it for another field": max(taken, default=0.0),
    }


def _on_its_page(claim: FieldClaim, others: Sequence[FieldClaim]) -> Features:
    labels = frozenset[str]().union(*(name_words(f"{seen.label} {seen.line.place}") for seen in claim.sightings))
    is_named = not labels.isdisjoint(_names(claim))
    is_aside = bool(claim.values) and all(seen.line.is_aside for seen in claim.sightings)
    return {
        "labelled with the field's name": float(is_named),
        "labelled with another field's name": float(not is_named and any(labels & _names(other) for other in others)),
        "in a menu or advert": float(is_aside),
        "a link in a menu or advert": float(is_aside and all(seen.line.is_link for seen in claim.sightings)),
        "in meta tags or scripts too": float(len({seen.line.source for seen in claim.sightings}) > 1),
    }


def _against_other_pages(claim: FieldClaim, others: Sequence[FieldClaim]) -> Features:
    places = {seen.line.place for seen in claim.sightings}
    labels = {seen.label for seen in claim.sightings} - {""}
    in_place = any(any(seen.line.place in places for seen in other.sightings) for other in others)
    by_label = sum(any(seen.label in labels for seen in other.sightings) for other in others)
    return {
        "same label as on other pages": math.log1p(by_label),
        "other place than on other pages": float(bool(claim.values and others) and not in_place and not by_label),
    }


def _names(claim: FieldClaim) -> frozenset[str]:
    return name_words(" ".join((claim.name.rpartition(".")[2], *claim.field.aliases)))
