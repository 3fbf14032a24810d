"""Selectors that tell a template's pages from the site's other pages, at the cost of a lookup or two."""

import math
from collections.abc import Sequence
from itertools import takewhile

from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.elements import Element
from untemplate.engine.template.markup import StepNaming
from untemplate.engine.template.naming import tag_step
from untemplate.engine.template.selectors import Selector, SelectorStep, as_css

# A majority of this many survives the loss of an optional block or two.
MOST_LANDMARKS = 5
# A landmark is on nearly all of the template's pages.
PRESENCE = 0.95
# Further from the values than this, markup is the site's frame, which error pages have too.
LEVELS_UP = 4
# Bounds on the work: the values, and the siblings of each, around which landmarks are looked for.
MOST_VALUES, MOST_SIBLINGS = 12, 12


def _steps(element: Element) -> tuple[SelectorStep, SelectorStep]:
    tag = tag_step(element)
    return SelectorStep(f"{tag.css}.{element.name}", StepNaming.CLASS) if element.name else tag, tag


def landmarks(values: Sequence[Element], own: Sequence[StudiedPage], foreign: Sequence[StudiedPage]) -> tuple[str, ...]:
    """`values` are the elements of one record on the first own page, its core field last."""
    values = [value for value in values if not value.scripts and "head" not in value.steps]
    if not values:
        return ()
    record = next(above for above in values[0].lineage() if all(map(above.holds, values)))
    distance: dict[Selector, float] = {}
    blocks: set[Selector] = set()  # the record's own, outermost parts
    for value in values[-MOST_VALUES:]:
        # The block that holds a value outlasts the value. In the site's frame, only a value's near surroundings tell.
        path = list(takewhile(lambda element: element is not record, value.lineage())) or [value]
        for height, element in enumerate(reversed(path[:LEVELS_UP])):
            if not element.parent or element.depth <= 1:
                continue
            for near in element.parent.children[:MOST_SIBLINGS]:
                # The core field's own place is what an error page is most likely to share.
                far = 2 * height + (near is not element) + LEVELS_UP * near.holds(values[-1])
                for outer, inner in zip(_steps(near.parent or near), _steps(near), strict=True):
                    selector = outer, inner.after(" > ")
                    if near is element and height == 0:
                        blocks.add(selector)
                    is_bare = "." not in as_css(selector)
                    distance[selector] = min(far + LEVELS_UP * is_bare, distance.get(selector, math.inf))

    def share(selector: Selector, pages: Sequence[StudiedPage]) -> float:
        return sum(bool(page.selection.select(selector, None)) for page in pages) / max(1, len(pages))

    # A page that has all the record's blocks, with nothing in some, is a sparse record of the same template.
    sparse = [
        page
        for page in foreign
        if len({css[1].css for css in blocks}) > 1 and all(share(css, [page]) for css in blocks)
    ]
    own, foreign = [*own, *sparse], [page for page in foreign if page not in sparse]
    elsewhere = {selector: share(selector, foreign) for selector in distance if share(selector, own) >= PRESENCE}
    rarest = min(elsewhere.values(), default=0.0)
    telling = [selector for selector, seen in elsewhere.items() if seen <= rarest + 1 - PRESENCE]
    nearest = sorted(telling, key=lambda selector: (distance[selector], selector))[:MOST_LANDMARKS]
    return tuple(as_css(selector) for selector in nearest if distance[selector] <= distance[nearest[0]] + LEVELS_UP)
