"""What stands in a text to help its reader and is no part of it: ruby, footnote marks, tooltips and "Read more"."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from untemplate.engine.page.text import INLINE, is_cents

# A tooltip explains in a sentence. An element of that name with less text is the word that has the tooltip.
SHORTEST_TOOLTIP = 25
LONGEST_CONTROL = 40
CONTROL_TAGS = frozenset({"a", "button", "div", "label", "p", "span", "summary"})

TELLING_ATTRIBUTES = ("role", "popover")

_AID_ROLES = ("tooltip", "doc-noteref", "doc-backlink")
_AID_CLASS = re.compile(
    r"(?:tool-?tip|popover)[-_]*(?:text|content|body|inner|box|popup|bubble)|\bfootnote[-_]?(?:ref|mark|link)",
    re.IGNORECASE,
).search
_NOTE_CLASS = re.compile(r"note|\bfn|\bref|cite", re.IGNORECASE).search
_NOTE_MARK = re.compile(r"\[.*|[*†‡§¶]+|\(?\d{1,2}\)|[注註]\s*\d*", re.DOTALL).fullmatch
# A link such as "(12)" may be a count of reviews.
_LINKED_MARK = re.compile(r"\[\w{1,3}\]|[*†‡§¶]+").fullmatch
_NOTE_NUMBERS = re.compile(r"\d{1,2}(?:\s*[,–]\s*\d{1,2})*").fullmatch
# A raised number after one of these is a power: m², 10⁶.
_BASE = re.compile(r"(?:(?<![^\W\d])[a-zµм]{1,2}|[ск]м|inch|f[eo]+t|miles?|met[er]{2}s?|米|\))\Z", re.IGNORECASE).search
_NUMBER_BASE = re.compile(r"(?<![\d.,])(?:\d|10)\Z").search
_WORD_END = re.compile(r"(?:[^\W\d][.,]?|[%。，])\Z").search

_MORE = (
    r"(?:read|show|see|view) (?:more|less|all|full(?: \w+)?)|continue reading|weiterlesen"
    r"|(?:mehr|weniger) (?:lesen|anzeigen)|lire la suite|(?:voir|lire|afficher) (?:plus|moins)"
    r"|(?:leer|ver|mostrar|leia|ler) (?:más|mais|menos)|leggi (?:di più|tutto)|(?:lees|toon) meer"
    r"|читать (?:далее|дальше|полностью)|показать (?:ещё|еще|полностью)|続きを読む|もっと見る|더 ?보기"
    r"|(?:展[开開]|[阅閱][读讀]|查看|[显顯]示)(?:全部|全文|更多)|收起全[部文]"
)
_SAYS_MORE = re.compile(rf"\W*(?:{_MORE})\W*", re.IGNORECASE).fullmatch
# These words are also those of ordinary texts.
_MAY_SAY_MORE = re.compile(r"(\W*)(?:more|less|expand|collapse|mehr|更多|展[开開]|收起)(\W*)", re.IGNORECASE).fullmatch
_MORE_AT_END = re.compile(rf"(?:(?<=…)|(?<=\.\.\.))\s*(?:{_MORE})\W*\Z", re.IGNORECASE)


def may_be_aid(tag: str, classes: str) -> bool:
    """Without `TELLING_ATTRIBUTES`, no other element is one."""
    return tag in ("rt", "rp", "sup", "a") or classes == "tooltip" or _names_an_aid(classes)


def is_aid(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> bool:
    if tag in ("rt", "rp"):
        return True
    names = attributes.get("class") or ""
    if tag == "sup":
        return bool(_NOTE_CLASS(names)) or _is_footnote_mark(node)
    if attributes.get("role") in _AID_ROLES or "popover" in attributes:
        return True
    if tag == "a" and (attributes.get("href") or "").startswith("#"):
        first = node.first_child
        if (first is not None and first.tag == "sup") or _LINKED_MARK(node.text(strip=True)):
            return True
    if names == "tooltip" and len(attributes) == 1 and tag != "a":
        return not any(node.iter()) and len(node.text().encode()) >= SHORTEST_TOOLTIP
    return _names_an_aid(names)


@lru_cache(maxsize=1 << 14)
def _names_an_aid(names: str) -> bool:
    return bool(_AID_CLASS(names))


def _is_footnote_mark(sup: LexborNode) -> bool:
    text = sup.text(strip=True)
    if _NOTE_MARK(text) or sup.css_first('a[href*="#"]') is not None:
        return True
    if not _NOTE_NUMBERS(text) or _starts_fraction(sup):
        return False
    before = _text_just_before(sup)
    if before[-1:].isdigit():
        return len(text) != 2 and not _NUMBER_BASE(before)  # two digits may be cents
    return bool(_WORD_END(before)) and not (text in ("2", "3") and _BASE(before))


def joint_before(sup: LexborNode) -> str:
    """What keeps a raised number that is no footnote mark from becoming more digits of the number before it."""
    before, text = _text_just_before(sup), sup.text(strip=True)
    if not before[-1:].isdigit() or not text.lstrip("-−").isdecimal():
        return ""
    if _starts_fraction(sup):
        return " "
    if is_cents(sup, before):
        return "."
    return "^" if _NUMBER_BASE(before) else " "


def _starts_fraction(sup: LexborNode) -> bool:
    return sup.next is not None and sup.next.text().startswith(("/", "⁄"))


def _text_just_before(node: LexborNode) -> str:
    while node.prev is None and node.parent is not None and node.parent.tag in INLINE:
        node = node.parent
    return node.prev.text()[-LONGEST_CONTROL:] if node.prev is not None and node.prev.tag in INLINE else ""


def is_read_more(node: LexborNode, text: str) -> bool:
    """Whether an element with this text only unfolds or folds the text beside it."""
    text = " ".join(text.split())
    if not 1 < len(text) <= LONGEST_CONTROL:
        return False
    if _SAYS_MORE(text):
        return True
    if node.tag not in ("a", "button", "summary", "label") or not (bare := _MAY_SAY_MORE(text)):
        return False
    stays_here = node.attrs.sget("href").partition(":")[0] in ("", "#", "javascript")
    return stays_here or bool(bare[1] or bare[2])


def without_read_more(text: str) -> str:
    """A clipped text may end in those words without any element around them."""
    return text[:-LONGEST_CONTROL] + _MORE_AT_END.sub("", text[-LONGEST_CONTROL:])
