"""All that a page says, as lines of plain text: its head, its body, and the data in its scripts. Secrets stay out."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.document import parse
from untemplate.engine.page.embedded import script_values
from untemplate.engine.page.text import EMPHASIS, INLINE, TEXT, has_word, is_hidden
from untemplate.engine.page.tree import lineage
from untemplate.engine.page.view import PageView, resolve
from untemplate.engine.template.markup import class_names
from untemplate.engine.template.roles import Role, roles
from untemplate.schemas.records import Page

# Bounds on the work for a crafted page. No digest could hold as much.
MOST_LINES, DEEPEST_DATA = 20_000, 24
# A line's place, and a value's key, are named by this many steps.
STEPS_NAMED = 3
LONGEST_ATTRIBUTE = 200

Source = Literal["meta", "text", "linked data", "script"]

_ASIDE = Role.FRAME | Role.OTHERS | Role.REMARKS | Role.CONTROL
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_CELLS = frozenset({"td", "th"})
_RUNS_ON = INLINE | _CELLS | {"img", "picture", "meta"}
_VALUE_ATTRIBUTES = ("datetime", "content", "title", "aria-label", "alt")
_PICTURE_ATTRIBUTES = ("data-src", "data-original", "src")
_SECRET_NAME = re.compile(
    r"csrf|xsrf|token|nonce|secret|passw|session|sessid|cookie|credential|signature|verif|jwt|bearer"
    r"|(?:api|access|private|license|site|client|app)[\W_]?key|auth(?!or)|authoriz|(?:^|[\W_])(?:key|sid|sig|pwd)$",
    re.IGNORECASE,
).search
_FOR_BROWSERS = re.compile(r"viewport|robots|bot$|color|referrer|generator|^(?:ms|apple-|fb:|al:|format-)").search
_PARAMETER = re.compile(r"([?&;#])([\w.\[\]-]+)=[^&;#\s]*")
_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")
_OPAQUE = re.compile(r"eyJ[\w.-]{20,}|(?=.*\d)[A-Za-z0-9+=_]{32,}|data:.*", re.DOTALL).fullmatch
_is_address = re.compile(r"(?:https?:)?//\S+|/\S+").fullmatch
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


class Line(NamedTuple):
    text: str
    source: Source
    place: str  # the same on the template's other pages: a meta tag's name, a path of keys, or tags and classes
    extras: tuple[str, ...] = ()  # values in attributes, such as a datetime
    addresses: tuple[str, ...] = ()  # of its links and pictures
    heading: int = 0  # the level, if it is one
    is_aside: bool = False  # in a menu, an advert, a comment or a hidden block
    is_link: bool = False  # all of its text is


class _Setting(NamedTuple):
    """What an element hands down to the text inside it."""

    steps: tuple[str, ...] = ()
    heading: int = 0
    is_aside: bool = False
    is_link: bool = False


@dataclass
class _OpenLine:
    parts: list[str] = field(default_factory=list)
    settings: list[_Setting] = field(default_factory=list)  # of the parts that hold a word
    extras: list[str] = field(default_factory=list)
    addresses: list[str] = field(default_factory=list)

    def close(self, around: _Setting) -> Line | None:
        text = without_secrets(" ".join("".join(self.parts).split()).strip("| "))
        extras = tuple(extra for extra in dict.fromkeys(self.extras) if extra not in text)
        if not (self.settings or extras or self.addresses):
            return None
        settings = self.settings or [around]
        return Line(
            text,
            "text",
            " ".join(settings[-1].steps),
            extras,
            tuple(dict.fromkeys(self.addresses)),
            settings[0].heading,
            all(setting.is_aside for setting in settings),
            all(setting.is_link for setting in settings),
        )


def without_secrets(text: str) -> str:
    """Addresses lose their login, and parameters such as a session id."""

    def kept(parameter: re.Match[str]) -> str:
        return parameter[1] if _SECRET_NAME(parameter[2]) else parameter[0]

    return _LOGIN.sub("", _PARAMETER.sub(kept, text))


def page_lines(page: Page) -> list[Line]:
    tree = parse(page.body, page.content_type)
    base = PageView(tree, page.name).base()
    data = [line for script in tree.css("script") for line in _script_lines(script)]
    tree.strip_tags(["script", "style", "template", "noscript", "svg", "textarea"], recursive=True)
    return [*_head_lines(tree, base), *_body_lines(tree, base), *data[:MOST_LINES]]


def _named_line(name: str, value: str, source: Source) -> Iterator[Line]:
    text = without_secrets(" ".join(value.split()))
    if has_word(text) and not _SECRET_NAME(name) and not _OPAQUE(text):
        yield Line("", source, name, addresses=(text,)) if _is_address(text) else Line(text, source, name)


def _head_lines(tree: LexborHTMLParser, base: str) -> Iterator[Line]:
    for title in tree.css("title")[:1]:
        yield from _named_line("title", title.text(), "meta")
    for meta in tree.css("meta[name], meta[property], head meta[itemprop]"):
        name = meta.attrs.sget("property") or meta.attrs.sget("name") or meta.attrs.sget("itemprop")
        if not _FOR_BROWSERS(name.lower()):
            yield from _named_line(name, meta.attrs.sget("content"), "meta")
    for link in tree.css('link[rel="canonical"], link[rel="image_src"]'):
        yield from _named_line(link.attrs.sget("rel"), resolve(base, link.attrs.sget("href")), "meta")


def _script_lines(script: LexborNode) -> Iterator[Line]:
    source: Source = "linked data" if "ld+json" in script.attrs.sget("type") else "script"
    for name, value in script_values(script):
        if not _SECRET_NAME(name):
            for keys, text in _leaves(value, (), DEEPEST_DATA):
                yield from _named_line(".".join(keys[-STEPS_NAMED:]), html.unescape(_TAG.sub(" ", text)), source)


def _leaves(value: object, keys: tuple[str, ...], room: int) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict) and room:
        if isinstance(kind := value.get("@type"), str) and not keys:
            keys = (kind,)
        for key, inner in value.items():
            if key in ("@graph", "@value"):
                yield from _leaves(inner, keys, room - 1)
            elif not key.startswith(("@", "__")) and not _SECRET_NAME(key):
                yield from _leaves(inner, (*keys, key[:40]), room - 1)
    elif isinstance(value, list) and room:
        for inner in value:
            yield from _leaves(inner, keys, room - 1)
    elif isinstance(value, str | int | float):
        yield keys, str(value).lower() if isinstance(value, bool) else str(value)


def _body_lines(tree: LexborHTMLParser, base: str) -> list[Line]:
    if tree.body is None:
        return []
    lines: list[Line] = []
    line, is_wrapper = _OpenLine(), _wrapper_test(tree.body)
    # None stands for the end of a block.
    pending: list[tuple[LexborNode | None, _Setting]] = [(tree.body, _Setting())]
    while pending and len(lines) < MOST_LINES:
        node, setting = pending.pop()
        if node is not None and node.tag == TEXT:
            line.parts.append(text := node.text_content or "")
            if has_word(text):
                line.settings.append(setting)
            continue
        if node is not None and not node.is_element_node:
            continue
        if node is None or node.tag not in _RUNS_ON:
            if closed := line.close(setting):
                lines.append(closed)
            line = _OpenLine()
        if node is None:
            continue
        setting = _setting_within(node, setting, is_wrapper)
        line.parts.append(_gap_before(node))
        line.extras += _extras(node)
        line.addresses += _addresses(node, base)
        if node.tag not in _RUNS_ON:
            pending.append((None, setting))
        pending += [(child, setting) for child in reversed(list(node.iter(include_text=True)))]
    return lines


def _wrapper_test(body: LexborNode) -> Callable[[LexborNode], bool]:
    """A block with the page's heading, or with most of its text, is no sidebar, whatever it is called."""
    page_length = len(body.text(strip=True))
    around_heading = {node.mem_id for heading in body.css("h1")[:1] for node in lineage(heading)}

    def is_wrapper(node: LexborNode) -> bool:
        if node.tag in ("nav", "footer", "aside"):
            return False
        return node.mem_id in around_heading or 2 * len(node.text(strip=True)) > page_length

    return is_wrapper


