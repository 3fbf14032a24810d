"""The selectors that could name an element."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from untemplate.engine.page.data.nodes import DataNode, step_class, step_name
from untemplate.engine.template.elements import Element
from untemplate.engine.template.keys import ANY_KEY
from untemplate.engine.template.markup import StepNaming, is_identifier, naming
from untemplate.engine.template.selectors import Selector, SelectorStep

# The nearest named ancestors say what a block is; those further out only say where it is.
ANCESTORS_NAMED = 3
# Bounds on the work: the names tried for an element, for an ancestor, and from the steps of a link's address.
NAMES_A_STEP, NAMES_AN_ANCESTOR, NAMES_A_LINK = 3, 2, 2
# The two lengths at which a chain of parents is tried, each with its best name.
SHORT_CHAIN, LONGEST_CHAIN = 3, 5
# An attribute's value that is longer than this is data, and no name.
LONGEST_NAME = 40
# Each of an element's first classes gives a step, and all of them together give one if they are few.
MOST_CLASSES, MOST_JOINED_CLASSES = 8, 6

_MEANINGFUL = ("itemprop", "property", "itemtype")
_NAMING = re.compile(r"name|rel|headers|type|role|data-[a-z-]+").fullmatch
_LOOKS = frozenset({"align", "bgcolor", "color", "size", "style", "target", "width"})
_LINK_KIND = re.compile(r"^tel:|^mailto:|^http|(?<![/:])/[a-z_-]{3,}(?=[/?.])", re.IGNORECASE)
_HASHED_END = re.compile(r"(.{4,}?(?:__|--))[\w-]{5,8}").fullmatch
_TELLING_TAGS = frozenset({"address", "article", "caption", "cite", "h1", "h2", "h3", "h4", "main", "time", "title"})


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


@lru_cache(maxsize=1 << 14)
def _key_step(key: str) -> SelectorStep:
    return SelectorStep(f".{step_class(key)}", StepNaming.MEANING, key=step_name(key))


def tag_step(element: Element) -> SelectorStep:
    if element.tag == ANY_KEY:
        return SelectorStep("*", StepNaming.MEANING, key="*")
    if isinstance(element.node, DataNode):
        return _key_step(element.node.key)
    return _tag_step(element.tag)


@lru_cache(maxsize=1 << 10)
def _tag_step(tag: str) -> SelectorStep:
    return SelectorStep(
        tag if is_identifier(tag) else "*", StepNaming.CLASS if tag in _TELLING_TAGS else StepNaming.TAG
    )


def indexed_step(element: Element) -> SelectorStep:
    step = tag_step(element)
    return SelectorStep(
        f"{step.css}:nth-of-type({element.nth})", StepNaming.INDEX, key=f"{step.key}[{element.nth - 1}]"
    )


def _is_spellable(value: str) -> bool:
    """A replacement character may stand for a broken byte, which no selector matches."""
    return len(value) <= LONGEST_NAME and value.isprintable() and "\ufffd" not in value


def _named_steps(element: Element) -> list[SelectorStep]:
    """Ways to name the element by its own attributes, best first."""
    if isinstance(element.node, DataNode):
        steps = [*map(_key_step, element.node.types[:1]), tag_step(element)]
        return [step for step in steps if step.key not in ("_", "*")]
    tag = tag_step(element).css
    steps = [SelectorStep(f"{tag}.{name}", naming(name)) for name in element.classes[:MOST_CLASSES]]
    if 1 < len(steps) <= MOST_JOINED_CLASSES:
        steps.insert(1, SelectorStep(".".join([tag, *element.classes]), max(step.naming for step in steps)))
    for name in element.classes:
        if naming(name) == StepNaming.GENERATED and (stem := _HASHED_END(name)):
            steps.append(SelectorStep(f"{tag}[class*={_quoted(stem[1])}]", StepNaming.CLASS))
    for name, value in element.attributes.items():
        if not value:
            continue
        if name == "href":
            for kind in _LINK_KIND.findall(value)[:NAMES_A_LINK]:
                steps.append(
                    SelectorStep(f"{tag}[href*={_quoted(kind)}]", StepNaming.CLASS if ":" in kind else StepNaming.LOOKS)
                )
        elif name == "id" and is_identifier(value):
            steps.insert(0, SelectorStep(f"{tag}#{value}", naming(value)))
        elif _is_spellable(value) and (name in _MEANINGFUL or _NAMING(name) or name in _LOOKS):
            is_data = name in _LOOKS or (name.startswith("data-") and (value in element.text or not value.isascii()))
            how = StepNaming.MEANING if name in _MEANINGFUL else max(naming(value), StepNaming.LOOKS if is_data else 0)
            steps.append(SelectorStep(f"{tag}[{name}={_quoted(value)}]", StepNaming(how)))
    return sorted(steps, key=lambda step: step.naming)


def has_twin(element: Element) -> bool:
    others = element.parent.children if element.parent else ()
    return element.nth > 1 or any(other.tag == element.tag and other is not element for other in others)


class ElementNamer:
    """It remembers the steps for the elements of one page."""

    def __init__(self) -> None:
        self._steps: dict[Element, list[SelectorStep]] = {}

    def named_steps(self, element: Element) -> list[SelectorStep]:
        if element not in self._steps:
            self._steps[element] = _named_steps(element)[:NAMES_A_STEP]
        return self._steps[element]

    def best_step(self, element: Element) -> SelectorStep:
        if element.tag == "body":  # its classes name a section, which other pages of the template need not share
            return tag_step(element)
        return next((step for step in self.named_steps(element) if step.naming <= StepNaming.CLASS), tag_step(element))

    def own_steps(self, element: Element) -> list[SelectorStep]:
        steps = [*self.named_steps(element), tag_step(element)]
        if has_twin(element):
            steps.append(indexed_step(element))
            if not element.scripts and not element.attributes.get("class"):
                steps.append(SelectorStep(f"{tag_step(element).css}:not([class])", StepNaming.LOOKS))
        return list(dict.fromkeys(steps))

    def contexts(self, element: Element, top: Element | None = None) -> Iterator[tuple[Selector, str]]:
        """What may stand before the element's own step, and the joint. No ancestor beyond `top` is used."""
        yield (), ""
        ancestors = [e for e in islice(element.lineage(), 1, None) if e.depth and (not top or e.depth >= top.depth)]
        named = 0
        # The steps from an ancestor down to the element's parent: by their tags, counted, and by their best names.
        plain: Selector = ()
        indexed: Selector = ()
        exact: Selector = ()
        for height, above in enumerate(ancestors, 1):
            if named == ANCESTORS_NAMED and height > LONGEST_CHAIN:
                break
            best, tag, is_last = self.best_step(above), tag_step(above), above is ancestors[-1]
            if height == 1 and best != tag:
                yield (tag,), " > "
            if named < ANCESTORS_NAMED and above.tag != "body":
                steps = self.named_steps(above)[:NAMES_AN_ANCESTOR] or [best]
                if is_named := steps[0].naming != StepNaming.TAG:
                    named += 1
                    yield from (((step,), " ") for step in steps)
                if height <= LONGEST_CHAIN and named <= 1 and (is_named or height < SHORT_CHAIN or is_last):
                    yield from (((steps[0], *chain), " > ") for chain in dict.fromkeys([plain, indexed]))
            if height <= LONGEST_CHAIN:
                if height > 1 and (is_last or height in (SHORT_CHAIN, LONGEST_CHAIN)):
                    yield (best, *exact), " > "
                counted = indexed_step(above) if has_twin(above) else tag
                if height == 1 and counted.naming == StepNaming.INDEX:
                    yield (counted,), " > "
                plain, indexed = (tag.after(" > "), *plain), (counted.after(" > "), *indexed)
                exact = (best.after(" > "), *exact)
        siblings = element.parent.children if element.parent and not element.scripts else [element]
        if at := siblings.index(element):
            earlier = self.best_step(siblings[at - 1])
            yield (earlier._replace(naming=max(earlier.naming, StepNaming.LOOKS)),), " + "

    def selectors(self, element: Element, steps: Sequence[SelectorStep], top: Element | None = None) -> list[Selector]:
        contexts = dict.fromkeys(self.contexts(element, top))
        return [(*context, step.after(joint)) for context, joint in contexts for step in steps]
