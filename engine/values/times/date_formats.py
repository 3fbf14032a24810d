"""Dates in a format that the user gave, such as %d/%m/%y. The directives are those of strptime."""

import re
from datetime import UTC, datetime

from untemplate.engine.values.folding import LETTER
from untemplate.engine.values.notation import ALONE, Notation, plain
from untemplate.engine.values.times.months import ENGLISH_MONTHS, month_named

_WORD = re.compile(rf"{LETTER}+")


def formatted_date(text: str, format: str, notation: Notation = ALONE) -> str:
    """The date in ISO 8601, as precise as the format. It is empty unless the whole text fits the format."""
    text = plain(text).strip()
    if "%b" in format or "%B" in format:
        format = format.replace("%b", "%B")
        text = _WORD.sub(lambda word: word[0] if word[0] in format else _in_english(word[0], notation), text)
    try:
        moment = datetime.strptime(text, plain(format))
        if moment.tzinfo:
            return moment.astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return ""
    if re.search("%[HI]", format):
        return moment.isoformat()
    parts = 3 if re.search("%[djuwaA]", format) else 2 if re.search("%[mB]", format) else 1
    return "-".join(moment.date().isoformat().split("-")[:parts])


def _in_english(word: str, notation: Notation) -> str:
    """strptime knows only English months."""
    month = month_named(word, notation, is_sure=True, is_any_language=True)
    return ENGLISH_MONTHS[month - 1] if month else word
