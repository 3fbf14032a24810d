"""A saved page made safe to show, with a record's values marked."""

import html
import re
from collections.abc import Iterator

import nh3
from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.text import TEXT, UNSEEN
from untemplate.engine.page.tree import lineage
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.records import Page
from untemplate.schemas.review import Record
from untemplate.schemas.wrapper import WrapperSpec

MARK = "data-untemplate"  # "value" on the value in question, "other" on the rest of its record

_HIDDEN = (UNSEEN - {"style", "-comment", "-doctype"}) | {"title", "svg", "iframe", "object", "video", "audio"}
_LAYOUT = {"style", "main", "section", "font", "label", "address", "big", "tfoot", "fieldset", "legend"}
_CONTROLS = {"button", "input", "select", "option"}
_ATTRIBUTES = {"id", "class", "style", "lang", "dir", "title", "alt", "value", "type", "colspan", "rowspan", "align"}
# No attribute that holds an address is kept. Styles can hold one, and the server's content policy stops those.
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | _LAYOUT | _CONTROLS,
    clean_content_tags=set(_HIDDEN),
    attributes={"*": _ATTRIBUTES | {"width", "height", "border", "bgcolor", "color", MARK}},
    link_rel=None,
)
_STYLE = f"""
    :where(body) {{ font: 15px/1.5 system-ui, sans-serif; margin: 16px 24px; background: white; color: #1b1f27 }}
    :where(a) {{ color: #2456b3 }} :where(td, th) {{ padding: 2px 8px }} img:not([{MARK}]) {{ display: none }}
    mark[{MARK}] {{ all: unset }}
    [{MARK}=other] {{ background: #e3edff !important; color: #1b1f27 !important; border-radius: 2px }}
    [{MARK}=value] {{ background: #ffe066 !important; color: #000 !important; border-radius: 2px;
        outline: 3px solid #e08a00 !important; outline-offset: 1px }}
    untemplate-note {{ display: block; position: relative; z-index: 2147483647; margin: 0 0 16px; padding: 12px 16px;
        background: #f1f3f6; color: #1b1f27; border-radius: 6px; font: 15px/1.5 system-ui, sans-serif }}
"""


def notice(note: str, body: str = "") -> str:
    """A document for the frame. Both arguments are HTML that is already safe."""
    note = note and f"<untemplate-note>{note}</untemplate-note>"
    return f'<!doctype html><meta charset="utf-8"><title>Saved page</title><style>{_STYLE}</style>{note}{body}'


def _is_seen(node: LexborNode) -> bool:
    return not any(around.tag in _HIDDEN or around.tag in ("head", "meta", "link", "style") for around in lineage(node))


def _texts(scope: LexborNode) -> Iterator[LexborNode]:
    for node in scope.traverse(include_text=True):
        if node.tag == TEXT and node.parent and not (node.parent.tag == "mark" and MARK in node.parent.attributes):
            yield node


def _mark_text(tree: LexborHTMLParser, scope: LexborNode, value: str, kind: str) -> bool:
    """Wrap the value, if it stands within one run of text."""
    pattern = re.compile(r"(?<![0-9A-Za-z])" + r"\s+".join(map(re.escape, value.split())) + r"(?![0-9A-Za-z])")
    for node in _texts(scope):
        text = node.text_content or ""
        if (found := pattern.search(text)) and _is_seen(node):
            mark = tree.create_node("mark")
            mark.attrs[MARK] = kind
            mark.insert_child(found[0])
            for piece in (text[: found.start()], mark, text[found.end() :]):
                node.insert_before(piece)
            node.remove()
            return True
    return False


def _places(tree: LexborHTMLParser, wrapper: WrapperSpec | None, record: Record) -> dict[tuple[str, str], LexborNode]:
    """The element behind each of the record's values. A run may have changed the page since, so rows are compared."""
    extractor = Extractor(wrapper or WrapperSpec(), record.site)
    rows = [
        {
            (field, fact.value): node
            for field, facts in read.items()
            for fact, node in zip(facts, located[field], strict=True)
            if fact.value in record.values.get(field, ())
        }
        for read, located in zip(extractor.read(tree).records, extractor.locate(tree), strict=True)
    ]
    best = max(range(len(rows)), key=lambda row: (len(rows[row]), row == record.record), default=None)
    return {} if best is None else rows[best]


def render(page: Page, wrapper: WrapperSpec | None, record: Record, field: str | None, value: str | None) -> str:
    try:
        tree = parse(page.body, page.content_type)
    except BadPage as error:
        return notice(html.escape(f"The saved page cannot be shown ({error})."))
    places = _places(tree, wrapper, record)
    for forged in tree.css(f"[{MARK}]"):
        del forged.attrs[MARK]

    note = ""
    if field is not None and value is not None:
        node = places.pop((field, value), None)
        if node is not None and _is_seen(node):
            if not _mark_text(tree, node, value, "value"):
                node.attrs[MARK] = "value"
        elif tree.body is None or not _mark_text(tree, tree.body, value, "value"):
            shown = f'<mark {MARK}="value">{html.escape(value)}</mark>'
            if node is None:
                note = f"The saved page does not show {shown}. It may have changed since it was read."
            else:
                note = f"Read from the page’s <code>{html.escape(f'<{node.tag}>')}</code>, not its text: {shown}"
    for (name, text), node in places.items():
        kind = "value" if field is None and name in record.core else "other"
        if not _mark_text(tree, node, text, kind) and MARK not in node.attributes and node.tag not in ("html", "body"):
            node.attrs[MARK] = kind
    return notice(note, _CLEANER.clean(tree.html or ""))
