"""All that a page says, as lines of plain text: its head, its body, and the data in its scripts. Secrets stay out."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.learn.teacher.secrets import is_opaque, is_secret_name, without_secrets
from untemplate.engine.page.addresses import resolve
from untemplate.engine.page.data.sources import roots
from untemplate.engine.page.document import parse
from untemplate.engine.page.embedded import LINKED_DATA, data_places
from untemplate.engine.page.text import EMPHASIS, INLINE, TEXT, has_word
from untemplate.engine.page.tree import lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.template.markup import class_names
from untemplate.engine.template.roles import Role, roles
from untemplate.engine.wrapper.reader import has_digit
from untemplate.schemas.records import Page

# A bound on the work for a crafted page. No digest could hold as much.
MOST_LINES = 20_000
# A line's place, and a value's key, are named by this many steps.
STEPS_NAMED = 3
LONGEST_ATTRIBUTE, LONGEST_KEY = 200, 40

Source = Literal["meta", "text", "linked data", "script"]

_ASIDE = Role.FRAME | Role.OTHERS | Role.REMARKS | Role.CONTROL
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_CELLS = frozenset({"td", "th"})
_RUNS_ON = INLINE | _CELLS | {"img", "picture", "meta"}
_VALUE_ATTRIBUTES = ("datetime", "content", "title", "aria-label", "alt")
_PICTURE_ATTRIBUTES = ("data-src", "data-original", "src")
_FOR_BROWSERS = re.compile(r"viewport|robots|bot$|color|referrer|generator|^(?:ms|apple-|fb:|al:|format-)").search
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


def page_lines(page: Page) -> list[Line]:
    tree = parse(page.body, page.content_type)
    data = list(islice(_data_lines(tree), MOST_LINES))
    tree.strip_tags(["script", "template", "noscript", "svg", "textarea"], recursive=True)
    view = PageView(tree, page.name)
    return [*_head_lines(tree, view.base()), *_body_lines(view), *data]


def _named_line(name: str, value: str, source: Source) -> Iterator[Line]:
    text = without_secrets(" ".join(value.split()))
    if has_word(text) and not is_secret_name(name) and not is_opaque(text):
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


def _data_lines(tree: LexborHTMLParser) -> Iterator[Line]:
    for place in data_places(tree):
        source: Source = "linked data" if place == LINKED_DATA else "script"
        for root in roots(tree.css(place)):
            if not is_secret_name(root.name):
                for keys, text in _leaves(root.value):
                    yield from _named_line(".".join(keys), html.unescape(_TAG.sub(" ", text)), source)


def _leaves(root: object) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each plain value with its last few keys. An object that stands in several places is read once."""
    pending: list[tuple[tuple[str, ...], object]] = [((), root)]
    seen: set[int] = set()
    while pending:
        keys, value = pending.pop()
        if isinstance(value, str | int | float):
            yield keys, str(value).lower() if isinstance(value, bool) else str(value)
        elif id(value) not in seen:
            seen.add(id(value))
            pending += reversed(list(_members(value, keys)))


def _members(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, list):
        yield from ((keys, inner) for inner in value)
    elif isinstance(value, dict):
        if isinstance(kind := value.get("@type"), str) and not keys:
            keys = (kind,)
        for key, inner in value.items():
            if key in ("@graph", "@value"):
                yield keys, inner
            elif not key.startswith(("@", "__")) and not is_secret_name(key):
                yield (*keys, key[:LONGEST_KEY])[-STEPS_NAMED:], inner


def _body_lines(view: PageView) -> list[Line]:
    tree, base = view.tree, view.base()
    if tree.body is None:
        return []
    lines: list[Line] = []
    line, is_wrapper = _OpenLine(), _wrapper_test(tree.body)
    # None stands for the end of a block.
    pending: list[tuple[LexborNode | None, _Setting]] = [(tree.body, _Setting())]
    while pending and len(lines) < MOST_LINES:
        node, setting = pending.pop()
        if node is not None and node.tag == TEXT:
            text = node.text_content or ""
            line.parts.append(f"~{text}~" if has_digit(text) and view.is_struck(node) else text)
            if has_word(text):
                line.settings.append(setting)
            continue
        if node is not None and (not node.is_element_node or node.tag == "style"):
            continue
        if node is None or node.tag not in _RUNS_ON:
            if closed := line.close(setting):
                lines.append(closed)
            line = _OpenLine()
        if node is None:
            continue
        setting = _setting_within(node, setting, view, is_wrapper)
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


def _setting_within(
    node: LexborNode, outer: _Setting, view: PageView, is_wrapper: Callable[[LexborNode], bool]
) -> _Setting:
    tag, attributes = node.tag or "", node.attributes
    name = attributes.get("itemprop") or class_names(attributes.get("class") or "")[1]
    names = " ".join(filter(None, map(attributes.get, ("class", "id", "role"))))
    is_aside = bool(roles(names, tag) & _ASIDE) or view.appearance.hides(node)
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
    if is_secret_name(attributes.get("name") or ""):
        return
    for name in _VALUE_ATTRIBUTES:
        value = " ".join((attributes.get(name) or "").split())
        if has_word(value) and len(value) <= LONGEST_ATTRIBUTE and not is_opaque(value):
            yield without_secrets(value)


def _addresses(node: LexborNode, base: str) -> Iterator[str]:
    names = _PICTURE_ATTRIBUTES if node.tag == "img" else ("href",)
    for name in names:
        address = node.attrs.sget(name).strip()
        if address and not address.lower().startswith(("#", "?", "javascript:", "data:")):
            yield without_secrets(resolve(base, address))
            return
