"""The selectors that could name an element, and a quick way to try them on an outline."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from untemplate.engine.page.data.nodes import DataNode, step_class, step_name
from untemplate.engine.template.keys import ANY_KEY
from untemplate.engine.template.markup import Naming, is_identifier, naming
from untemplate.engine.template.outline import Element, Outline, within

# The nearest named ancestors say what a block is; those further out only say where it is.
ANCESTORS_NAMED, NAMES_A_STEP, LONGEST_CHAIN = 3, 3, 5
# An attribute's value that is longer than this is data, and no name.
LONGEST_NAME = 40

_MEANINGFUL = ("itemprop", "property", "itemtype")
_NAMING = re.compile(r"name|rel|headers|type|role|data-[a-z-]+").fullmatch
_LOOKS = frozenset({"align", "bgcolor", "color", "size", "style", "target", "width"})
_LINK_KIND = re.compile(r"^tel:|^mailto:|^http|(?<![/:])/[a-z_-]{3,}(?=[/?.])", re.IGNORECASE)
_HASHED_END = re.compile(r"(.{4,}?(?:__|--))[\w-]{5,8}").fullmatch
_last = attrgetter("last")
_TELLING_TAGS = frozenset({"address", "article", "caption", "cite", "h1", "h2", "h3", "h4", "main", "time", "title"})


class Step(NamedTuple):
    css: str
    naming: Naming
    joint: str = ""  # to the step before it
    key: str = ""  # as a path into JSON spells it

    def after(self, joint: str) -> "Step":
        return _joined(self, joint)


@lru_cache(maxsize=1 << 14)
def _joined(step: Step, joint: str) -> Step:
    return Step(step.css, step.naming, joint, step.key)


Selector = tuple[Step, ...]


def as_css(selector: Selector) -> str:
    return "".join(step.joint + step.css for step in selector)


def as_path(selector: Selector) -> str:
    return "".join(("." if step.joint == " > " else "..") + step.key for step in selector)


@lru_cache(maxsize=1 << 14)
def frailty(selector: Selector) -> int:
    """Orders selectors that find the same on a sample: named before counted, and short before long."""
    is_adrift = len(selector) == 1 and selector[0].naming > Naming.CLASS
    own = sum(1 + step.naming for step in selector) + 2 * selector[-1].naming + 2 * Naming.GENERATED * is_adrift
    if selector[-1].key[:1] in ("", "["):
        return own
    # Data holds other records with the same keys. A path is safer for naming the very object that the key is in.
    return own + 2 * (len(selector) == 1) + sum(step.joint == " " for step in selector)


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


@lru_cache(maxsize=1 << 14)
def _key_step(key: str) -> Step:
    return Step(f".{step_class(key)}", Naming.MEANING, key=step_name(key))


def tag_step(element: Element) -> Step:
    if element.tag == ANY_KEY:
        return Step("*", Naming.MEANING, key="*")
    if isinstance(element.node, DataNode):
        return _key_step(element.node.key)
    return _tag_step(element.tag)


@lru_cache(maxsize=1 << 10)
def _tag_step(tag: str) -> Step:
    return Step(tag if is_identifier(tag) else "*", Naming.CLASS if tag in _TELLING_TAGS else Naming.TAG)


def indexed_step(element: Element) -> Step:
    step = tag_step(element)
    return Step(f"{step.css}:nth-of-type({element.nth})", Naming.INDEX, key=f"{step.key}[{element.nth - 1}]")


def _is_spellable(value: str) -> bool:
    """A replacement character may stand for a broken byte, which no selector matches."""
    return len(value) <= LONGEST_NAME and value.isprintable() and "\ufffd" not in value


def _named_steps(element: Element) -> list[Step]:
    """Ways to name the element by its own attributes, best first."""
    if isinstance(element.node, DataNode):
        steps = [*map(_key_step, element.node.types[:1]), tag_step(element)]
        return [step for step in steps if step.key not in ("_", "*")]
    tag = tag_step(element).css
    steps = [Step(f"{tag}.{name}", naming(name)) for name in element.classes[:8]]
    if 1 < len(steps) <= 6:
        steps.insert(1, Step(".".join([tag, *element.classes]), max(step.naming for step in steps)))
    for name in element.classes:
        if naming(name) == Naming.GENERATED and (stem := _HASHED_END(name)):
            steps.append(Step(f"{tag}[class*={_quoted(stem[1])}]", Naming.CLASS))
    for name, value in element.attributes.items():
        if not value:
            continue
        if name == "href":
            for kind in _LINK_KIND.findall(value)[:2]:
                steps.append(Step(f"{tag}[href*={_quoted(kind)}]", Naming.CLASS if ":" in kind else Naming.LOOKS))
        elif name == "id" and is_identifier(value):
            steps.insert(0, Step(f"{tag}#{value}", naming(value)))
        elif _is_spellable(value) and (name in _MEANINGFUL or _NAMING(name) or name in _LOOKS):
            is_data = name in _LOOKS or (name.startswith("data-") and (value in element.text or not value.isascii()))
            how = Naming.MEANING if name in _MEANINGFUL else max(naming(value), Naming.LOOKS if is_data else 0)
            steps.append(Step(f"{tag}[{name}={_quoted(value)}]", Naming(how)))
    return sorted(steps, key=lambda step: step.naming)


def has_twin(element: Element) -> bool:
    others = element.parent.children if element.parent else ()
    return element.nth > 1 or any(other.tag == element.tag and other is not element for other in others)


class Selection:
    """Selectors on one page. It finds what CSS would, by looking steps up instead of walking the page for each."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._found: dict[tuple[str | None, Selector], tuple[Element, ...]] = {}
        self._steps: dict[Element, list[Step]] = {}
        self._index: dict[tuple[str | None, str], list[Element]] = defaultdict(list)
        for element in outline.elements:
            self._index[element.scripts, element.tag].append(element)
            for name in element.classes:
                self._index[element.scripts, f".{name}"].append(element)

    def named_steps(self, element: Element) -> list[Step]:
        if element not in self._steps:
            self._steps[element] = _named_steps(element)[:NAMES_A_STEP]
        return self._steps[element]

    def best_step(self, element: Element) -> Step:
        if element.tag == "body":  # its classes name a section, which other pages of the template need not share
            return tag_step(element)
        return next((step for step in self.named_steps(element) if step.naming <= Naming.CLASS), tag_step(element))

    def own_steps(self, element: Element) -> list[Step]:
        steps = [*self.named_steps(element), tag_step(element)]
        if has_twin(element):
            steps.append(indexed_step(element))
            if not element.scripts and not element.attributes.get("class"):
                steps.append(Step(f"{tag_step(element).css}:not([class])", Naming.LOOKS))
        return list(dict.fromkeys(steps))

    def contexts(self, element: Element, top: Element | None = None) -> Iterator[tuple[Selector, str]]:
        """What may stand before the element's own step, and the joint. No ancestor beyond `top` is used."""
        yield (), ""
        ancestors = [e for e in islice(element.lineage(), 1, None) if e.depth and (not top or e.depth >= top.depth)]
        named = 0
        plain: Selector = ()
        indexed: Selector = ()
        exact: Selector = ()
        for height, above in enumerate(ancestors, 1):
            best, is_last = self.best_step(above), above is ancestors[-1]
            if height == 1 and best != tag_step(above):
                yield (tag_step(above),), " > "
            if named < ANCESTORS_NAMED and above.tag != "body" and (steps := self.named_steps(above)[:2] or [best]):
                is_named = steps[0].naming != Naming.TAG
                named += is_named
                if is_named:
                    yield from (((step,), " ") for step in steps)
                if height <= LONGEST_CHAIN and (named <= 1 and (is_named or height <= 2 or is_last)):
                    yield from (((steps[0], *chain), " > ") for chain in dict.fromkeys([plain, indexed]))
            if height <= LONGEST_CHAIN:
                if height > 1 and (is_last or height in (3, LONGEST_CHAIN)):
                    yield (best, *exact), " > "
                counted = indexed_step(above) if has_twin(above) else tag_step(above)
                if height == 1 and counted.naming == Naming.INDEX:
                    yield (counted,), " > "
                plain, indexed = (tag_step(above).after(" > "), *plain), (counted.after(" > "), *indexed)
                exact = (best.after(" > "), *exact)
        siblings = element.parent.children if element.parent and not element.scripts else [element]
        if at := siblings.index(element):
            earlier = self.best_step(siblings[at - 1])
            yield (earlier._replace(naming=max(earlier.naming, Naming.LOOKS)),), " + "

    def selectors(self, element: Element, steps: Sequence[Step], top: Element | None = None) -> list[Selector]:
        contexts = dict.fromkeys(self.contexts(element, top))
        return [(*context, step.after(joint)) for context, joint in contexts for step in steps]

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

    def _one_step(self, step: Step, scripts: str | None) -> Sequence[Element]:
        if scripts and step.css.startswith("*"):
            found_nodes = self.outline.view.select(scripts, f"..{step.key}")
            return sorted(set(map(self.outline.element_at, found_nodes)), key=lambda element: element.order)
        if parts := _SIMPLE_STEP(step.css):
            tag, classes, identity, name, value, nth = parts.groups()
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
            if name:
                found = [element for element in found if element.attributes.get(name) == value]
            return found
        return sorted(set(map(self.outline.element_at, self.outline.view.select(step.css))), key=lambda e: e.order)

    def offer(self, selector: Selector, scripts: str | None) -> None:
        """Spare the page's view the search for a selector that has been tried here."""
        place = (scripts, as_path(selector)) if scripts else (as_css(selector), None)
        if place not in self.outline.view.selected:
            self.outline.view.selected[place] = [element.node for element in self.select(selector, scripts)]


_SIMPLE_STEP = re.compile(
    r'([\w-]*)((?:\.[\w-]+)*)(?:#([\w-]+))?(?:\[([\w-]+)="([^"\\]*)"\])?(?::nth-of-type\((\d+)\))?'
).fullmatch
