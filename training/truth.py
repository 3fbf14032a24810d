"""Whether the values that a rule gives are the labelled ones."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from training.episodes import TrueRecord
from untemplate.engine.learn.features.feature import UNKNOWN, mean
from untemplate.engine.learn.seeds.forms import number_of
from untemplate.engine.values import possible_keys
from untemplate.schemas.fields import Field

# A date or number amid more text than this is not taken as read.
LONGEST_BY_VALUE = 60
# One with more than this many other letters beside it is right, but a bare one would be better.
SPARE_LETTERS, WORDY = 12, 0.9

_ISO_DATE = re.compile(r"(\d{4})-\d\d(?:-(\d\d))?").fullmatch


class RuleAccuracy(NamedTuple):
    f1: float
    precision: float


@lru_cache(maxsize=1 << 16)
def comparable(text: str, is_money: bool) -> object:
    """A text's letters and digits or, for a bare amount, its value."""
    is_amount = is_money and len(re.findall(r"[^\W\d]", text)) <= 4 and len(text) < 20
    if is_amount and number_of(text) is not None:
        return number_of(text)
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold()) or text


@lru_cache(maxsize=1 << 16)
def says(text: str, label: str, kind: str) -> bool:
    """Whether a short text in any language gives a label that is a plain number or an ISO date."""
    if kind not in ("date", "number") or len(text) > LONGEST_BY_VALUE or not any(map(str.isdigit, text)):
        return False
    if kind == "number":
        first = re.search(r"\d+(?:[.,\s]\d{3}(?!\d))*(?:[.,]\d+)?|$", text)[0]
        return bool(possible_keys(first, "number") & possible_keys(label.lstrip("-"), "number"))
    if not (date := _ISO_DATE(label)):
        return False
    numbers, year = {int(number) for number in re.findall(r"\d{1,9}", text)}, int(date[1])
    return bool(numbers & {year, year % 100}) and (not date[2] or int(date[2]) in numbers)


def right_values(texts: Sequence[str], labels: Sequence[str], field: Field, by_value: bool) -> tuple[float, int, int]:
    """How many of the texts are right, how many distinct ones there are, and how many are wanted."""
    is_money = field.type == "money"
    true, given = {comparable(label, is_money) for label in labels}, {comparable(text, is_money) for text in texts}
    wanted = len(true) if field.many else min(1, len(true))
    right: float = min(wanted, len(true & given))
    if by_value and not right and texts and any(says(texts[0], label, field.type) for label in labels):
        right = 1 if sum(map(str.isalpha, texts[0])) <= SPARE_LETTERS else WORDY
    return right, len(given), wanted


def tally(
    read: Sequence[tuple[Sequence[str], TrueRecord | None]], name: str, field: Field, is_core: bool, by_value: bool
) -> RuleAccuracy:
    """`read` has each row's texts and its true record. A row without one gives junk only if it has the core field."""
    right = found = wanted = 0.0
    for texts, record in read:
        if record is None and is_core:
            found += len(texts)
        elif record is not None and name in record:
            own = right_values(texts, record[name], field, by_value)
            right, found, wanted = right + own[0], found + own[1], wanted + own[2]
    if not right:
        return RuleAccuracy(0.0, 0.0 if found else UNKNOWN)
    # A row without a name loses its other values too.
    kept = mean(bool(texts) for texts, record in read if record) if is_core else 1
    return RuleAccuracy(2 * right / (found + wanted) * kept, right / found)