def _setting_within(node: LexborNode, outer: _Setting, is_wrapper: Callable[[LexborNode], bool]) -> _Setting:
    tag, attributes = node.tag or "", node.attributes
    name = attributes.get("itemprop") or class_names(attributes.get("class") or "")[1]
    names = " ".join(filter(None, map(attributes.get, ("class", "id", "role"))))
    is_aside = bool(roles(names, tag) & _ASIDE) or is_hidden(node)
    return _Setting(
        (*outer.steps, f"{tag}.{name}" if name else tag)[-STEPS_NAMED:],
        int(tag[1]) if tag in _HEADINGS else outer.heading,
        outer.is_aside or (is_aside and not is_wrapper(node)),
        outer.is_link or tag == "a",
    )


def _gap_before(node: LexborNode) -> str:
    """Style sheets set neighbouring elements apart where the markup has no space."""
    if node.tag in _CELLS:
        return " | "
    return " " if node.tag not in EMPHASIS and node.prev is not None and node.prev.is_element_node else ""


def _extras(node: LexborNode) -> Iterator[str]:
    attributes = node.attributes
    if _SECRET_NAME(attributes.get("name") or ""):
        return
    for name in _VALUE_ATTRIBUTES:
        value = " ".join((attributes.get(name) or "").split())
        if has_word(value) and len(value) <= LONGEST_ATTRIBUTE and not _OPAQUE(value):
            yield without_secrets(value)


def _addresses(node: LexborNode, base: str) -> Iterator[str]:
    names = _PICTURE_ATTRIBUTES if node.tag == "img" else ("href",)
    for name in names:
        address = node.attrs.sget(name).strip()
        if address and not address.lower().startswith(("#", "?", "javascript:", "data:")):
            yield without_secrets(resolve(base, address))
            return
