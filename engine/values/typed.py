"""Patterns that engine/induce uses."""

import re
from collections.abc import Iterable

from untemplate.engine.values import Date, parse_date, parse_number, typed_key

__all__ = ["Date", "parse_date", "parse_number", "typed_key"]

NUMBER_PATTERN = re.compile(r"(?:(?<![\w.])[-−])?(?:\d+(?:[.,'\s]\d{3}(?!\d))*(?:[.,]\d+)?|\.\d+)")
_MONTH = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä][riyg]|a[pbv]r|ju[nli]|giu|lug|aug|ago|aoû|se[pt]|o[ckut]t|nov|d[eéi][cz])"
    r"[^\W\d]{0,7}\.?"
)
DATE_PATTERN = re.compile(
    r"(?<!\d)(?:\d{4}\s*[-/.年]\s*\d{1,2}(?:\s*[-/.月]\s*\d{1,2}日?|月)?|\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d{2})"
    rf"|(?:\d{{1,2}}(?:st|nd|rd|th|\.)?[\s-]+(?:de )?)?\b{_MONTH}[\s,-]+(?:\d{{1,2}}(?:st|nd|rd|th)?,?\s+|de )?\d{{4}}"
    r"|[12]\d{3}年?)(?!\d)",
    re.IGNORECASE,
)
PATTERNS = {
    "number": NUMBER_PATTERN,
    "money": NUMBER_PATTERN,
    "date": DATE_PATTERN,
    "phone": re.compile(r"[+(]*\d[\d\s().\-/]{5,}\d"),
}
CURRENCY = re.compile(r"[$€£¥￥₹元]")
_DAY_AND_MONTH = re.compile(r"(?<!\d)(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}(?!\d)")


def writes_day_first(dates: Iterable[str]) -> bool:
    """Whether a column writes 27/01/2010 rather than 01/27/2010, judged by its unambiguous dates."""
    pairs = [(int(found[1]), int(found[2])) for text in dates if (found := _DAY_AND_MONTH.search(text))]
    return sum(first > 12 for first, _ in pairs) > sum(second > 12 for _, second in pairs)
