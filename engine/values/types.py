"""What each type of field does with text: find values in it, and give each a key that is equal for equal values."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from untemplate.engine.values.amounts import measures, money, number_columns, numbers
from untemplate.engine.values.amounts.numbers import decimal_key
from untemplate.engine.values.folding import key
from untemplate.engine.values.locales import known_locale
from untemplate.engine.values.notation import ALONE, ColumnSetting, Notation, Spans
from untemplate.engine.values.texts import booleans, codes, phones
from untemplate.engine.values.texts.brackets import whole_brackets
from untemplate.engine.values.times import date_columns, dates, datetimes, durations, relative_dates
from untemplate.schemas.fields import FieldType


class _Type(NamedTuple):
    key: Callable[[str, Notation], str]
    spans: Callable[[str], Spans]
    notation: Callable[[Sequence[str], ColumnSetting], tuple[Notation, list[str]]] | None = None
    value: Callable[[str], Any] | None = None  # of a key
    alternatives: tuple[Notation, ...] = ()  # other ways to read a value that stands alone


def _whole_text(text: str) -> Spans:
    if stripped := text.strip():
        yield text.index(stripped), text.index(stripped) + len(stripped)


def _integer_key(text: str, notation: Notation) -> str:
    measure = measures.find_measure(text, notation) if notation.unit else None
    needs_converting = measure and measure.unit not in (None, notation.unit)  # 1.275 kg is a whole number of grams
    value = measures.read_measure(text, notation if needs_converting else numbers.as_whole(text, notation))
    return decimal_key(value) if numbers.is_integer(value) else ""


def _money_key(text: str, notation: Notation) -> str:
    found = money.read_money(text, notation)
    return decimal_key(found.amount) if found else ""


def _datetime_key(text: str, notation: Notation) -> str:
    moment = datetimes.read_datetime(text, notation)
    return moment.isoformat() if moment else ""


_OTHER_NUMBERS = (
    Notation(decimal_mark=".", w_is_wan=False),
    Notation(decimal_mark=",", letter_sizes=True, w_is_wan=True, accounting=True),
)
_OTHER_DATES = (Notation(date_order="DMY"), Notation(date_order="YMD"), Notation(last_year=2099))
_TEXT = _Type(lambda text, _: key(text), _whole_text)
_TYPES: dict[FieldType, _Type] = {
    "text": _TEXT,
    "records": _TEXT,
    "id": _Type(lambda text, _: codes.id_key(text), codes.id_spans),
    "phone": _Type(phones.phone_key, phones.phone_spans, phones.phone_notation),
    "url": _Type(lambda text, _: codes.url_key(text), codes.url_spans),
    "number": _Type(
        lambda text, notation: decimal_key(measures.read_measure(text, notation)),
        numbers.number_spans,
        number_columns.amount_notation,
        float,
        _OTHER_NUMBERS,
    ),
    "integer": _Type(_integer_key, numbers.integer_spans, number_columns.integer_notation, int, _OTHER_NUMBERS),
    "money": _Type(_money_key, money.money_spans, money.money_notation, float, _OTHER_NUMBERS),
    "boolean": _Type(
        lambda text, _: {True: "true", False: "false", None: ""}[booleans.read_boolean(text)],
        booleans.boolean_spans,
        value=lambda key: key == "true",
    ),
    "date": _Type(
        lambda text, notation: str(dates.read_date(text, notation) or ""),
        dates.date_spans,
        date_columns.date_notation,
        lambda key: datetime.date.fromisoformat(f"{key}-01-01"[:10]),
        _OTHER_DATES,
    ),
    "datetime": _Type(
        _datetime_key,
        datetimes.datetime_spans,
        date_columns.datetime_notation,
        datetime.datetime.fromisoformat,
        _OTHER_DATES,
    ),
    "duration": _Type(
        lambda text, notation: decimal_key(durations.read_duration(text, notation)),
        durations.duration_spans,
        durations.duration_notation,
        lambda key: datetime.timedelta(microseconds=int(Decimal(key).scaleb(6))),
    ),
}


def typed_key(text: str, type: FieldType, notation: Notation = ALONE) -> str:
    """Equal for two spellings of one value; empty when the text holds no value of the type."""
    found = _TYPES[type].key(text, notation)
    return "" if notation.is_open and found != _TYPES[type].key(text, notation.other_way()) else found


def possible_keys(text: str, type: FieldType) -> set[str]:
    """The keys that a text could have in some column: 1.275 is 1275 in a German one."""
    kind = _TYPES[type]
    return {kind.key(text, notation) for notation in (ALONE, *kind.alternatives)} - {""}


def find_spans(text: str, type: FieldType) -> Spans:
    """Where the values of a type stand in a text, in order. A span includes a sign, a currency or a size."""
    return _TYPES[type].spans(text)


def find_value(text: str, type: FieldType) -> str:
    """The part of a text that gives its value: the first of the type or, of money, the present price.

    A number keeps its unit. A relative date is all the text after its label.
    """
    spans = money.price_spans(text) if type == "money" else find_spans(text, type)
    if type in ("number", "integer"):
        spans = measures.measure_spans(text, spans)
    for span in spans:
        start, end = whole_brackets(text, *span)
        return text[start:end].strip()
    if type not in ("date", "datetime"):
        return ""
    unlabelled = re.split(": |：", text)[-1].strip()
    return unlabelled if relative_dates.read_shift(unlabelled) else ""


def is_converted(type: FieldType) -> bool:
    """Whether the type's column holds `value_of` its keys, and not the text as it stands."""
    return _TYPES[type].value is not None


def value_of(key: str, type: FieldType) -> Any:
    """A key as a float, int, bool, date, datetime or timedelta; None for the empty key."""
    return (_TYPES[type].value or str)(key) if key else None


def column_notation(
    texts: Iterable[str],
    type: FieldType,
    locale: str | None = None,
    language: str | None = None,
    date_format: str | None = None,
    may_guess: bool = True,
) -> tuple[Notation, list[str]]:
    """How one rule or table column writes its values, and a sentence for each doubt that nothing could settle.

    `locale` is the site's setting, `language` what its pages declare, and `date_format` the field's. Without
    `may_guess`, a value with two likely readings has no key.
    """
    if (decide := _TYPES[type].notation) is None:
        return ALONE, []
    tag = locale or language
    setting = ColumnSetting(known_locale(tag) if tag else None, bool(locale), date_format, may_guess)
    return decide(sorted(texts), setting)
