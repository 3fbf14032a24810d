"""What a page says, apart from its own address and the date. Pages that say nothing new are how traps show."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache

# Besides a page's own language, since many pages declare none or the wrong one.
CALENDAR_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "sv")

_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d_]+")
# Clock times and tokens change without the page saying anything new.
_VOLATILE = re.compile(r"\d\d?:\d\d(?::\d\d)?|\d\.\d+ ?(?:ms|s|sec\w*)\b|\b[\da-f]{16,}\b")
_DATE_SIGN = re.compile(
    r"(?<!\d)(?:\d{1,4}\. ?\d\d?\.(?: ?\d{1,4})?|(?:1[89]|2[01])\d\d(?:[01]\d[0-3]\d)?|\d\d?[-/]\d\d?)(?!\d)"
    r"|\A\d\d?\Z"  # a day of the month, on its own
    r"|(?:星期|[周週]|礼拜|禮拜)[一二三四五六日天]|[(（][月火水木金土日][)）]|[月火水木金土日]曜日|[월화수목금토일]요일"
    r"|[\d〇一二三四五六七八九十廿初正冬腊]{1,4} ?[年月日号號년월일]|[初廿][一二三四五六七八九十]"
)
_DAY = re.compile(r"(?<![\d.,])\d\d?(?:st|nd|rd|th|er)?(?![.,]?\d)", re.IGNORECASE)


def text_phrases(runs: Iterable[str], place: str, language: str) -> list[int]:
    """Checksums of a page's runs of text. The numbers in `place`, its URL and pager, are left out of them."""
    own = {number.lstrip("0") for number in _DIGITS.findall(place)}
    text = "\0".join(_undated(run, language) for run in set(runs))
    text = _DIGITS.sub(lambda number: "" if number[0].lstrip("0") in own else number[0], text)
    return sorted({zlib.crc32(run) for run in text.encode(errors="replace").split(b"\0")})


def record_phrase(record: Mapping[str, Sequence[str]]) -> int:
    """A lone value may be no record at all, but the heading of an empty day in the records' own layout."""
    if len(record) == 1:
        record = {name: [_undated(value, "") for value in values] for name, values in record.items()}
    return zlib.crc32(json.dumps(record).encode())


@lru_cache(maxsize=4096)  # menus and labels come on every page
def _undated(run: str, language: str) -> str:
    run = _VOLATILE.sub("", run)
    names = _calendar_words(language)
    if not _DATE_SIGN.search(run) and names.isdisjoint(_WORD.findall(run.lower())):
        return run
    run = _DAY.sub("", _DATE_SIGN.sub(" ", run)).lower()
    return " ".join(word for word in re.findall(r"\w+", run) if word not in names)


@cache
def _calendar_words(language: str) -> frozenset[str]:
    """The names of months and weekdays, whole and short."""
    from babel import Locale, localedata  # slow to import

    codes = filter(localedata.exists, [language] if language else CALENDAR_LANGUAGES)
    tables = (table for code in codes for table in (Locale(code).months, Locale(code).days))
    names = " ".join(
        name
        for table in tables
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for name in table[context][width].values()
    )
    return frozenset(_WORD.findall(names.lower())) | (_calendar_words("") if language else frozenset())
