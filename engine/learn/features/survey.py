"""Features of every slot of a few rows, cheap enough for thousands. They decide where rules are proposed at all.

Each feature gives an array, with a number for each slot.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from untemplate.engine.learn.features.feature import FALLS, RISES, UNKNOWN, Feature, mean, measure
from untemplate.engine.learn.features.field import FIELD
from untemplate.engine.learn.features.likeness import fits_type, format_share
from untemplate.engine.learn.features.name_reader import PURELY, SAID, NameReader, Source
from untemplate.engine.learn.features.setting import heading_rank, read_number, source_of
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.propose.slots import FilledSlot, possible_values
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile, FieldProfiles
from untemplate.engine.learn.seeds.shapes import PROFILED_CHARACTERS, Numbers, Shape, shape, shape_distance, terms
from untemplate.engine.template.roles import Role
from untemplate.engine.template.slots import Slots

# A level of JSON counts as this many elements between a value and the page's heading.
ELEMENTS_A_LEVEL = 20
# The fields that are named around a slot are counted in the element this far above it.
LEVELS_FOR_COMPANY = 2
_ASIDE = Role.FRAME | Role.OTHERS | Role.REMARKS | Role.CONTROL


def is_aside(slot: FilledSlot) -> bool:
    return bool(slot.first.element.roles & _ASIDE) or slot.first.element.hidden


def distance_from_heading(slot: FilledSlot) -> float:
    """In elements. JSON has no layout, so there its depth stands in."""
    heading, element = slot.outline.main_heading, slot.first.element
    return abs(element.order - heading.order) if heading and not element.scripts else element.depth * ELEMENTS_A_LEVEL


class SlotSurvey:
    """The slots of some rows, with what can be said of them whatever the field."""

    def __init__(self, rows: Sequence[SampledRow], slots: Slots, profiles: FieldProfiles, names: NameReader) -> None:
        self.rows, self.template, self.profiles, self.reader = rows, slots, profiles, names
        self.slots = list(possible_values(rows, slots))
        self.values = [slot.value for slot in self.slots]
        self.names = [
            names.of_piece(s.row.page, s.first, text) for s, text in zip(self.slots, self.values, strict=True)
        ]
        self.best = np.array([own.best for own in self.names])
        self.shapes = np.array([shape(text) for text in self.values])
        self.counts = np.log([len(slot.cells[0][1]) for slot in self.slots])

    @cached_property
    def tables(self) -> Numbers:
        return np.array([own.table for own in self.names])

    @cached_property
    def words(self) -> list[frozenset[str]]:
        return [terms(text) for text in self.values]

    @cached_property
    def _features(self) -> dict[str, Any]:
        return measure(SLOT, self)

    def describe(self, profile: FieldProfile) -> dict[str, Any]:
        field = SurveyedField(self, profile)
        features = self._features | measure(FIELD, profile) | measure(SLOT_AS_FIELD, field)
        return features | measure(SLOT_AS_KNOWN, field) if profile.values else features


class SurveyedField(NamedTuple):
    survey: SlotSurvey
    profile: FieldProfile

    @property
    def at(self) -> int:
        return self.survey.profiles.place_of[self.profile.name]

    @property
    def named(self) -> Numbers:
        return self.survey.best[:, self.at]


def _each_slot(test: Callable[[FilledSlot], float]) -> Callable[[SlotSurvey], list[float]]:
    return lambda survey: list(map(test, survey.slots))


def _of_shape(part: str) -> Feature[SlotSurvey]:
    return Feature(f"likeness: {part.replace('_', ' ')}", lambda survey: survey.shapes[:, Shape._fields.index(part)])


def _share_of_title(survey: SlotSurvey) -> list[float]:
    titles = (letters(slot.outline.title) for slot in survey.slots)
    pairs = zip((letters(text[:PROFILED_CHARACTERS]) for text in survey.values), titles, strict=True)
    return [len(own) / len(title) if own and own in title else 0.0 for own, title in pairs]


def _share_of_page(slot: FilledSlot) -> float:
    return sum(len(piece.text) for piece in slot.cells[0][1]) / max(1, slot.outline.length)


def _fields_named(survey: SlotSurvey) -> list[float]:
    return [survey.reader.company(slot.first.element, slot.outline, LEVELS_FOR_COMPANY) for slot in survey.slots]


SLOT: list[Feature[SlotSurvey]] = [
    *map(_of_shape, ("log_length", "digits", "punctuation", "capitals", "spaces", "ends_sentence", "is_link")),
    Feature("template: values", lambda survey: survey.counts),
    Feature("template: fill", lambda survey: [len(slot.cells) / len(survey.rows) for slot in survey.slots], RISES),
    Feature("template: on other pages", lambda survey: [survey.template.constancy(s.first.text) for s in survey.slots]),
    Feature("template: labelled", _each_slot(lambda slot: slot.slot[1] is not None)),
    Feature("template: share of the page", _each_slot(_share_of_page)),
    Feature("cut: is one of several facts", _each_slot(lambda slot: slot.fact is not None)),
    Feature("setting: is one text", _each_slot(lambda slot: slot.first.is_one_text)),
    Feature("setting: source", _each_slot(lambda slot: source_of(slot.first.element))),
    Feature("setting: read", _each_slot(lambda slot: read_number(slot.first.read))),
    Feature("setting: aside", _each_slot(is_aside), FALLS),
    Feature("setting: heading rank", _each_slot(lambda slot: heading_rank(slot.first.element))),
    Feature("setting: near heading", _each_slot(lambda slot: -math.log1p(distance_from_heading(slot)))),
    Feature("setting: in a link", _each_slot(lambda slot: "a" in slot.first.element.steps)),
    Feature("setting: in rows", lambda survey: survey.rows[0].start is not None),
    Feature("agreement: share of the title", _share_of_title),
    Feature("agreement: places", lambda s: [len(slot.row.page.spelling(slot.value)) for slot in s.slots]),
    Feature("name: of something else", lambda survey: [own.is_otherwise for own in survey.names], FALLS),
    Feature("name: any field's", lambda survey: survey.best.max(axis=1)),
    Feature("nearness: fields named", _fields_named),
]


def _from(source: Source) -> Feature[SurveyedField]:
    def said(field: SurveyedField) -> Numbers:
        own = field.survey.tables[:, source, :, field.at]
        return own[:, SAID] * (1 + own[:, PURELY]) / 2

    return Feature(f"name: {source.name.lower()}", said, RISES)


def _in_format(field: SurveyedField) -> list[float] | float:
    return [format_share(text, field.profile) for text in field.survey.values] if field.profile.format else UNKNOWN


SLOT_AS_FIELD: list[Feature[SurveyedField]] = [
    Feature("name: best", lambda field: field.named, RISES),
    Feature("name: best of any slot", lambda field: field.named.max()),
    *map(_from, Source),
    Feature("likeness: of the type", lambda f: [fits_type(text, f.profile) for text in f.survey.values], RISES),
    Feature("likeness: in the field's format", _in_format, RISES),
]


def _familiar(field: SurveyedField) -> Numbers:
    return np.array([field.profile.familiar(words) * min(1, len(words) / 2) for words in field.survey.words])


SLOT_AS_KNOWN: list[Feature[SurveyedField]] = [
    Feature("likeness: shape", lambda field: -shape_distance(field.survey.shapes, field.profile.shape), RISES),
    Feature("likeness: longer", lambda field: field.survey.shapes[:, 0] - field.profile.shape.log_length),
    Feature("likeness: more values", lambda field: field.survey.counts - math.log(field.profile.count)),
    Feature("likeness: familiar", _familiar, RISES),
]


def _best_names(survey: SlotSurvey) -> list[float]:
    """For each field but the core ones, how well its best named slot is named."""
    fields = survey.profiles.fields.values()
    return [float(survey.best[:, at].max()) for at, profile in enumerate(fields) if not profile.is_core]


def _worded_alike(survey: SlotSurvey) -> float:
    texts = (profile for profile in survey.profiles.fields.values() if profile.values and profile.field.type == "text")
    return mean(float(_familiar(SurveyedField(survey, profile)).max()) for profile in texts)


def _known_words(survey: SlotSurvey) -> float:
    """Of the words that known records have in common, the share on the pages. In another language it is near 0."""
    common = {word for profile in survey.profiles.fields.values() for word in profile.common_words}
    shown = frozenset().union(*survey.words)
    return mean(word in shown for word in common)


SITE: list[Feature[SlotSurvey]] = [
    Feature("topic: fields named", lambda survey: mean(_best_names(survey)), RISES),
    Feature("topic: least named field", lambda survey: min(_best_names(survey), default=UNKNOWN), RISES),
]
SITE_AS_KNOWN: list[Feature[SlotSurvey]] = [
    Feature("topic: fields worded alike", _worded_alike),
    Feature("field: known words on the pages", _known_words),
]
