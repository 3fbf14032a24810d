"""A page's running text, and its sentences."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.text import INLINE, UNSEEN, raw_text
from untemplate.engine.values.folding import HAN

# Anything shorter is a label or a table cell, which template rules read. "生于杭州" and "Born in Rome" pass.
FEWEST_WORDS = 3
# Without full stops a whole page would be one sentence, too long to show and slow to read.
LONGEST_SENTENCE = 600

_NOT_RUNNING = UNSEEN | {"button", "footer", "h1", "head", "nav", "select", "svg", "textarea"}
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
# A full stop after one to three letters that start with a capital, as in "St." or "Aug.", ends no sentence.
_SENTENCE_END = re.compile(
    r"""[。！？]+[”’」』）]*|(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})[.!?]["'”’)]*\s(?=\W{0,2}[^\W\da-z])"""
)


def passages(tree: LexborHTMLParser) -> list[str]:
    """The visible text, a paragraph or a line at a time, without menus, the main heading and bare links."""
    found: list[str] = []
    pending: list[LexborNode | list[LexborNode]] = [tree.body] if tree.body else []
    while pending:
        current = pending.pop()
        if not isinstance(current, list):
            pending += reversed(list(_lines_and_blocks(current)))
        elif any(node.tag != "a" and _WORD.search(node.text()) for node in current):
            text = " ".join("".join(map(raw_text, current)).split())
            if len(_WORD.findall(text)) >= FEWEST_WORDS:
                found.append(text)
    return found


def _lines_and_blocks(element: LexborNode) -> Iterator[LexborNode | list[LexborNode]]:
    line: list[LexborNode] = []
    for child in element.iter(include_text=True):
        if child.tag in UNSEEN or child.tag == "img" or (child.tag == "sup" and child.text(strip=True)[:1] == "["):
            continue
        if child.tag in INLINE:
            line += [] if child.tag == "del" else [child]
            continue
        yield line
        line = []
        if child.tag not in _NOT_RUNNING:
            yield child
    yield line


def sentences(passage: str) -> Iterator[str]:
    """Each is a piece of the passage as it stands, so that it can be found on the page again."""
    start = 0
    for end in (*(found.end() for found in _SENTENCE_END.finditer(passage)), len(passage)):
        while start < end:
            stop = end
            if end - start > LONGEST_SENTENCE:
                limit = start + LONGEST_SENTENCE
                pause = max(passage.rfind(mark, start, limit) for mark in (", ", "; ", "，", "；"))
                stop = pause + 1 or passage.rfind(" ", start, limit) + 1 or limit
            if sentence := passage[start:stop].strip():
                yield sentence
            start = stop
