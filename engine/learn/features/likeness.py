"""Features of likeness: what the values look like, by themselves and beside the field's known values."""

import math
import re
from collections.abc import Callable

from untemplate.engine.learn.features.feature import FALLS, RISES, UNKNOWN, Feature, mean
from untemplate.engine.learn.features.values import MOST_VALUES, RuleValues
from untemplate.engine.learn.seeds.forms import LONGEST_TYPED, letters, number_of, typed_spans
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.shapes import Shape, shape_distance, terms
from untemplate.engine.learn.seeds.spans import FOUND_BY_LOOK
from untemplate.engine.values.amounts.money import read_money
from untemplate.engine.values.times.relative_dates import read_shift
from untemplate.engine.wrapper.reader import has_digit

# Pages are full of shorter numbers, which count things.
SHORTEST_CODE = 3
# As in "about 11 months ago".
LONGEST_RELATIVE = 24
# In characters. A longer text is a sentence that has a number in it.
LONGEST_NUMBER = 40
# Bounds on the work: how many of a rule's texts, or of the known codes, a feature looks at.
NUMBERS_READ, TEXTS_TESTED, TEXTS_FOR_WORDS, CODES_MEASURED = 8, 12, 15, 50
# A text with this many separators is a list, however many more it has.
MANY_SEPARATORS = 3
# Added to the spread of the known values' log lengths, which is 0 if they are all of one length.
LEAST_SPREAD = 0.2
_SEPARATORS = (" | ", " - ", " / ", "、", "; ")


def fits_type(text: str, profile: FieldProfile) -> bool:
    kind = profile.field.type
    if kind == "url":
        return " " not in text.partition(",")[0].rstrip("0123456789wx ") and ("/" in text or "." in text)
    if kind == "id" and profile.has_digits:
        return bool(has_digit(text)) and len(text) >= min([SHORTEST_CODE, *map(len, profile.values[:CODES_MEASURED])])
    if kind == "text" and profile.is_core and not profile.values:  # a rank or a year is no record's name
        return any(map(str.isalpha, text))
    if kind in ("date", "datetime") and len(text) <= LONGEST_RELATIVE and read_shift(text):
        return True
    return bool(has_digit(text) and typed_spans(text, kind)) if kind in FOUND_BY_LOOK else True


def format_share(text: str, profile: FieldProfile) -> float:
    """How much of a text is written in the standard format that the field's name implies."""
    if profile.format is None:
        return UNKNOWN
    found = re.search(profile.format.pattern, text[: 2 * LONGEST_TYPED])
    return len(found[0]) / len(text) if found else 0.0


def _typed_share(text: str, profile: FieldProfile) -> float:
    if profile.field.type not in FOUND_BY_LOOK:
        return UNKNOWN
    return sum(end - start for start, end in typed_spans(text, profile.field.type)[:1]) / len(text)


def has_currency(text: str) -> bool:
    money = read_money(text) if len(text) <= LONGEST_TYPED else None
    return bool(money and money.symbol)


def _each_text(test: Callable[[str, FieldProfile], float]) -> Callable[[RuleValues], float]:
    return lambda values: mean(test(text, values.profile) for text in values.texts[:TEXTS_TESTED])


def _numbers(values: RuleValues) -> list[float]:
    """None but for a numeric field. A text without a number counts as 0."""
    texts = values.texts[:NUMBERS_READ] if values.profile.similarity.numeric else []
    return [number_of(text) or 0.0 for text in texts if len(text) < LONGEST_NUMBER]


def _currency(values: RuleValues) -> float:
    is_numeric = values.profile.similarity.numeric
    return mean(map(has_currency, values.texts[:NUMBERS_READ])) if is_numeric else values.shape.has_currency


def _magnitude(values: RuleValues) -> float:
    return mean(math.log1p(abs(number)) for number in _numbers(values) if number)


def _has_leading_zero(text: str, profile: FieldProfile) -> bool:
    return profile.similarity.numeric and text[0] == "0" and text[:2].isdigit()


def _is_on_own_host(values: RuleValues) -> float:
    if values.shape.is_link <= 1 / 2:
        return UNKNOWN
    hosts = {_host(url) for row in values.close for url in row.page.view.addresses}
    return mean(_host(text) in hosts or text[0] == "/" for text in values.texts) if hosts else UNKNOWN


def _host(url: str) -> str:
    return url.partition("//")[2].partition("/")[0]


