"""A column's type from its name and values. A wrong type is worse than text, so nearly every value must agree."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import islice

from untemplate.engine.tables.values import DAY_NUMBER, UNIT_IN_NAME
from untemplate.engine.values import find_spans, parse_date, parse_number, typed_key
from untemplate.engine.values.amounts.measures import find_measure
from untemplate.engine.values.amounts.money import read_money
from untemplate.engine.values.amounts.numbers import find_numbers
from untemplate.engine.values.amounts.units import kind_of, unit_named
from untemplate.engine.values.folding import HAN, fold, split_camel_case
from untemplate.engine.values.times.relative_dates import read_shift
from untemplate.schemas.fields import FieldType

# Room for a few stray cells in a long column, and for none in a short one.
AGREEMENT = 0.95
# Three seeds may be rated 4, 5 and 3 on a site that also has 4.5. So many values show that there are no decimals.
LEAST_WHOLE = 50
# What is counted in hundreds has no halves, as stars and bathrooms have.
LEAST_LARGE_COUNT = 100
# So many letters tell a counted word, whatever its ending.
STEM_LENGTH = 4
# No value of a type other than text and url is longer.
LONGEST_VALUE = 80

_MISSING = re.compile(
    r"[-–—?/.]+|n[/.]?a\.?|nan|null|nil|none|unknown|not available|tb[acd]|k\. ?a\.|暂无|未知|不详|待定|面议"
).fullmatch
_AMOUNT = r"[-−]?(?:\d{1,3}(?:[, ']\d{3})+(?:\.\d+)?|\d{1,3}(?:[. ']\d{3})+(?:,\d+)?|\d+(?:[.,]\d+)?)"
_IS_BARE = re.compile(rf"{_AMOUNT}(?:[eE][-+]\d\d?)?").fullmatch
_DIALLED = r"\+?\(?(?:\d[ ()./-]{0,3}){7,15}"
_HAS_TIME = re.compile(r"\d[:h]\d\d|\d ?(?:[ap]\.?m\b|h\b|uhr|[点點时時시])|\dT\d", re.IGNORECASE).search
_COUNTED = re.compile(rf"\+?(?: ([^\W\d{HAN}]{{3,}}(?: [a-z]+)?|in stock)| ?([{HAN}]{{1,4}}))").fullmatch

_ID_NAMES = (
    r"\b(?:isbn|issn|ean|upc|gtin|asin|sku|doi|vin|zip|postcode|postal|code)\b|\w id$|[书编文货]号|[代编条]码|邮编"
)
_DATE_NAMES = (
    r"\b(?:date|datum|fecha|born|released?|published|posted|created|updated|expires"
    r"|deadline|listed|added|when|starts|ends)\b|日期|时间"
)
_LENGTH_NAMES = r"\b(?:duration|length|runtime|(?:run|running|total|lap|finish) time)\b|[时片]长|用时"
_NAMES_A_COUNT = re.compile(
    r"\b(?:count|num|number of|qty|year|rank|population|pages?|(?:vote|review|rating|view|comment|follower|like)s)$"
    r"|^(?:num|number of|n) |[人页次条票个]数$|数量|销量|年份|排名|评[价论]$"
).search

Test = Callable[[str], object]


def _shaped(pattern: str) -> Test:
    return re.compile(pattern, re.IGNORECASE).fullmatch


def _is_all(text: str, type: FieldType) -> bool:
    """Whether the text is one value of the type, with nothing beside it but a weekday."""
    spans = list(islice(find_spans(text, type), 2)) if len(text) <= LONGEST_VALUE else []
    if len(spans) != 1:
        return False
    rest = text[: spans[0][0]] + " " + text[spans[0][1] :]
    if type in ("date", "datetime"):
        rest = re.sub(
            r"(?i)^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)\b|(?:星期|周).|г\.", "", rest
        )
    return not re.search(r"\w", rest)


def _is_money(text: str) -> bool:
    return bool(_is_all(text, "money") and (money := read_money(text)) and money.symbol)


def _is_date(text: str) -> bool:
    """Digits alone, or three short numbers as in the version 1.2.10, need a name that says date."""
    if re.fullmatch(r"\d+(?:[-./]\d+)?|\d\d?\.\d\d?\.\d\d?", text) or not _is_all(text, "date"):
        return bool(re.search(r"\d", text) and read_shift(text))
    return bool((date := parse_date(text)) is None or date.month)


def _is_named_date(text: str) -> bool:
    return bool(re.match(DAY_NUMBER, text) or _is_all(text, "date") or read_shift(text))


def _is_moment(text: str) -> bool:
    return _is_all(text, "datetime")


def _is_duration(text: str) -> bool:
    """100 m is a length, 30 years an age, and 19:30 a time of day."""
    is_something_else = re.fullmatch(r"[\d:.]+|[\d.,]+ ?(?:[mMdDwWyYS年分'\"]|years?|yrs?)|\d+'.*|\d+0s", text)
    return not is_something_else and _is_all(text, "duration") and bool(typed_key(text, "duration"))


# A type, the test of its values, and the words that its name must hold, if the values alone prove nothing.
_TYPES: list[tuple[FieldType, Test, str]] = [
    ("url", _shaped(r"(?:https?://|www\.)\S+"), ""),
    ("phone", _shaped(_DIALLED), r"\b(?:phone|telephone|tel|mobile|fax)\b|电话|手机|传真"),
    ("id", _shaped(r"(?=.*\d)(?:\S+(?: \S+)?|[\d ]+)"), _ID_NAMES),
    (
        "boolean",
        _shaped(
            r"true|false|yes|no|y|n|ja|nein|oui|non|s[íì]|sim|não|да|нет|はい|いいえ|是|否|有|无|[✓✔✅✗✘❌]\ufe0f?"
        ),
        "",
    ),
    ("boolean", _shaped("[01]"), r"^(?:is|has|can) |^是否"),
    ("money", _is_money, ""),
    ("date", _is_date, ""),
    ("date", _is_named_date, _DATE_NAMES),
    ("datetime", lambda text: (_HAS_TIME(text) and _is_moment(text)) or _is_date(text), ""),
    ("phone", _shaped(rf"(?=\+\d+[ (-]|(?:\(\d{{3}}\) ?|\d{{3}}[-./])\d{{3}}[-.]\d{{4}}$){_DIALLED}"), ""),
    ("id", _shaped(r"\d{10,}|97[89](?:-?\d){10}|\d{9}x"), ""),
    ("money", lambda text: _IS_BARE(text) or _is_money(text), r"\b(?:price|cost)\b|(?<!评)价"),
    ("duration", _is_duration, ""),
    ("duration", lambda text: _is_all(text, "duration") and not text.endswith("m"), _LENGTH_NAMES),
    ("number", _shaped(rf"{_AMOUNT}(?:e[-+]\d\d?|[万亿]\+?|(?<=\.\d)(?-i:w)\+?)?"), ""),
]


def infer_type(name: str, values: Sequence[str]) -> FieldType:
    texts = [unicodedata.normalize("NFKC", value) for value in values if not _MISSING(value.lower())]
    words = re.sub(r"[\W\d_]+", " ", fold(split_camel_case(name))).strip()
    if not texts:
        return "text"
    type = _agreed_type(words, texts)
    # Among amounts and dates, a few cells say "Call for price" or "Coming soon". Among titles, a few are "1984".
    with_digits = [text for text in texts if re.search(r"\d", text)]
    if type == "text" and len(texts) / 2 < len(with_digits) < len(texts):
        type = _agreed_type(words, with_digits)
        is_bare = type in ("number", "integer") and all(map(_IS_BARE, with_digits))
        return "text" if type in ("id", "url") or (is_bare and not _NAMES_A_COUNT(words)) else type
    return type


def _agreed_type(words: str, texts: Sequence[str]) -> FieldType:
    for type, test, hint in _TYPES:
        if re.search(hint, words) and _agree(texts, test):
            return _refined(type, words, texts)
    return _type_of_quantities(words, texts)


def _agree(texts: Sequence[str], test: Test) -> bool:
    """Stops at the first value too many, since some tests are slow."""
    allowed = int(len(texts) * (1 - AGREEMENT) + 1e-9)
    failures = (text for text in texts if not test(text))
    return len(list(islice(failures, allowed + 1))) <= allowed


def _refined(type: FieldType, words: str, texts: Sequence[str]) -> FieldType:
    if type == "date":
        if all(re.fullmatch(r"\d{4}", text) for text in texts) and not re.search(r"\bdate\b|日期", words):
            return "integer"  # years
        has_times = any(re.match(DAY_NUMBER, text) and not text.isdigit() for text in texts)
        return "datetime" if has_times else "date"
    if type != "number":
        return type
    # As a number, a code would lose its leading zeros or its last digits.
    if any(re.match(r"0\d|\d{16}", text) for text in texts):
        return "text"
    if _NAMES_A_COUNT(words):
        is_whole = all(typed_key(text, "integer") or parse_number(text) is None for text in texts)
    else:
        is_whole = len(texts) >= LEAST_WHOLE and not any(re.search(r"\.\d|,\d\d?(?!\d)|e-", text) for text in texts)
    return "integer" if is_whole else "number"


def _type_of_quantities(words: str, texts: Sequence[str]) -> FieldType:
    """Numbers with units of one kind, or with one word for what they count, as in "1,204 reviews"."""
    kind = _measured(texts[0])
    if kind and _agree(texts, lambda text: _measured(text) == kind):
        return "number"
    counted = _counted(texts[0])
    is_countable = _is_countable(fold(counted))
    is_grouped = any(re.match(r"\d{1,3}[,. ]\d{3} ", text) for text in texts)
    # One value, such as "12 monkeys", may be a name, and so may a word with a capital, as in "12 Elm".
    is_name = (len(set(texts)) == 1 and _stem(counted) not in words) or (
        counted != counted.lower() and not is_countable and not is_grouped
    )
    if not counted or is_name or not _agree(texts, lambda text: _stem(_counted(text)) == _stem(counted)):
        return "text"
    is_large = is_grouped or any((parse_number(text) or 0) >= LEAST_LARGE_COUNT for text in texts)
    return _refined("number", "count" if is_countable or is_large else words, texts)


def _measured(text: str) -> str | None:
    """The kind of unit, if the text is a number with one."""
    measure = find_measure(text) if len(text) <= LONGEST_VALUE and not re.fullmatch(r"\d+(?:0s|[A-Z])", text) else None
    is_all = measure and measure.start == 0 and measure.end >= len(text.rstrip(".")) and "-" not in text[1:]
    return kind_of(measure.unit) if measure and measure.unit and is_all else None


def _counted(text: str) -> str:
    """The word after the number."""
    number = next(find_numbers(text), None) if text[:1].isdigit() and len(text) <= LONGEST_VALUE else None
    found = _COUNTED(text, number.end) if number else None
    return found[1] or found[2] if found else ""


def _stem(word: str) -> str:
    return fold(word).removesuffix("s")[:STEM_LENGTH]


def _is_countable(word: str) -> bool:
    return bool(_NAMES_A_COUNT(word) or _NAMES_A_COUNT(f"{word}s"))


def unit_in_name(name: str) -> str | None:
    """The unit of a header such as "Weight (kg)"."""
    return unit_named(found[1].strip()) if (found := UNIT_IN_NAME.search(name)) else None
