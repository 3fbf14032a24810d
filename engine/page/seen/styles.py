"""What a page's own style sheets hide or strike out: the rules that match an element, and the strongest of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from untemplate.engine.page.assembly import SHADOW_HOST, was_assembled
from untemplate.engine.page.seen.sheets import (
    Compound,
    Sheet,
    StyleDeclaration,
    StyleRule,
    declarations,
    holds,
    sheet_of,
)
from untemplate.engine.page.tree import lineage

# Characters of a page's CSS that are read.
LONGEST_STYLES = 2_000_000
# Conditions such as [data-x] or :first-child that are tried on one page. Each costs a search of it.
MOST_SEARCHES = 500
# Times that a rule is tried on an element of one page. After that, its sheets are no longer asked.
MOST_TRIES = 500_000

_NO_EFFECTS: frozenset[str] = frozenset()

Placed = tuple[int, StyleRule]  # with its sheet's number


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


def _in_effect(weakest_first: Iterable[StyleDeclaration]) -> frozenset[str]:
    winners = {declared.name: declared.takes_effect for declared in weakest_first}
    return frozenset(name for name, takes_effect in winners.items() if takes_effect)


def _related(node: LexborNode, combinator: str) -> Iterator[LexborNode]:
    """The elements that may stand before this one and the combinator in a selector."""
    step = "prev" if combinator in ("+", "~") else "parent"
    while (node := getattr(node, step)) is not None:
        if node.is_element_node:
            yield node
            if combinator in (">", "+"):
                return


class Styles:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._tries = 0
        self._matches: dict[str, set[int]] = {}
        self._names_around: dict[int, frozenset[str]] = {}
        self._undoing: dict[tuple[int, str], list[Placed]] = {}

    @cached_property
    def _has_shadows(self) -> bool:
        return was_assembled(self._tree)

    @cached_property
    def _sheets(self) -> dict[int, list[Sheet]]:
        """By their scope."""
        sheets = defaultdict(list)
        room = LONGEST_STYLES
        for style in self._tree.tags("style"):
            attributes, parent = style.attributes, style.parent
            is_css = attributes.get("type") in ("text/css", "", None)
            is_spare = parent is not None and parent.tag == "noscript"
            if is_css and not is_spare and holds(f"@media {attributes.get('media') or ''}"):
                css = style.text()[:room]
                room -= len(css)
                sheets[_scope_of(style) if self._has_shadows else 0].append(sheet_of(css))
        return sheets

    @cached_property
    def _taking_effect(self) -> dict[str, list[tuple[int, int, Sheet]]]:
        """For each name, the sheets that hide or strike elements by it, with their scopes and numbers."""
        found = defaultdict(list)
        for scope, sheets in self._sheets.items():
            for number, sheet in enumerate(sheets):
                for name in sheet.taking_effect:
                    found[name].append((scope, number, sheet))
        return found

    def may_select(self, tag: str, classes: str | None, identity: str | None) -> bool:
        """Whether a sheet has any rule that hides or strikes elements by one of these names."""
        if not (named := self._taking_effect):
            return False
        return not named.keys().isdisjoint(_kind_names(tag, classes)) or f"#{identity}" in named

    def effects(self, node: LexborNode, tag: str, attributes: dict[str, str | None]) -> frozenset[str]:
        """The properties that hide or strike this very element, by the cascade of its style and the page's sheets."""
        inline = declarations(style) if (style := attributes.get("style")) else ()
        if not self.may_select(tag, attributes.get("class"), attributes.get("id")) or self._tries > MOST_TRIES:
            return _in_effect(inline) if inline else _NO_EFFECTS
        named, names = self._taking_effect, _names_of(node, attributes)
        scope = _scope_of(node) if self._has_shadows else 0
        ranked: list[tuple[tuple[object, ...], StyleDeclaration]] = []
        for name in names:
            for own_scope, number, sheet in named.get(name, ()):
                if own_scope == scope:
                    ranked += self._ranked(node, [(number, rule) for rule in sheet.taking_effect[name]])
        if ranked:
            for name in names:
                ranked += self._ranked(node, self._undoing_rules(scope, name))
        ranked += [((declared.is_important, True), declared) for declared in inline]
        return _in_effect(declared for _, declared in sorted(ranked, key=lambda pair: pair[0]))

    def _undoing_rules(self, scope: int, name: str) -> list[Placed]:
        if (scope, name) not in self._undoing:
            sheets = self._sheets[scope]
            self._tries += len(sheets) + sum(sheet.size for sheet in sheets) // 20  # a glance at each rule is quick
            self._undoing[scope, name] = [(at, rule) for at, sheet in enumerate(sheets) for rule in sheet.undoing(name)]
        return self._undoing[scope, name]

    def _ranked(self, node: LexborNode, rules: list[Placed]) -> Iterator[tuple[tuple[object, ...], StyleDeclaration]]:
        self._tries += len(rules)
        for sheet_number, rule in rules:
            if rule.needs <= self._around(node) and self._selects(rule, node):
                for declared in rule.declarations:
                    yield (declared.is_important, False, rule.specificity, sheet_number, rule.order), declared

    def _selects(self, rule: StyleRule, node: LexborNode) -> bool:
        """Lexbor would try every way to fit a long selector to the ancestors, which a page could make endless."""
        candidates = [node]
        for compound in reversed(rule.compounds):
            self._tries += len(candidates)
            fitting = [candidate for candidate in candidates if self._fits(candidate, compound)]
            if not fitting or compound is rule.compounds[0]:
                return bool(fitting)
            related: dict[int, LexborNode] = {}
            for element in fitting:
                for other in _related(element, compound.combinator):
                    if other.mem_id in related:
                        break
                    related[other.mem_id] = other
            candidates = list(related.values())
        return False

    def _fits(self, element: LexborNode, compound: Compound) -> bool:
        if not compound.names.issubset(_names_of(element, element.attributes)):
            return False
        return not compound.condition or element.mem_id in self._search(compound.condition)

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