def _of_shape(name: str, part: str, compared: bool = False) -> Feature[RuleValues]:
    return Feature(f"likeness: {name}", lambda values: getattr(values.shape, part), compared=compared)


LIKENESS: list[Feature[RuleValues]] = [
    _of_shape("log length", "log_length", compared=True),
    _of_shape("digits", "digits"),
    _of_shape("Chinese characters", "han"),
    _of_shape("punctuation", "punctuation"),
    _of_shape("capitals", "capitals"),
    _of_shape("spaces", "spaces"),
    _of_shape("starts with a capital", "starts_with_capital"),
    _of_shape("ends a sentence", "ends_sentence"),
    _of_shape("is a link", "is_link"),
    Feature("likeness: has a currency", _currency, compared=True),
    Feature("likeness: of the type", _each_text(fits_type), RISES, least_weight=1.5),
    Feature("likeness: share of the type", _each_text(_typed_share)),
    Feature("likeness: in the field's format", _each_text(format_share), RISES),
    Feature("likeness: not in the field's format", _each_text(lambda t, p: format_share(t, p) == 0), FALLS),
    Feature("likeness: clipped", _each_text(lambda text, _: text.endswith(("...", "…", "…]")))),
    Feature(
        "likeness: separators", _each_text(lambda text, _: min(MANY_SEPARATORS, sum(map(text.count, _SEPARATORS))))
    ),
    Feature("likeness: commas", _each_text(lambda text, _: min(MANY_SEPARATORS, sum(map(text.count, ",，"))))),
    Feature("likeness: zero", lambda values: mean(not number for number in _numbers(values)), FALLS),
    Feature("likeness: fraction", lambda values: mean(bool(n % 1) for n in _numbers(values) if n)),
    Feature("likeness: size of the number", _magnitude),
    Feature("likeness: leading zero", _each_text(_has_leading_zero), FALLS),
    Feature("likeness: on the site's own host", _is_on_own_host),
]


def _distance(values: RuleValues) -> float:
    return float(shape_distance(values.shape, values.profile.shape))


def _distance_for_unevenness(values: RuleValues) -> float:
    unevenness = values.profile.unevenness
    return -_distance(values) / (1 / 2 + (1 if math.isnan(unevenness) else unevenness))


def _longer(values: RuleValues) -> float:
    return values.shape.log_length - values.profile.shape.log_length


def _odd_lengths(values: RuleValues) -> float:
    usual, room = values.profile.shape.log_length, 1 / 2 + 2 * values.profile.length_spread
    return mean(abs(math.log1p(len(i.text)) - usual) > room for row in values.close for i in row.items[:MOST_VALUES])


def _familiar(values: RuleValues) -> float:
    return mean(values.profile.familiar(terms(text)) for text in values.texts[:TEXTS_FOR_WORDS])


def _more_familiar_to_another(values: RuleValues) -> float:
    words = frozenset().union(*map(terms, values.texts[:TEXTS_FOR_WORDS]))
    return max((other.familiar(words) for other in values.field.others), default=0) - values.profile.familiar(words)


def _more(part: str) -> Feature[RuleValues]:
    at = Shape._fields.index(part)
    return Feature(f"likeness: more {part.replace('_', ' ')}", lambda v: v.shape[at] - v.profile.shape[at])


LIKENESS_TO_KNOWN: list[Feature[RuleValues]] = [
    Feature("likeness: longer", _longer),
    Feature("likeness: length in spreads", lambda v: abs(_longer(v)) / (LEAST_SPREAD + v.profile.length_spread)),
    Feature("likeness: odd lengths", _odd_lengths, FALLS),
    Feature("likeness: shape", lambda values: -_distance(values), RISES, compared=True),
    Feature("likeness: shape, for how the known differ", _distance_for_unevenness, RISES),
    Feature("likeness: shape of the nearest known", lambda v: -shape_distance(v.profile.shapes, v.shape).min(), RISES),
    *map(_more, ("digits", "punctuation", "capitals", "starts_with_digit", "ends_sentence")),
    Feature("likeness: more values", lambda v: math.log(mean(len(row.items) for row in v.close) / v.profile.count)),
    Feature("likeness: magnitude", lambda values: _magnitude(values) - values.profile.magnitude),
    Feature("likeness: familiar", _familiar, compared=True),
    Feature("likeness: familiar against the known", lambda values: _familiar(values) - values.profile.familiarity),
    Feature("likeness: more familiar to another field", _more_familiar_to_another),
    Feature("likeness: a known value", _each_text(lambda text, profile: letters(text) in profile.spellings)),
]
