"""How one column writes its values, where a single value does not show it."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeVar

_SMALL_AND_WIDE_FORMS = range(0xFE50, 0xFFEF)
# Against so many values that agree, the others are slips of the pen.
SETTLING_SHARE = 0.95

DateOrder = Literal["MDY", "DMY", "YMD"]
Span = tuple[int, int]
Spans = Iterator[Span]
Choice = TypeVar("Choice")


class Notation(NamedTuple):
    """The defaults read a value that stands alone."""

    locale: str | None = None  # gives the words for months, sizes, units and currencies
    decimal_mark: str | None = None  # settles 1.275 and 1,275
    letter_sizes: bool | None = None  # whether K, M and B are sizes, and not kelvins, metres and bytes
    w_is_wan: bool | None = None  # whether 1.5w is 1.5万, and not watts
    unit: str | None = None  # of the field, into which other units are converted
    takes_bare: bool = True  # whether a number without a unit is in the field's
    takes_units: bool = True  # false where most numbers are bare or count things
    fractions: bool = True  # whether 3/4 is a fraction, and not a score
    accounting: bool = False  # whether (45.00) is negative
    is_yuan: bool = False  # whether ¥ is, where no locale says
    date_order: DateOrder = "MDY"
    last_year: int | None = None  # the latest that a two-digit year can be; by default, this year
    is_minguo: bool = False  # whether a two-digit year is of Taiwan's era
    date_format: str | None = None  # the field's
    month_language: str | None = None  # settles a name that languages give to different months
    short_clock: int | None = 1  # the seconds in the last part of a duration such as 1:30; None if nothing says
    is_nepali: bool = False  # whether the years are of Nepal's calendar, which is not converted
    is_open: bool = False  # nothing settles the decimal mark or the date order, so a value that needs it is none

    def other_way(self) -> "Notation":
        """With the other decimal mark, and with day and month exchanged."""
        return self._replace(
            decimal_mark="." if self.decimal_mark == "," else ",",
            date_order="DMY" if self.date_order == "MDY" else "MDY",
        )


ALONE = Notation()


class ColumnSetting(NamedTuple):
    """What is known of a column besides its values."""

    locale: str | None
    is_declared: bool  # by the user, and not just by the page
    date_format: str | None = None
    may_guess: bool = True  # where two readings are about as likely


def proven(evidence: "Counter[Choice]", usual: Choice | None, setting: ColumnSetting) -> Choice | None:
    """The convention that the values prove or, if they leave it open, the locale's. None is a doubt.

    Values that agree outrank even a declared locale: a German site's embedded JSON still writes 12.50.
    """
    for choice, count in evidence.items():
        if count >= SETTLING_SHARE * evidence.total():
            return choice
    return usual if setting.is_declared or not evidence else None


def two_readings(text: str, read: object, other: object, is_open: bool, locales: str) -> list[str]:
    """The doubt about a column, by one of its values."""
    outcome = f"is read as {read}, but could be {other}"
    if is_open:
        outcome = f"could be {read} or {other}, so such values are left out"
    return [f"{text} {outcome}. Set the site's locale, such as {locales}."]


class _PlainCharacters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isdecimal():
            plain = str(int(character))
        elif character.isspace() or unicodedata.category(character) == "Cf":
            plain = " "
        else:
            plain = unicodedata.normalize("NFKC", character) if code in _SMALL_AND_WIDE_FORMS else character
        self[code] = plain if len(plain) == 1 else character
        return self[code]


_PLAIN = _PlainCharacters(str.maketrans({"−": "-", "–": "-", "‑": "-", "’": "'", "٫": ".", "٬": ",", "〜": "~"}))


def plain(text: str) -> str:
    """The text with ASCII digits, signs and spaces. Each character keeps its place, so spans hold for both."""
    if text.isascii() and text.isprintable():
        return text
    # A mark of the writing direction would part a minus sign from its number.
    return text.replace("-\u200e", " -").replace("−\u200e", " -").translate(_PLAIN)
