"""The rules of a style sheet that bear on whether text is hidden or struck out, on a desktop screen.

Pages carry hundreds of kilobytes of CSS, and a full parser in Python costs many times what all of extraction does.
So a sheet is only split into its rules, and few of those are looked into.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# Levels of @media and the like within each other, and characters of one selector.
DEEPEST_GROUP, LONGEST_SELECTOR = 16, 500
SCREEN_WIDTH, PIXELS_AN_EM = 1_280, 16

STRUCK = "text-decoration"
# Scripts fade whole blocks in, and a block may have no size or font size for the sake of its children's layout.
HIDING_ONLY_TEXT = frozenset({"opacity", "font-size", "height", "max-height", "width"})
# In characters. Many smaller sheets can be kept in memory, but only a few larger ones.
SMALL_SHEET = 2_000

_SIZES = ("height", "max-height", "width")
_FAR_OFF = r"-\d{3}\d+px|-\d{3,}r?em|-999px"
_ZERO = r"0(?:px|r?em|pt|%)?(?![.\w])"
# For each property, the values that hide or strike. Any other value undoes them.
_EFFECTS = {
    "display": "none",
    "visibility": "hidden|collapse",
    "left": _FAR_OFF,
    "text-indent": _FAR_OFF,
    "clip": r"rect\((?:[01](?:px)?[\s,]*){4}\)",
    **dict.fromkeys(_SIZES, _ZERO),
    "opacity": _ZERO,
    "font-size": _ZERO,
    STRUCK: r"[^;]{0,60}line-through",
}
_TAKES_EFFECT = {name: re.compile(values).match for name, values in _EFFECTS.items()}
_MAY_TAKE_EFFECT = re.compile(r":\s*(?:none|hidden|collapse|rect|-\d{3}|0)|line-through", re.IGNORECASE).search
_DECLARATION = re.compile(rf"(?:^|;)\s*({'|'.join(_EFFECTS)})(?:-line)?\s*:\s*([^;]*)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_QUOTED_BRACE = re.compile(r"""["'][{}]["']""")
_WIDTH = re.compile(r"\(\s*(?:(min|max)-width\s*:|width\s*([<>])=?)\s*(\d*\.?\d+)(px|r?em)\s*\)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# A combinator, and what one element must be.
_COMPOUND = re.compile(r"\s*([>+~]?)\s*((?:[^\s>+~(\[\\]|\\.|\[[^\]]*\]|\((?:[^()]++|\([^()]*+\))*+\))++)")
# With these within brackets, a search may take time without end.
_COSTLY = re.compile(r":has\(|[\w*\])](?:\s++|\s*+[>+~]\s*+)[a-z.#*\[:]", re.IGNORECASE).search
_NAME = re.compile(r"(?:^|[.#])(?:[\w-]|\\.)+")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|first-l)").search
_PSEUDO_CLASS = re.compile(r"(?<!\\):(?!not|is|where)")
_SELECTOR = re.compile(r"(?:[^,(]++|\((?:[^()]++|\([^()]*+\))*+\))++")


class StyleDeclaration(NamedTuple):
    name: str
    takes_effect: bool
    is_important: bool


class Compound(NamedTuple):
    combinator: str  # to the one before it; empty for an ancestor
    names: frozenset[str]  # its tag, .classes and #id
    condition: str  # all of its CSS, if it has more than names


class StyleRule(NamedTuple):
    compounds: tuple[Compound, ...]
    needs: frozenset[str]  # names that a match or its ancestors must have
    specificity: tuple[int, int, int]
    order: int
    declarations: tuple[StyleDeclaration, ...]


@lru_cache(maxsize=1 << 12)
def declarations(block: str) -> tuple[StyleDeclaration, ...]:
    block = block.lower()
    harmless: list[str] = [] if "overflow" in block else list(_SIZES)  # text spills out of a box of no size
    if "animation" in block or "transition" in block:
        harmless += ["opacity", *_SIZES]
    return tuple(
        StyleDeclaration(name, name not in harmless and bool(_TAKES_EFFECT[name](value)), "!" in value)
        for name, value in _DECLARATION.findall(block)
    )


@lru_cache(maxsize=1 << 10)
def holds(group: str) -> bool | None:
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
            groups.append(holds(group.rpartition(";")[2]))
        if len(groups) > DEEPEST_GROUP:
            return
        if False not in groups:
            yield opened[-1], block, None not in groups


def _rules(selectors: str, found: tuple[StyleDeclaration, ...], order: int) -> Iterator[tuple[str, StyleRule]]:
    """Each selector's rule, with a name that the elements it matches have. That is "*" if there is none."""
    for selector in map(str.strip, _SELECTOR.findall(selectors.rpartition(";")[2])):
        if not 0 < len(selector) <= LONGEST_SELECTOR or selector[0] == "@" or _PSEUDO_ELEMENT(selector):
            continue
        parts = _COMPOUND.findall(selector)
        if not parts or any("(" in css and _COSTLY(css) for _, css in parts):
            continue
        names = [_names(_BRACKETED.sub("", _BRACKETED.sub("", css))) for _, css in parts]
        compounds = tuple(
            Compound(combinator, frozenset(own), _NAME.sub("", css) and css)
            for (combinator, css), own in zip(parts, names, strict=True)
        )
        every = [name for own in names for name in own]
        has_siblings = any(compound.combinator in ("+", "~") for compound in compounds)
        conditions = selector.count("[") + len(_PSEUDO_CLASS.findall(selector))
        tags = sum(name[0] not in ".#" for name in every)
        specificity = selector.count("#"), selector.count(".") + conditions, tags
        needs = frozenset(names[-1] if has_siblings else every)
        yield names[-1][-1] if names[-1] else "*", StyleRule(compounds, needs, specificity, order, found)


def _names(compound: str) -> list[str]:
    return [name.replace("\\", "") if name[0] in ".#" else name.lower() for name in _NAME.findall(compound)]


class Sheet:
    """One <style>. Its rules are listed by a name of the elements that they match."""

    def __init__(self, css: str) -> None:
        self._blocks = list(_blocks(css))
        self.taking_effect: dict[str, list[StyleRule]] = defaultdict(list)
        for order, (selectors, block, is_sure) in enumerate(self._blocks):
            if not is_sure or not _MAY_TAKE_EFFECT(block):
                continue
            if found := tuple(declared for declared in declarations(block) if declared.takes_effect):
                for key, rule in _rules(selectors, found, order):
                    self.taking_effect[key].append(rule)
        self.size = len(self._blocks)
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


# A site's pages share their sheets. Some have a small one for each component, so many more of those are kept.
_small_sheet, _large_sheet = lru_cache(maxsize=4_096)(Sheet), lru_cache(maxsize=48)(Sheet)


def sheet_of(css: str) -> Sheet:
    return _small_sheet(css) if len(css) < SMALL_SHEET else _large_sheet(css)
