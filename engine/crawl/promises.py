"""Signs on a page of a list that there are more rows: a stated total, or a pager that only a browser can turn."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.crawl.api.envelope import read_envelope
from untemplate.engine.crawl.links import NEXT_WORDS
from untemplate.engine.page.replies import DECODER
from untemplate.engine.page.text import lines_of, runs_on

# A sentence that states a total is short. A longer one tells of something else.
LONGEST_STATEMENT = 120
# A control's purpose shows in the names of this many elements around it.
CONTEXT_DEPTH = 4

_COUNT = r"(?<![\d.,])(\d{1,3}(?:[,.\s]\d{3}){1,3}|\d{1,9})(?![\d+%万]|[.,]\d)"
_RANGE = r"\d[\d,.]*\s*(?:[-–—~]|to|bis|à|a)\s*\d[\d,.]*"
# The surest wording first.
_STATEMENTS = (
    rf"(?:{_RANGE}|(?:showing|viewing|viewed|displaying)\s+\d+)\s+(?:\w+\s+)?(?:of|out of|von|sur|de)\s+{_COUNT}"
    rf"|(?:共|总计|總計|找到|全)\s*(?:有|计|找到)?\s*{_COUNT}\s*[条條个個件项項家套部本篇筆]",
    rf"{_COUNT}\s+(?:results|matches|treffer|ergebnisse|résultats|resultados|\w+\s+found)\b"
    rf"|^(?:we\s+)?found\s+{_COUNT}\s|^total(?:\s+(?:results|records|items))?:?\s+{_COUNT}(?:\s+(?:records|items))?$",
)
_OTHER_THINGS = re.compile(
    r"review|comment|photo|image|rating|star|answer|repl(y|ies)|cart|basket|\b(about|over|more than|approx\w*)\s+\d"
    r"|评论|評論|评价|回复|图片|购物车|约",
    re.IGNORECASE,
)
_PAGER = re.compile(r"pagin|pager|paging|\bnav\b", re.IGNORECASE)
_NO_PAGER = re.compile(r"carousel|slide|swiper|slick|gallery|calendar|picker|review|comment", re.IGNORECASE)
_SURELY_PAGING = re.compile(
    r"\W*(next page|load more( \w+)?|(show )?more results|下一[页頁]|(点击)?加载更多)\W*", re.IGNORECASE
)


def total_in_reply(source: str) -> int | None:
    envelope = read_envelope(DECODER.decode(source), {})
    return envelope.total if envelope.rows else None


def total_in_text(tree: LexborHTMLParser, entity: str) -> int | None:
    """As in "1–20 of 480", or "480 jobs" for the entity job. A page that gives several in one wording states none."""
    blocks = (node for node in tree.css("body, body :not(script, style, noscript, option)") if not runs_on(node))
    lines = [line for block in blocks for line, _ in lines_of(block)]
    lines = [line.strip() for line in lines if len(line) <= LONGEST_STATEMENT and not _OTHER_THINGS.search(line)]
    for wording in (*_STATEMENTS, rf"^{_COUNT}\s+{re.escape(entity)}(?:e?s)?$"):
        found = [match for line in lines for match in re.finditer(wording, line, re.IGNORECASE)]
        if totals := {int(re.sub(r"\D", "", match[match.lastindex or 0])) for match in found}:
            return totals.pop() if len(totals) == 1 else None
    return None


def script_pager(tree: LexborHTMLParser, searches: bool = False) -> str | None:
    """The words on a button that leads to more rows, if no link does. A crawl that `searches` submits forms."""
    found = None
    for control in tree.css("a, button, [role=button], input[type=submit]"):
        words = control.text(strip=True) or control.attrs.get("aria-label") or control.attrs.get("value") or ""
        if not (NEXT_WORDS.fullmatch(words) or _SURELY_PAGING.fullmatch(words) or words.isdecimal()):
            continue
        context = _context(control)
        if not (control.attrs.get("href") or "#").startswith(("#", "javascript:")):
            if not words.isdecimal() or _PAGER.search(context):
                return None
        elif searches and "<form" in context:
            continue
        elif not words.isdecimal() and _is_enabled_pager(control, words, context):
            found = words
    return found


def _is_enabled_pager(control: LexborNode, words: str, context: str) -> bool:
    is_off = "disabled" in control.attributes or control.attrs.get("aria-disabled") == "true" or "disabled" in context
    is_bare = control.tag == "a" and control.attributes.keys().isdisjoint({"href", "onclick", "role"})
    if is_off or is_bare or "hidden" in control.attributes or _NO_PAGER.search(context):
        return False
    return bool(_SURELY_PAGING.fullmatch(words) or _PAGER.search(context))


def _context(control: LexborNode) -> str:
    names, node = [], control
    for _ in range(CONTEXT_DEPTH):
        names += [f"<{node.tag}", node.attrs.get("class") or "", node.attrs.get("id") or ""]
        if node.parent is None or not node.parent.is_element_node:
            break
        node = node.parent
    return " ".join(names)
