"""A quick way to try selectors on an outline."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from untemplate.engine.template.elements import Element, within
from untemplate.engine.template.outline import Outline
from untemplate.engine.template.selectors import Selector, SelectorStep, as_css, as_path

_SIMPLE_STEP = re.compile(
    r"(?P<tag>[\w-]*)(?P<classes>(?:\.[\w-]+)*)(?:#(?P<id>[\w-]+))?"
    r'(?:\[(?P<attribute>[\w-]+)(?P<partly>\*)?="(?P<value>[^"\\]*)"\])?'
    r"(?::nth-of-type\((?P<nth>\d+)\))?(?P<classless>:not\(\[class\]\))?"
).fullmatch
_last = attrgetter("last")


class Selection:
    """Selectors on one page. It finds what CSS would, by looking steps up instead of walking the page for each."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._found: dict[tuple[str | None, Selector], tuple[Element, ...]] = {}
        self._index: dict[tuple[str | None, str], list[Element]] = defaultdict(list)
        for element in outline.elements:
            self._index[element.scripts, element.tag].append(element)
            for name in element.classes:
                self._index[element.scripts, f".{name}"].append(element)

    def select(self, selector: Selector, scripts: str | None) -> tuple[Element, ...]:
        if (found := self._found.get((scripts, selector))) is None:
            found = self._found[scripts, selector] = tuple(self._select(selector, scripts))
        return found

    def _select(self, selector: Selector, scripts: str | None) -> Sequence[Element]:
        last = selector[-1]
        if len(selector) == 1:
            return self._one_step(last, scripts)
        if not (outer := self.select(selector[:-1], scripts)) or not (own := self.select((last.after(""),), scripts)):
            return ()
        if last.joint == " ":
            found: list[Element] = []
            reached = -1
            for above in outer:
                if above.order > reached:
                    found += within(own, above.order + 1, reached := above.last)
            return found
        if last.joint == " > ":
            parents = set(outer)
            return [e for e in within(own, outer[0].order, max(map(_last, outer))) if e.parent in parents]
        following = {(element.last + 1, element.parent) for element in outer}
        return [element for element in own if (element.order, element.parent) in following]

    def _one_step(self, step: SelectorStep, scripts: str | None) -> Sequence[Element]:
        if scripts and step.css.startswith("*"):
            nodes = self.outline.view.select(scripts, f"..{step.key}")
        elif parts := _SIMPLE_STEP(step.css):
            return self._look_up(parts, scripts)
        else:
            nodes = self.outline.view.select(step.css)
        return sorted(set(map(self.outline.element_at, nodes)), key=attrgetter("order"))

    def _look_up(self, step: re.Match[str], scripts: str | None) -> Sequence[Element]:
        tag, classes, identity, attribute, partly, value, nth, classless = step.groups()
        first, *others = classes.split(".")[1:] or [""]
        found = self._index.get((scripts, f".{first}" if first else tag), [])
        if first and tag:
            found = [element for element in found if element.tag == tag]
        if nth:
            place = int(nth)
            found = [element for element in found if element.nth == place]
        for other in others:
            found = [element for element in found if other in element.classes]
        if identity:
            found = [element for element in found if element.attributes.get("id") == identity]
        if partly:
            found = [element for element in found if value in (element.attributes.get(attribute) or "")]
        elif attribute:
            found = [element for element in found if element.attributes.get(attribute) == value]
        if classless:
            found = [element for element in found if "class" not in element.attributes]
        return found

    def offer(self, selector: Selector, scripts: str | None) -> None:
        """Spare the page's view the search for a selector that has been tried here."""
        place = (scripts, as_path(selector)) if scripts else (as_css(selector), None)
        if place not in self.outline.view.selected:
            self.outline.view.selected[place] = [element.node for element in self.select(selector, scripts)]
