"""What a text looks like, apart from what it says."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from untemplate.engine.learn.seeds.forms import bag
from untemplate.engine.values.folding import HAN, has_currency_sign

Numbers = NDArray[np.float64]

# Of a long text, the start shows its shape and words.
PROFILED_CHARACTERS = 300

_KINDS = [re.compile(kind).findall for kind in (r"\d", f"[{HAN}]", r"[^\w\s]", r"[A-ZÀ-ÞА-Я]", r" ")]
_KIND_OF_BYTE = bytes(
    next((kind for kind, find in enumerate(_KINDS) if find(chr(code))), len(_KINDS)) for code in range(256)
)
_PICTURE = r"(?i)\.(?:jpe?g|png|webp|avif)\b"


class Shape(NamedTuple):
    log_length: float
    # The roots of the shares of each kind of character.
    digits: float
    han: float
    punctuation: float
    capitals: float
    spaces: float
    starts_with_digit: float
    ends_sentence: float
    starts_with_capital: float
    is_link: float
    is_picture: float
    has_currency: float


class Format(NamedTuple):
    """A standard way to write one kind of value, by which it is known without a label."""

    word: str  # what the taxonomy calls such a value
    pattern: str


FORMATS = (
    Format("email", r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
    Format("website", r"(?:https?://|www\.)[^\s<>\"]+"),
    Format("telephone", r"(?<![\w/.-])(?:\+\d{1,3}[ .-]?)?(?:\(\d{2,4}\) ?|\d{2,4}[ ./-])\d{3,4}[ .-]?\d{3,4}\b"),
    Format("isbn", r"(?<![\w.-])(?:97[89][ -]?)?(?:\d[ -]?){9}[\dX]\b"),
    Format("issn", r"(?<![\w.-])\d{4}-\d{3}[\dX](?![\w-])"),
    Format("doi", r"\b10\.\d{4,9}/[^\s?#\"]+"),
    Format("year", r"(?<![\d.,])(?:1[5-9]|20)\d\d(?!\d)"),
)
_FINDERS = [(standard.word, re.compile(standard.pattern).search) for standard in FORMATS]


def _count_kinds(text: str) -> list[int]:
    if text.isascii():  # this way is several times as quick
        kinds = text.encode().translate(_KIND_OF_BYTE)
        return [kinds.count(kind) for kind in range(len(_KINDS))]
    return [len(find(text)) for find in _KINDS]


@lru_cache(maxsize=1 << 16)
def shape(text: str) -> Shape:
    start = text[:PROFILED_CHARACTERS] or " "
    is_link = start.startswith(("http", "/", "www.")) and " " not in start
    shares = [math.sqrt(count / len(start)) for count in _count_kinds(start)]
    edges = start[0].isdigit(), text.endswith((".", "!", "。")), start[0].isupper()
    marks = is_link, is_link and bool(re.search(_PICTURE, start)), bool(has_currency_sign(start))
    return Shape._make((math.log1p(len(text)), *shares, *map(float, (*edges, *marks))))


def shape_distance(shapes: ArrayLike, other: ArrayLike) -> Numbers:
    apart = np.abs(np.subtract(shapes, other))
    distance: Numbers = apart[..., 1:].sum(axis=-1) + apart[..., 0] / 2
    return distance


@lru_cache(maxsize=1 << 16)
def terms(text: str) -> frozenset[str]:
    """Its words. A number counts by its length alone."""
    return frozenset(f"#{len(word)}" if word.isdigit() else word for word in bag(text[:PROFILED_CHARACTERS]))


@lru_cache(maxsize=1 << 16)
def format_words(text: str) -> tuple[str, ...]:
    """The words for the kinds of value that most of the text is written as."""
    if len(text) > PROFILED_CHARACTERS or text.replace(" ", "").isalpha():
        return ()
    if shape(text).is_picture:
        return ("image",)
    found = [word for word, find in _FINDERS if (match := find(text)) and 2 * len(match[0]) > len(text)]
    return (*found, "price") if shape(text).has_currency and shape(text).digits > 1 / 2 else tuple(found)
