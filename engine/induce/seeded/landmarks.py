"""Selectors that tell a template's pages from the site's other pages, at the cost of a lookup or two."""

import math
from collections.abc import Sequence
from itertools import takewhile

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded.selectors import CLASS, classes, name_cost, tag
from untemplate.engine.induce.seeded.sheet import Sheet
from untemplate.engine.page.tree import common_ancestor, contains, lineage, siblings

# A majority of this many survives the loss of an optional block or two.
MOST_LANDMARKS = 5
# A landmark is on nearly all of the template's pages.
PRESENCE = 0.95
# Further from the values than this, markup is the site's frame, which error pages have too.
LEVELS_UP = 4


def _step(node: LexborNode) -> str:
    return ".".join([tag(node), *[name for name in classes(node) if name_cost(name) == CLASS][:1]])


def landmarks(values: Sequence[LexborNode], own: Sequence[Sheet], foreign: Sequence[Sheet]) -> tuple[str, ...]:
    """`values` are the elements of one record on the first own page, its core field last."""
    core = values[-1]
    record = common_ancestor(values)
    distance: dict[str, float] = {}
    for value in values:
        # The block that holds a value outlasts the value. In the site's frame, only a value's near surroundings tell.
        path = list(takewhile(lambda node: node.mem_id != record.mem_id, lineage(value))) or [value]
        for height, node in enumerate(reversed(path[:LEVELS_UP])):
            if node.parent is None or node.tag in ("html", "head", "body") or node.parent.tag == "head":
                continue
            for near in siblings(node)[:12]:
                # The core field's own place is what an error page is most likely to share.
                far = 2 * height + (near.mem_id != node.mem_id) + LEVELS_UP * contains(near, core)
                for css in (f"{_step(node.parent)} > {_step(near)}", f"{tag(node.parent)} > {tag(near)}"):
                    distance[css] = min(far + LEVELS_UP * ("." not in css), distance.get(css, math.inf))

    def share(css: str, sheets: Sequence[Sheet]) -> float:
        return sum(sheet.reader.tree.css_first(css) is not None for sheet in sheets) / max(1, len(sheets))

    elsewhere = {css: share(css, foreign) for css in distance if share(css, own) >= PRESENCE}
    rarest = min(elsewhere.values(), default=0.0)
    telling = [css for css, seen in elsewhere.items() if seen <= rarest + 1 - PRESENCE]
    nearest = sorted(telling, key=lambda css: (distance[css], css))[:MOST_LANDMARKS]
    return tuple(css for css in nearest if distance[css] <= distance[nearest[0]] + LEVELS_UP)
