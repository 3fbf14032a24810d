"""The few selectors that are worth trying for a value, of the dozens that could name its element."""

from collections import defaultdict
from collections.abc import Sequence

from untemplate.engine.learn.propose.origins import ValueOrigin
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.elements import Element, within
from untemplate.engine.template.markup import StepNaming
from untemplate.engine.template.selectors import Selector, frailty

# Bounds on the work: the pages on which selectors are compared, and the groups of them that are kept.
PAGES_COMPARED, BEST_FITTING, WIDEST = 3, 4, 2
# A selector with more steps than this is no more exact.
EXACT_STEPS = 4

Found = tuple[tuple[Element, ...], ...]
"""What a selector finds on each compared page, the origin's own first."""


def value_selectors(
    origin: ValueOrigin, element: Element, pages: Sequence[StudiedPage], many: bool
) -> list[list[Selector]]:
    """Groups of selectors that find the same on the sample: of each, the least frail and the most exact."""
    namer = origin.row.page.namer
    compared = list(dict.fromkeys([origin.row.page, *pages[:: len(pages) // PAGES_COMPARED + 1]]))
    alike: dict[Found, list[Selector]] = defaultdict(list)
    for selector in namer.selectors(element, namer.own_steps(element), _top(origin, element)):
        alike[tuple([page.selection.select(selector, element.scripts) for page in compared])].append(selector)
    groups = [(found, sorted(selectors, key=frailty)) for found, selectors in alike.items() if element in found[0]]
    groups.sort(key=lambda group: (-_fit(group[0], origin, many), frailty(group[1][0])))
    # The widest are for labels and headings to narrow.
    widest = sorted(groups, key=lambda group: (-_pages_with_any(group[0]), len(group[0][0]) == 1, frailty(group[1][0])))
    return [_two_wordings(selectors) for selectors in dict([*groups[:BEST_FITTING], *widest[:WIDEST]]).values()]


def _top(origin: ValueOrigin, element: Element) -> Element | None:
    """A selector within a row names nothing beyond the row, or beyond its parent if the row runs on."""
    start = origin.row.start
    if start and start.holds(element):
        return start
    return start.parent if start and origin.row.holds(origin.piece) else None


def _pages_with_any(found: Found) -> int:
    return sum(map(bool, found))


def _fit(found: Found, origin: ValueOrigin, many: bool) -> float:
    """How well it finds the field's known values and no others or, where none is known, as many as the field has."""
    if _pages_with_any(found) <= len(found) / 2:
        return 0.0
    own = set(within(found[0], *origin.row.range) or found[0])
    if not origin.wanted:
        return (len(own) > 1) == many
    holding = sum(value in own or value.parent in own for value in set(origin.wanted))
    return round(holding / max(len(own), holding) * holding, 1)


def _two_wordings(selectors: Sequence[Selector]) -> list[Selector]:
    """Of selectors in the order of their frailty: the first, and the longest that goes only by names and tags."""
    named = [selector for selector in selectors if all(step.naming <= StepNaming.TAG for step in selector)]
    exact = max(named, key=lambda selector: min(len(selector), EXACT_STEPS), default=selectors[0])
    return list(dict.fromkeys([selectors[0], exact]))
