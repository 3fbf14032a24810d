"""What a page's own style sheets hide or strike out, on a desktop screen.

Pages carry hundreds of kilobytes of CSS, and a full parser in Python costs many times what all of extraction does.
So a sheet is only split into its rules, and Lexbor matches the few selectors that matter to an element.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from untemplate.engine.page.assembly import SHADOW_HOST, was_assembled
from untemplate.engine.page.tree import lineage

# Characters of a page's CSS that are read, and levels of @media and the like within each other.
LONGEST_STYLES, DEEPEST_GROUP = 2_000_000, 16
# Selectors with a combinator or a condition that are tried on one page. Each costs a search of it.
MOST_SEARCHES = 500
SCREEN_WIDTH, PIXELS_AN_EM = 1_280, 16

STRUCK = "text-decoration"
# Scripts fade whole blocks in, and a block's font size is zero to close the gaps between its children.
HIDING_ONLY_TEXT = frozenset({"opacity", "font-size"})

_NO_EFFECTS: frozenset[str] = frozenset()
_FAR_OFF = r"-\d{3}\d+px|-\d{3,}r?em|-999px"
_ZERO = r"0(?:px|r?em|pt|%)?(?![.\w])"
# For each property, the values that hide or strike. Any other value undoes them.
_EFFECTS = {
    "display": "none",
    "visibility": "hidden|collapse",
    "left": _FAR_OFF,
    "text-indent": _FAR_OFF,
    "opacity": _ZERO,
    "font-size": _ZERO,
    STRUCK: r"[^;]{0,60}line-through",
}
_TAKES_EFFECT = {name: re.compile(values).match for name, values in _EFFECTS.items()}
_MAY_TAKE_EFFECT = re.compile(r":\s*(?:none|hidden|collapse|-\d{3}|0)|line-through").search
_DECLARATION = re.compile(rf"(?:^|;)\s*({'|'.join(_EFFECTS)})(?:-line)?\s*:\s*([^;]*)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_QUOTED_BRACE = re.compile(r"""["'][{}]["']""")
_WIDTH = re.compile(r"\(\s*(?:(min|max)-width\s*:|width\s*([<>])=?)\s*(\d*\.?\d+)(px|r?em)\s*\)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_COMPOUND_END = re.compile(r"(?<!\\)[\s>+~]+")
_NAME = re.compile(r"(?:^|[.#])(?:[\w-]|\\.)+")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|first-l)").search
_SELECTOR = re.compile(r"(?:[^,(]++|\((?:[^()]++|\([^()]*+\))*+\))++")


class Declaration(NamedTuple):
    name: str
    takes_effect: bool
    is_important: bool


class StyleRule(NamedTuple):
    selector: str
    needs: frozenset[str]  # tags, .classes and #ids that a match or its ancestors must have
    is_simple: bool  # it is a single name, so the element that has the name matches
    specificity: tuple[int, int, int]
    order: int
    declarations: tuple[Declaration, ...]


@lru_cache(maxsize=1 << 12)
def declarations(block: str) -> tuple[Declaration, ...]:
    block = block.lower()
    is_animated = "animation" in block or "transition" in block
    return tuple(
        Declaration(name, bool(_TAKES_EFFECT[name](value)) and not (name == "opacity" and is_animated), "!" in value)
        for name, value in _DECLARATION.findall(block)
    )


@lru_cache(maxsize=1 << 10)
def _holds(group: str) -> bool | None:
    """Whether the rules within an @media or the like apply. None if that depends on what is not known."""
    kind, condition = re.split(r"(?<=\w)\b|$", group.strip().lower(), maxsplit=1)
    if kind == "@media":
        answers = {_media_holds(query) for query in condition.split(",")}
        return True if True in answers else None if None in answers else False
    if kind in ("@layer", "@supports"):
        return "not" not in condition.replace("(", " ").split()
    return None if kind == "@container" else False


def _media_holds(query: str) -> bool | None:
    for bound, sign, number, unit in _WIDTH.findall(query):
        width = float(number) * (1 if unit == "px" else PIXELS_AN_EM)
        is_lower_bound = bound == "min" or sign == ">"
        if width > SCREEN_WIDTH if is_lower_bound else width < SCREEN_WIDTH:
            return None if "not" in query.split() else False
    others = set(_WIDTH.sub(" ", query).split()) - {"only", "screen", "all", "and"}
    if "print" in others and "not" not in others:
        return False
    return None if others else True


def _blocks(css: str) -> Iterator[tuple[str, str, bool]]:
    """The selectors and the declarations of each rule that may apply, and whether it surely does."""
    groups: list[bool | None] = []
    for chunk in _QUOTED_BRACE.sub('""', _COMMENT.sub("", css)).split("}"):
        *opened, block = chunk.split("{")
        if not opened:
            del groups[-1:]
            continue
        for group in opened[:-1]:
            groups.append(_holds(group.rpartition(";")[2]))
        if len(groups) > DEEPEST_GROUP:
            return
        if False not in groups:
            yield opened[-1], block, None not in groups


def _rules(selectors: str, found: tuple[Declaration, ...], order: int) -> Iterator[tuple[str, StyleRule]]:
    """Each selector's rule, with a name that the elements it matches have. That is "*" if there is none."""
    for selector in map(str.strip, _SELECTOR.findall(selectors.rpartition(";")[2])):
        if not selector or selector[0] == "@" or _PSEUDO_ELEMENT(selector):
            continue
        bare = _BRACKETED.sub("", _BRACKETED.sub("", selector)) if "(" in selector or "[" in selector else selector
        compounds = [_names(compound) for compound in _COMPOUND_END.split(bare)]
        needs = compounds[-1] if "+" in bare or "~" in bare else [name for names in compounds for name in names]
        tags = sum(name[0] not in ".#" for names in compounds for name in names)
        specificity = selector.count("#"), selector.count(".") + selector.count("[") + bare.count(":"), tags
        is_simple = _NAME.fullmatch(selector) is not None
        key = compounds[-1][-1] if compounds[-1] else "*"
        yield key, StyleRule(selector, frozenset(needs), is_simple, specificity, order, found)


def _names(compound: str) -> list[str]:
    return [name.replace("\\", "") if name[0] in ".#" else name.lower() for name in _NAME.findall(compound)]


class Sheet:
    """One <style>. Its rules are listed by a name of the elements that they match."""

    def __init__(self, css: str) -> None:
        self._blocks = list(_blocks(css))
        self.taking_effect: dict[str, list[StyleRule]] = defaultdict(list)
        for order, (selectors, block, is_sure) in enumerate(self._blocks):
            if is_sure and _MAY_TAKE_EFFECT(block):
                found = tuple(declared for declared in declarations(block) if declared.takes_effect)
                for key, rule in _rules(selectors, found, order) if found else ():
                    self.taking_effect[key].append(rule)
        self._undoing: dict[str, list[StyleRule]] = {}

    def undoing(self, key: str) -> list[StyleRule]:
        """These are many, and are needed only for an element that some rule hides or strikes."""
        if key not in self._undoing:
            rules = self._undoing[key] = []
            spelt = re.split(r"[^\w.#-]", key)[0]  # any other character is escaped in a selector
            for order, (selectors, block, _) in enumerate(self._blocks):
                if spelt in selectors and (found := tuple(d for d in declarations(block) if not d.takes_effect)):
                    rules += [rule for own, rule in _rules(selectors, found, order) if own == key]
        return self._undoing[key]


# A site's pages share their sheets.
_sheet = lru_cache(maxsize=64)(Sheet)


def _scope_of(node: LexborNode) -> int:
    """The host of the shadow tree that the node is in, or 0. What fills a slot belongs to the tree around the host."""
    slots = 0
    for above in lineage(node.parent or node):
        slots += above.tag == "slot"
        if SHADOW_HOST in above.attributes:
            if not slots:
                return above.mem_id
            slots -= 1
    return 0


@lru_cache(maxsize=1 << 14)
def _kind_names(tag: str | None, classes: str | None) -> tuple[str, ...]:
    return tag or "", "*", *(f".{name}" for name in (classes or "").split())


def _names_of(node: LexborNode, attributes: dict[str, str | None]) -> tuple[str, ...]:
    names = _kind_names(node.tag, attributes.get("class"))
    return (*names, f"#{attributes['id']}") if "id" in attributes else names


def _in_effect(weakest_first: Iterable[Declaration]) -> frozenset[str]:
    winners = {declared.name: declared.takes_effect for declared in weakest_first}
    return frozenset(name for name, takes_effect in winners.items() if takes_effect)


class Styles:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._matches: dict[str, set[int]] = {}
        self._names_around: dict[int, frozenset[str]] = {}

    @cached_property
    def _has_shadows(self) -> bool:
        return was_assembled(self._tree)

    @cached_property
    def _sheets(self) -> dict[int, list[Sheet]]:
        """By their scope."""
        sheets = defaultdict(list)
        room = LONGEST_STYLES
        for style in self._tree.tags("style"):
            if style.parent is not None and style.parent.tag == "noscript":
                continue
            if style.attrs.sget("type", "text/css") in ("text/css", "") and _holds(
                f"@media {style.attrs.sget('media')}"
            ):
                css = style.text()[:room]
                room -= len(css)
                sheets[_scope_of(style) if self._has_shadows else 0].append(_sheet(css))
        return sheets

    @cached_property
    def _named(self) -> set[str]:
        """The names in rules that hide or strike."""
        return {name for sheets in self._sheets.values() for sheet in sheets for name in sheet.taking_effect}

    def effects(self, node: LexborNode, attributes: dict[str, str | None]) -> frozenset[str]:
        """The properties that hide or strike this very element, by the cascade of its style and the page's sheets."""
        inline = declarations(style) if (style := attributes.get("style")) else ()
        names = _names_of(node, attributes) if self._named else ()
        if self._named.isdisjoint(names):
            return _in_effect(inline) if inline else _NO_EFFECTS
        sheets = self._sheets.get(_scope_of(node) if self._has_shadows else 0, [])
        rules = [
            (at, r) for at, sheet in enumerate(sheets) for name in names for r in sheet.taking_effect.get(name, ())
        ]
        ranked = list(self._ranked(node, rules))
        if ranked:
            rules = [(at, r) for at, sheet in enumerate(sheets) for name in names for r in sheet.undoing(name)]
            ranked += self._ranked(node, rules)
        ranked += [((declared.is_important, True), declared) for declared in inline]
        return _in_effect(declared for _, declared in sorted(ranked, key=lambda pair: pair[0]))

    def _ranked(
        self, node: LexborNode, rules: Iterable[tuple[int, StyleRule]]
    ) -> Iterator[tuple[tuple[object, ...], Declaration]]:
        for sheet_number, rule in rules:
            if rule.is_simple or (rule.needs <= self._around(node) and node.mem_id in self._search(rule.selector)):
                for declared in rule.declarations:
                    yield (declared.is_important, False, rule.specificity, sheet_number, rule.order), declared

    def _around(self, node: LexborNode) -> frozenset[str]:
        """The names of the element and its ancestors. They rule out most selectors without a search."""
        names: frozenset[str] = frozenset()
        unknown = []
        for above in lineage(node):
            if above.mem_id in self._names_around:
                names = self._names_around[above.mem_id]
                break
            unknown.append(above)
        for above in reversed(unknown):
            names = self._names_around[above.mem_id] = names.union(_names_of(above, above.attributes))
        return names

    def _search(self, selector: str) -> set[int]:
        if selector not in self._matches:
            if len(self._matches) >= MOST_SEARCHES:
                return set()
            try:
                self._matches[selector] = {node.mem_id for node in self._tree.css(selector)}
            except (SelectolaxError, ValueError):  # browsers ignore what they do not understand, too
                self._matches[selector] = set()
        return self._matches[selector]
