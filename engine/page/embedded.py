"""The JSON in a page's scripts, as elements, so that one kind of rule and one idea of a repeat serve both.

Each value becomes an element whose classes are its key and its `@type`. A list is that many siblings, so a rule reads
a lone value and a list of them alike.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import chompjs
from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.text import INLINE, TEXT, UNSEEN

LINKED_DATA = 'script[type="application/ld+json"]'
SCRIPT_STATE = 'script:not([type="application/ld+json"])'
ALL_SCRIPTS = "script"
# Real records sit a few levels down; limits keep crafted JSON harmless.
DEEPEST_JSON, MOST_JSON_VALUES = 24, 200_000
# A script with more literals than this is a program, and each one that is not JSON costs a slower parse.
MOST_LITERALS, LONGEST_LITERAL = 40, 300_000

_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)
_LITERAL = re.compile(r"""(?:=|\()\s*(?:JSON\.parse\(\s*(?="))?(?=\[?\s*\{\s*["'\w]|"\[?\{)""")
_LAST_NAME = re.compile(r"([A-Za-z_]\w*)(?:\.push|\.parse)?\W*$").search
# Scripts hold no character references, but many sites write them there. Without its semicolon, &reg is just text.
_REFERENCE = re.compile(r"&#?\w+;")
_MARKUP = re.compile(r"</?(?:p|br|li|ul|ol|div|span|a|b|i|em|strong|h\d|sup)\b[^<>]*>", re.IGNORECASE).search
_STEP = re.compile(r"(.*?)(?:\[(\d+|\*)\])?").fullmatch


@lru_cache(maxsize=1 << 14)
def step_name(key: str) -> str:
    """A key as a path spells it. Long numbers in a key are ids, which change from page to page."""
    return re.sub(r"\W|\d{3,}", "_", key[:80].encode(errors="replace").decode()) or "_"


@lru_cache(maxsize=1 << 14)
def step_class(name: str) -> str:
    return "k" + step_name(name).lower()


@lru_cache(maxsize=1 << 10)
def path_selector(path: str) -> str:
    """The CSS for a path such as Book.author.name, ..offers[0].price or *.name. Two dots skip any levels."""
    css, joint = "body", " > "
    for step in path.split(".")[path.startswith("..") :]:
        if not step:
            joint = " "
            continue
        name, index = (_STEP(step) or [])[1], (_STEP(step) or [])[2]
        own = "*" if name == "*" else f".{step_class(name)}"
        own += f":nth-of-type({int(index) + 1})" if index and index != "*" else ""
        # A path starts with the type or name of a script's object, or else with a key of one that has no type.
        css = f":is(body > {own}, body > :not([t]) > {own})" if css + joint == "body > " else css + joint + own
        joint = " > "
    return css


def leaf_classes(paths: Iterable[str]) -> frozenset[str] | None:
    """The classes of the values that these paths end at. None if one counts or skips keys, and so needs them all."""
    paths = list(paths)
    is_plain = not any("[" in path or "*" in path for path in paths)
    return frozenset(step_class(path.rpartition(".")[2]) for path in paths) if is_plain else None


def is_leaf(node: LexborNode) -> bool:
    return node.first_child is not None and node.first_child.tag == TEXT


def script_values(script: LexborNode) -> Iterator[tuple[str, object]]:
    """The script's JSON values, each with the name that it is given. Broken JSON has none."""
    source = script.text().strip()
    if "json" in script.attrs.sget("type") or source.startswith("{"):
        if (found := _parse(source, max(0, min(source.find("{"), source.find("[") % (len(source) + 1)))))[0]:
            yield "" if "ld+" in script.attrs.sget("type") else script.attrs.sget("id"), found[0]
        return
    end = 0
    for _ in range(MOST_LITERALS):
        if not (literal := _LITERAL.search(source, end)):
            return
        value, end = _parse(source, literal.end())
        if isinstance(value, str):
            value = _parse(value, 0)[0]
        if value:
            name = _LAST_NAME(source[max(0, literal.start() - 60) : literal.start()])
            yield name[1] if name else "", value


def _parse(source: str, start: int) -> tuple[object, int]:
    """The value at `start`, and where it ends if that is known."""
    try:
        return _DECODER.raw_decode(source, start)
    except RecursionError:
        return None, len(source)
    except ValueError:
        try:
            literal = source[start : start + LONGEST_LITERAL].encode(errors="replace").decode()
            return chompjs.parse_js_object(literal, loader=_DECODER.decode), start + 1
        except (ValueError, RecursionError):
            return None, start + 1


def data_tree(scripts: list[LexborNode], only: frozenset[str] | None = None) -> LexborHTMLParser:
    """Given some `leaf_classes`, it holds only those values and the objects around them."""
    roots = [(name, root) for script in scripts for name, value in script_values(script) for root in _roots(value)]
    markup = _Markup([root for _, root in roots], only)
    for name, root in roots:
        markup.add(name, root, DEEPEST_JSON)
    # JSON can spell half a surrogate pair, which no file format stores.
    return LexborHTMLParser(f"<!doctype html><body>{''.join(markup.parts)}".encode(errors="replace"))


def _roots(value: object) -> Iterator[object]:
    for item in value if isinstance(value, list) else [value]:
        yield item
        if isinstance(item, dict) and (graph := item.get("@graph")):
            yield from graph if isinstance(graph, list) else [graph]


def _define(value: object, defined: dict[str, dict[str, object]], room: int) -> None:
    if isinstance(value, dict):
        if isinstance(name := value.get("@id"), str) and len(value) > len(defined.get(name, ())):
            defined[name] = value
        value = list(value.values())
    for item in value if room and isinstance(value, list) else ():
        if not isinstance(item, str):
            _define(item, defined, room - 1)


@lru_cache(maxsize=1 << 14)
def _tags(key: str, types: tuple[str, ...] = ()) -> tuple[str, str]:
    names, own = [step_name(one.rpartition("/")[2]) for one in types], step_class(key)
    typed = f' t="{" ".join(names)}"' if names else ""
    return f'<j-{own} k="{step_name(key)}" class="{" ".join([own, *map(step_class, names)])}"{typed}>', f"</j-{own}>"


class _Markup:
    def __init__(self, roots: list[object], only: frozenset[str] | None) -> None:
        self.parts: list[str] = []
        self._roots, self._only = roots, only

    @cached_property
    def _defined(self) -> dict[str, dict[str, object]]:
        defined: dict[str, dict[str, object]] = {}
        for root in self._roots:
            _define(root, defined, DEEPEST_JSON)
        return defined

    def add(self, key: str, value: object, room: int, has_hopped: bool = False) -> None:
        if isinstance(value, dict):
            name = value.get("@id") if len(value) <= 2 and not has_hopped else None
            if isinstance(name, str) and name in self._defined:
                value, has_hopped = self._defined[name] | value, True  # one hop is enough, and cannot loop
            value = value.get("@value", value.get("@list", value.get("@set", value)))
        if not room or value is None or len(self.parts) >= MOST_JSON_VALUES:
            return
        if isinstance(value, dict):
            self._add_object(key, value, room, has_hopped)
        elif isinstance(value, list):
            for item in value:
                self.add(key, {"_": item} if isinstance(item, list) else item, room - 1, has_hopped)
        elif (self._only is None or step_class(key) in self._only) and (content := _content(value)):
            self.parts.append(content.join(_tags(key)))

    def _add_object(self, key: str, value: dict[str, object], room: int, has_hopped: bool) -> None:
        parts, only, kind = self.parts, self._only, value.get("@type")
        types = tuple(one for one in (kind if isinstance(kind, list) else [kind]) if isinstance(one, str))
        start, end = _tags(key, types)
        parts.append(start)
        size = len(parts)
        for inner, item in value.items():
            if (only is None or not isinstance(item, str) or step_class(inner) in only) and inner[:1] != "@":
                self.add(inner, item, room - 1, has_hopped)
        if only is not None and len(parts) == size:
            parts.pop()
        else:
            parts.append(end)


def _content(value: object) -> str:
    """A value as text, with a break wherever it has a new line or, if it is itself HTML, a block."""
    text = value if isinstance(value, str) else json.dumps(value)
    if "&" in text:
        text = _REFERENCE.sub(lambda found: html.unescape(found[0]), text)
    if "<" in text and _MARKUP(text):
        text = "".join(_unmarked(text))
    return html.escape(text.strip(), quote=False).replace("\n", " <br>")


def _unmarked(markup: str) -> Iterator[str]:
    from untemplate.engine.page.document import BadPage, parse

    try:
        body = parse(markup).body
    except BadPage:
        return
    for node in body.traverse(include_text=True) if body else ():
        if node.tag == TEXT:
            yield "" if node.parent is not None and node.parent.tag in UNSEEN else node.text_content or ""
        elif node.tag not in INLINE:
            yield "\n"
