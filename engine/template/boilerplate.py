"""Each page's true title and main text: trafilatura for the one page, less what the site repeats on all of them."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.text import text_of, tidy
from untemplate.engine.values.folding import key
from untemplate.schemas.records import Page

SAMPLE_PAGES = 64
# A text on this share of a site's pages, and on three at least, is the site's and not the page's.
REPEATED_SHARE, FEWEST_REPEATS = 0.5, 3
# A shorter repeated text may be a label that makes sense of the value beside it.
SHORTEST_BOILERPLATE = 20

_BLOCKS = "p, li, div, section, nav, aside, header, footer, td, h2, h3, h4"
_TITLE_SEPARATORS = (" | ", " - ", " – ", " — ", " :: ", ": ", "_", "｜", "-")


class Document(NamedTuple):
    title: str
    text: str


def _title(tree: LexborHTMLParser) -> str:
    return text_of(node) if (node := tree.css_first("title")) else ""


def _affixes(title: str) -> Iterator[str]:
    """The starts and ends of a title that could be the site's name."""
    for separator in _TITLE_SEPARATORS:
        parts = title.split(separator)
        for count in range(1, len(parts)):
            yield separator.join(parts[:count]) + separator
            yield separator + separator.join(parts[count:])


def _blocks(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    """The blocks that could be boilerplate: long ones, and those that are nothing but links."""
    for node in tree.css(_BLOCKS):
        text = " ".join(node.text(separator=" ").split())
        is_long = len(text) * (1 if text.isascii() else 2) >= SHORTEST_BOILERPLATE
        if is_long or (text and key(text) == "".join(key(link.text()) for link in node.css("a"))):
            yield node, text


def _main_text(markup: str) -> str:
    # Its downloader, which is never used here, asks for SOCKS support on import.
    with warnings.catch_warnings(action="ignore"):
        import trafilatura  # slow to import, and few projects ask for documents
    return trafilatura.extract(markup, include_comments=False, favor_recall=True, fast=True) or ""


class Boilerplate(NamedTuple):
    blocks: frozenset[str]
    affixes: frozenset[str]
    headings: frozenset[str]  # whole titles and headings that many pages share

    @classmethod
    def of(cls, pages: Iterable[Page]) -> "Boilerplate":
        counts: tuple[Counter[str], ...] = Counter(), Counter(), Counter()
        read = 0
        for page in islice(pages, SAMPLE_PAGES):
            with suppress(BadPage):  # it is listed with its reason in `pages`
                tree = parse(page.body, page.content_type)
                tree.strip_tags(["script", "style"], recursive=True)
                counts[0].update({text for _, text in _blocks(tree)})
                counts[1].update(set(_affixes(_title(tree))))
                counts[2].update({_title(tree), *map(text_of, tree.css("h1, h2"))})
                read += 1
        least = max(FEWEST_REPEATS, REPEATED_SHARE * read)
        return cls(*(frozenset(text for text, n in counted.items() if n >= least) for counted in counts))

    def document(self, page: Page) -> Document:
        tree = parse(page.body, page.content_type)
        tree.strip_tags(["script", "style"], recursive=True)
        title = self._true_title(tree)
        # Innermost first, so that no node is touched after the one around it is gone.
        for node in reversed([node for node, text in _blocks(tree) if text in self.blocks]):
            node.decompose()
        return Document(title, _main_text(tree.html or ""))

    def _true_title(self, tree: LexborHTMLParser) -> str:
        whole = title = _title(tree)
        for affix in sorted(self.affixes.intersection(_affixes(whole)), key=lambda affix: (-len(affix), affix)):
            title = title.removeprefix(affix).removesuffix(affix)
        headings = [text for node in tree.css("h1, h2") if (text := text_of(node)) and text not in self.headings]
        confirmed = [text for text in headings if text in title or title in text]
        # A heading that the title bears out is the page's own wording. A title on every page says nothing.
        return tidy(next(iter(confirmed or (headings if whole in self.headings or not title else ())), title))
