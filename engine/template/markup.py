"""Which of an element's names are likely to stay the same from page to page."""

import re
from enum import IntEnum
from functools import lru_cache


class StepNaming(IntEnum):
    """What a step of a selector goes by, from the most lasting to the least."""

    MEANING = 0  # itemprop, or a key in JSON
    CLASS = 1
    TAG = 2
    LOOKS = 3
    INDEX = 4
    GENERATED = 5


is_identifier = re.compile(r"-?[^\W\d][\w-]*").fullmatch
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte)-\w{5}|\d{4}|[a-zA-Z]\d+[a-zA-Z]+\d|\d[a-zA-Z]+\d+[a-zA-Z]|[a-z][A-Z][a-z]?[A-Z].?[A-Z]"
    r"|(?:^|[_-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}$|(?:__|--)(?=[\w-]{5,8}$)[\w-]*\d[\w-]*[a-zA-Z]"
).search
# Names that say where or how a node happens to be, not what it is.
_LOOKS = re.compile(
    r"(?:^|[_-])(?:odd|even|first|last|alt|active|selected|current|clearfix)(?:$|[_-])|\d$"
    r"|^(?:flex|grid|block|relative|absolute|bold|(?:text|font|bg|items|justify|border|rounded)-.*)$"
    r"|^(?:[mp][trblxy]?|[whd])-(?:auto|px|full|screen|fit|min|max|none|flex|block|inline|grid|sm|md|lg|xl|\d|\[)"
).search


@lru_cache(maxsize=1 << 15)
def naming(name: str) -> StepNaming:
    return StepNaming.GENERATED if _GENERATED(name) else StepNaming.LOOKS if _LOOKS(name) else StepNaming.CLASS


@lru_cache(maxsize=1 << 15)
def class_names(attribute: str) -> tuple[tuple[str, ...], str]:
    """The names that CSS can spell, and the first of them that is likely to last."""
    names = tuple(dict.fromkeys(filter(is_identifier, attribute.split())))
    return names, next((name for name in names if naming(name) == StepNaming.CLASS), "")
