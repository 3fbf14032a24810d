"""Yes and no, in words and signs."""

import re

from untemplate.engine.values.folding import fold
from untemplate.engine.values.notation import Spans

_YES = (
    "true|yes|y|t|1|on|✓|✔|☑|✅|√|是|是的|有|对|支持|有货|可|可以|ja|oui|si|sim|tak|evet|ano|igen|kylla|да|はい|あり|有り|예"
    "|available|in ?stock"
)
_NO = (
    "false|no|n|f|0|off|✗|✘|✕|✖|×|❌|☐|否|不是|无|没有|不支持|无货|缺货|不可|不可以"
    "|nein|nee|non|nao|nie|hayır|ne|nem|nej|nei|ei|нет|いいえ|なし|无し|아니요|아니오"
    "|unavailable|not available|out ?of ?stock|sold ?out"
)
# A word may have a remark after it, as in "Yes, on request". "No. 5" and "no charge" are not answers.
_ANSWER = re.compile(
    rf"(?:https?://schema\.org/)?(?:({_YES})|{_NO})(?:[.!。]?$|(?<!\d)(?<!\b[a-z])(?: ?[,(;]| - ))"
).match
_CANDIDATES = re.compile(r"(?i:not available|in stock|out of stock|sold out)|https?://schema\.org/\w+|\w+|[^\w\s]")


def read_boolean(text: str) -> bool | None:
    found = _ANSWER(fold(text).strip())
    return bool(found[1]) if found else None


def boolean_spans(text: str) -> Spans:
    """A single letter or digit is an answer only if it is the whole text."""
    for found in _CANDIDATES.finditer(text):
        is_clear = len(found[0]) > 1 or not found[0].isascii() or found[0] == text.strip()
        if is_clear and read_boolean(found[0]) is not None:
            yield found.span()
