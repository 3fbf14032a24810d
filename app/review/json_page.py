"""A JSON reply as a page that a person can read and click: a line for each key, and an element for each value."""

import html
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.replies import DECODER
from untemplate.engine.page.text import tidy
from untemplate.engine.page.tree import lineage

# A browser is slow to lay out more.
MOST_LINES = 20_000

_STYLE = """
    body { font: 14px/1.5 ui-monospace, monospace; overflow-wrap: anywhere }
    .part > div { margin-left: 4px; padding-left: 16px; border-left: 1px solid #dde1e8 }
    .part::before { content: attr(title); color: #596273 }
"""


def as_tree(source: str) -> LexborHTMLParser:
    """The keys are drawn by the style sheet, so that only values are text."""
    pieces = _markup("", DECODER.decode(source))
    body = "".join(islice(pieces, 2 * MOST_LINES))
    note = "<p>The rest of this reply is too long to show.</p>" if next(pieces, None) else ""
    return LexborHTMLParser(f"<!doctype html><body><style>{_STYLE}</style><main>{body}</main>{note}")


def _markup(label: str, value: object) -> Iterator[str]:
    opening = f'<div class="part" title="{html.escape(label)}">'
    if isinstance(value, dict):
        yield opening
        for name, inner in value.items():
            yield from _markup(f"{name}: ", inner)
    elif isinstance(value, list):
        yield opening
        for number, inner in enumerate(value, 1):
            yield from _markup(f"{number}. ", inner)
    else:
        text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
        yield f'{opening}<span class="value">{html.escape(text)}</span>'
    yield "</div>"


class JsonValues:
    """Finds the elements of a record's values in such a tree."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._by_text: dict[str, list[LexborNode]] = defaultdict(list)
        for node in tree.css(".value"):
            self._by_text[tidy(node.text())].append(node)

    def _holding(self, text: str) -> list[LexborNode]:
        return self._by_text.get(text) or [
            node for own, nodes in self._by_text.items() if text in own for node in nodes
        ]

    def find(self, texts: Sequence[str]) -> list[LexborNode | None]:
        """The rarest value says where the record is, and each other is taken as near to it as it stands."""
        options = [self._holding(text) for text in texts]
        rarest = min(filter(None, options), key=len, default=None)
        around = {node.mem_id for node in lineage(rarest[0])} if rarest else set()

        def nearness(node: LexborNode) -> int:
            return sum(above.mem_id in around for above in lineage(node))

        return [max(nodes, key=nearness, default=None) for nodes in options]
