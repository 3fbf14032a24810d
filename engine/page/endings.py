"""How deep markup nests and whether it is whole, found without parsing it."""

import re
from collections import Counter

# Parsing time grows with the square of the depth.
MAX_DEPTH = 1_000
SNIFFED = 1_024

_DOCUMENT_START = re.compile(r"<(?:!doctype|html|head|body)\b", re.IGNORECASE).search
_DOCTYPE = re.compile(r"<!doctype", re.IGNORECASE).search
_DOCUMENT_END = re.compile(r"</(?:html|body)", re.IGNORECASE).search
_UNFINISHED_TAG = re.compile(r"<(?:[a-z/!][^<>]*)?\Z", re.IGNORECASE).match
_BEFORE_CONTENT = re.compile(r"<(?:!doctype|html|/?head|/title|meta|link|body)\b", re.IGNORECASE).match
_TAG = re.compile(
    r"<!--.*?(?:-->|(?P<comment>\Z))|<(?P<raw>script|style|textarea)\b.*?(?:</(?P=raw)|(?P<text>\Z))"
    r"|<(?P<closing>/?)(?P<name>[a-z][^\s/<>]*)(?:[^<>]*(?P<slash>/)>)?",
    re.IGNORECASE | re.DOTALL,
)
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_CLOSED_BY_TWIN = {"a", "dd", "dt", "li", "option", "p", "td", "th", "tr"}
_SHIELDS = {"dl", "ol", "table", "ul"}
# HTML lets a document end while these are open.
_MAY_STAY_OPEN = {"html", "head", "body", "p"}


def nests_too_deep(html: str) -> bool:
    return len(_left_open(html)) > MAX_DEPTH


def breaks_off(html: str) -> bool:
    """Whether a document was cut short. HTML needs no </body> or </html>, so without them the other tags decide."""
    if not _DOCUMENT_START(html[:SNIFFED]) or _DOCUMENT_END(html):
        return False
    left_open = _left_open(html)
    if _UNFINISHED_TAG(html, html.rfind("<")) or not _MAY_STAY_OPEN.issuperset(left_open):
        return True
    if html.rstrip().endswith(">"):
        return _BEFORE_CONTENT(html, html.rfind("<")) is not None
    # It ends in text. That is valid, but not how a page ends that closes all its other paragraphs.
    closed, opened = html.count("</p>"), len(re.findall(r"<p[\s>]", html))
    return not _DOCTYPE(html[:SNIFFED]) or ("p" in left_open and 0 < closed == opened - 1)


def _left_open(html: str) -> list[str]:
    """Follow the open elements roughly as the parser would, in linear time. It stops once they are too many."""
    stack: list[str] = []
    open_now: Counter[str] = Counter()
    for tag in _TAG.finditer(html):
        comment, raw, text, closing, name, slash = tag.groups()
        if comment is not None or text is not None:
            return [*stack, raw or "-comment"]
        if not name or (name := name.lower()) in _VOID or (slash and open_now["svg"]):
            continue
        if open_now[name] and (closing or (name in _CLOSED_BY_TWIN and _unshielded(stack, name))):
            while (last := stack.pop()) != name:
                open_now[last] -= 1
            open_now[name] -= 1
        if not closing:
            stack.append(name)
            open_now[name] += 1
            if len(stack) > MAX_DEPTH:
                break
    return stack


def _unshielded(stack: list[str], name: str) -> bool:
    return next(tag for tag in reversed(stack) if tag == name or tag in _SHIELDS) == name
