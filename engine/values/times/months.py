"""The month that some words name, in any language."""

import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from untemplate.engine.garbage import without_collecting
from untemplate.engine.values import locales
from untemplate.engine.values.folding import LETTER, fold
from untemplate.engine.values.notation import Notation

ENGLISH_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# Abbreviations in other languages are also English words: "out 2020", "set 2020".
LONGEST_ABBREVIATION = 4

_ENGLISH = {name.lower()[:end]: n for n, name in enumerate(ENGLISH_MONTHS, 1) for end in (3, None)} | {"sept": 9}
_WORDS = re.compile(rf"{LETTER}+").findall
_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th", "of", "er", "o", "del"})
_BUDDHIST_ERA = "พ.ศ."  # the locale data has only the Gregorian calendar
_PATTERN_FIELD = re.compile(r"'([^']*)'|[A-Za-z]+")


class DateWords(NamedTuple):
    """The folded words with which one language, or several, write dates."""

    months: dict[str, int]  # 0 for a name that the languages give to different months
    fillers: frozenset[str]  # that stand between the parts, such as "de" in "5 de marzo de 2020"
    half_days: dict[str, str]  # "am" or "pm" for each word

    def month_in(self, words: list[str]) -> int | None:
        for start in range(len(words)):
            for end in range(len(words), start, -1):
                month = self.months.get(" ".join(words[start:end]))
                if month is not None and self.fillers.issuperset(words[:start] + words[end:]):
                    return month
        if not words:
            return None
        # Some languages join such a word to the month, as Basque does in "martxoaren".
        for cut in range(3 if len(words) > 1 else LONGEST_ABBREVIATION + 1, len(words[-1]) - 1):
            if words[-1][cut:] in self.fillers and (month := self.month_in([*words[:-1], words[-1][:cut]])):
                return month
        return None


def words_of(text: str) -> list[str]:
    return [word.removeprefix("ב") or word for word in _WORDS(fold(text))]  # Hebrew joins "in" to the month


def _leaves(table: object) -> Iterable[tuple[Any, Any]]:
    """The keys and values of nested tables. Babel keeps a table that extends another as a pair of the two."""
    if isinstance(table, tuple):
        table = table[1]
    if not isinstance(table, Mapping):
        return
    for key, value in table.items():
        if not isinstance(value, Mapping | tuple):
            yield key, value
        elif key != "narrow":
            yield from _leaves(value)


def _date_words(data: Mapping[str, Any]) -> DateWords:
    patterns = [pattern.pattern for _, pattern in _leaves(data.get("date_formats")) if hasattr(pattern, "pattern")]
    literals = [_PATTERN_FIELD.sub(r" \1 ", pattern) for pattern in patterns]
    if any("G" in pattern for pattern in patterns):
        literals += [_BUDDHIST_ERA] + [name for era, name in _leaves(data.get("eras")) if era == 1]
    # A name with a number in it, as in "tháng 3", has a shape of its own.
    names = [
        (n, name) for n, name in _leaves(data.get("months")) if isinstance(name, str) and not re.search(r"\d", name)
    ]
    months = _agreed((" ".join(words_of(name)), number) for number, name in names)
    halves = {"".join(words_of(name)): half for half, name in _leaves(data.get("day_periods")) if half in ("am", "pm")}
    return DateWords(months, _ORDINAL_ENDINGS.union(words_of(" ".join(literals))), halves)


def _agreed(months: Iterable[tuple[str, int]]) -> dict[str, int]:
    numbers = defaultdict(set)
    for name, number in months:
        numbers[name].add(number)
    return {name: found.pop() if len(found) == 1 else 0 for name, found in numbers.items()}


def _together(languages: Iterable[DateWords]) -> DateWords:
    months, fillers, halves = zip(*languages, strict=True)
    pairs = {pair for table in halves for pair in table.items()}
    meanings = Counter(word for word, _ in pairs)
    return DateWords(
        _agreed(pair for table in months for pair in table.items()),
        frozenset().union(*fillers),
        {word: half for word, half in pairs if meanings[word] == 1},
    )


@cache
def _own_words(locale: str) -> DateWords:
    return _date_words(locales.locale_data(locale)._data)


@cache
def _common_words() -> DateWords:
    return _together(map(_own_words, locales.COMMON_LANGUAGES))


@cache
def _words_by_language() -> dict[str, DateWords]:
    """Babel's files are read directly: through Locale, each would be merged with its parents and kept in memory."""
    from babel import localedata

    names = [name for name in sorted(localedata.locale_identifiers()) if re.fullmatch("[a-z]+(_[A-Z][a-z]+)?", name)]
    files = {name: Path(localedata.resolve_locale_filename(name)) for name in names}
    with without_collecting():  # which would take half of the time
        return {name: _date_words(pickle.loads(file.read_bytes())) for name, file in files.items()}


@cache
def world_words() -> DateWords:
    """Of all languages. They take half a second to load, so ask only for what looks like a date."""
    return _together(_words_by_language().values())


@lru_cache(maxsize=1 << 14)
def month_named(text: str, notation: Notation, is_sure: bool, is_any_language: bool) -> int | None:
    """The number of the month, 0 if languages disagree on it, or None if the text is no month.

    `is_sure` says that the text stands where hardly anything but a month would, so that an abbreviation counts.
    Without `is_any_language`, only the column's language and the common ones do.
    """
    words = words_of(text)
    for locale in filter(None, (notation.month_language, notation.locale)):
        if month := _own_words(locale).month_in(words):
            return month
    if len(words) == 1 and words[0] in _ENGLISH:
        return _ENGLISH[words[0]]
    is_word = max(map(len, words), default=0) > LONGEST_ABBREVIATION or not text.isascii()
    if not is_sure and not is_word:
        return None
    month = _common_words().month_in(words)
    return world_words().month_in(words) if month is None and is_any_language else month


def language_of_months(texts: Iterable[str], notation: Notation) -> str | None:
    """The language that knows most of a column's months, if one of them needs it: listopad is 10 or 11."""
    names = set(texts)
    if all(month_named(name, notation, True, True) != 0 for name in names):
        return None
    readings = {
        language: tuple(known.month_in(words_of(name)) or 0 for name in names)
        for language, known in _words_by_language().items()
    }
    most = max(sum(map(bool, months)) for months in readings.values())
    best = [language for language, months in readings.items() if sum(map(bool, months)) == most]
    return best[0] if len({readings[language] for language in best}) == 1 else None
