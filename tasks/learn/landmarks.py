"""Selectors that tell a template's pages from the site's other pages, at the cost of a lookup or two."""

from collections.abc import Sequence
from itertools import islice

from selectolax.lexbor import LexborNode

from untemplate.tasks.html.tree import lineage, siblings
from untemplate.tasks.learn import selectors
from untemplate.tasks.learn.sheet import Sheet

# A majority of this many survives the loss of an optional block or two.
MOST_LANDMARKS = 5
# A landmark is on nearly all of the template's pages.
PRESENCE = 0.95
# Further from the values than this, markup is the site's frame, which error pages have too.
LEVELS_UP = 3


def _step(node: LexborNode, sheet: Sheet) -> str:
    names = [n for n in selectors.classes(node) if n in sheet.classes and selectors.name_cost(n) == selectors.CLASS]
    return ".".join([selectors.tag(node), *names[:1]])


def landmarks(values: Sequence[LexborNode], own: Sequence[Sheet], foreign: Sequence[Sheet]) -> tuple[str, ...]:
    """`values` are the elements of one record on the first own page, its core field last."""
    distance: dict[str, float] = {}
    for rank, value in enumerate(values):
        for level, node in enumerate(islice(lineage(value), LEVELS_UP)):
            if node.parent is None or node.tag in ("html", "head", "body") or node.parent.tag == "head":
                break
            for near in siblings(node)[:12]:
                # The core field's own place is what an error page is most likely to share.
                frame = rank == len(values) - 1 and near.mem_id == node.mem_id
                far = level + (near.mem_id != node.mem_id) + 2 * LEVELS_UP * frame
                for step in (_step, lambda node, _: selectors.tag(node)):
                    css = f"{step(node.parent, own[0])} > {step(near, own[0])}"
                    distance[css] = min(far + LEVELS_UP * ("." not in css), distance.get(css, 99))

    def share(css: str, sheets: Sequence[Sheet]) -> float:
        return sum(sheet.reader.tree.css_first(css) is not None for sheet in sheets) / max(1, len(sheets))

    elsewhere = {css: share(css, foreign) for css in distance if share(css, own) >= PRESENCE}
    rarest = min(elsewhere.values(), default=0.0)
    telling = [css for css, seen in elsewhere.items() if seen <= rarest + 1 - PRESENCE]
    return tuple(sorted(telling, key=lambda css: (distance[css], css))[:MOST_LANDMARKS])
