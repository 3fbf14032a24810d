"""One spelling for text that people would call the same, and its words. This is the only tokeniser."""

import re
import unicodedata
from collections import Counter
from functools import cache

import opencc
import regex

HAN = "\u3400-\u9fff\uf900-\ufaff"
has_han = re.compile(f"[{HAN}]").search
# Of a word in an alphabet, with the marks that words hold in Hebrew, Arabic and the Indic scripts, such as Thai.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u05f3\u064b-\u0652\u0900-\u0963\u0970-\u0eff\u0f71-\u103f\u1780-\u17d3"
LETTER = rf"(?:[^\W\d_{HAN}]|[{_MARKS}])"
VULGAR_FRACTIONS = "¼-¾⅐-⅞"
CURRENCY_SIGNS = "$¢-¥֏؋৳฿៛\u20a0-\u20c0﷼＄￠￡￥￦"  # for a character class, as HAN is
has_currency_sign = re.compile(rf"[{CURRENCY_SIGNS}元]|zł|Kč|\bkr\b|руб").search

# Marks that writers may leave out: accents (but й is a letter of its own), Hebrew and Arabic vowels, and variant
# selectors. The vowel marks of Hindi or Thai are never left out, and tell words apart.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u0652\ufe00-\ufe0f](?<![иИ]\u0306)"
)
_FRACTION_AFTER_DIGIT = re.compile(rf"[{VULGAR_FRACTIONS}](?<=\d.)")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

_NEEDS_RESPELLING = re.compile(r"[.,]\d|[-/] ?\d|-\D\d").search
_DIGIT_CHAIN = re.compile(r"(?:(?<!\d)\d+|(?<![^\s(]))(?:[.,]\d+)+")
_COMMAS_GROUP = re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?").fullmatch
_POINTS_GROUP = re.compile(r"\d+(?:\.\d{3,}){2,}(?:,\d+)?|\d{1,3}\.\d{3},\d+").fullmatch
_SIGNED_CURRENCY = re.compile(rf"-[{CURRENCY_SIGNS}](?=\d)")
_SPACED_PAIR = re.compile(r"(?<=\d) ?([-/]) ?(?=\d)")


def _token_pattern(letter: str) -> str:
    # Digits part from letters, so that "SD1300IS" and "SD1300 IS" have the same words.
    pair = r"(?<![\d./-])\d\d?[-/]\d\d?(?![-/.]?\d)"  # 1/2 and 1-2 are not 12; a longer chain is a date or a code
    number = r"(?:(?<![^\s(:=])-)?\d+(?:\.\d+)*"
    grade = r"\b(?:[a-z]#|(?:[a-d]{1,3}|o)-$)"  # C#, and the grade A-
    return rf"{grade}|(?:{pair}|{number}|{letter}+)(?:\+\++|\+(?![a-z\d]))?"


# Most tokens are plain words, and most places start none. Testing for those first takes two fifths off the time.
_ASCII_TOKENS = re.compile(rf"(?=[a-z\d-])(?:[a-z]++(?![#+-])|{_token_pattern('[a-z]')})").findall
_TOKENS = regex.compile(rf"[{HAN}]+|" + _token_pattern(rf"[[\p{{L}}\p{{M}}\p{{Nl}}]--[{HAN}]]"), regex.V1).findall


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def fold(text: str) -> str:
    """Lower case, without accents or full-width forms, in Simplified script."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", _FRACTION_AFTER_DIGIT.sub(r" \g<0>", text))
    text = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", text)).casefold()
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return str(_simplifier().convert(text)) if has_han(text) else text


def split_camel_case(name: str) -> str:
    """With a space where markup starts a word by a capital, as in itemPrice and ISBNCode."""
    return _HUMP.sub(" ", name)


def script_of(text: str) -> str:
    """The writing system of most of the text, such as LATIN or CJK. A wide character counts for several letters."""
    sizes: Counter[str] = Counter()
    for letter in filter(str.isalpha, text):
        sizes[unicodedata.name(letter, "").partition(" ")[0]] += len(letter.encode())
    return max(sizes, key=sizes.__getitem__, default="")


def _respelt_chain(found: re.Match[str]) -> str:
    """Digits joined by points and commas, with a point as the only decimal mark."""
    chain = found[0]
    if _COMMAS_GROUP(chain):
        return chain.replace(",", "")
    if _POINTS_GROUP(chain):
        return chain.replace(".", " ").replace(",", ".")
    if chain[0] == ".":
        return "0" + chain
    return chain.replace(",", "." if chain.count(",") == 1 and "." not in chain else " ")


def tokens(folded: str) -> list[str]:
    """The words of a folded text, with each run of Chinese left whole."""
    if not folded.isascii():
        folded = folded.replace("−", "-").replace("–", "-").replace("⁄", "/").replace("♯", "#")
    if _NEEDS_RESPELLING(folded):
        folded = _SPACED_PAIR.sub(r"\1", _SIGNED_CURRENCY.sub("-", _DIGIT_CHAIN.sub(_respelt_chain, folded)))
    found: list[str] = _ASCII_TOKENS(folded) if folded.isascii() else _TOKENS(folded)
    return found


def key(text: str) -> str:
    """The words run together: equal keys are equal values."""
    return "".join(tokens(fold(text)))


def words(text: str) -> list[str]:
    """The folded words and numbers, with Chinese segmented. -5, 1.5, 1/2, C++ and C# are each one word."""
    folded = fold(text)
    runs = tokens(folded)
    if folded.isascii() or not has_han(folded):
        return runs
    import rjieba  # its dictionary takes a moment to load, and most projects never need it

    return [word for run in runs for word in (rjieba.cut(run) if has_han(run) else [run])]
