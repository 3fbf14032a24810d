"""A saved page made safe to show: with a record's values marked, or with its elements numbered for pointing."""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

import nh3
from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.document import BadPage
from untemplate.engine.page.text import TEXT, UNSEEN
from untemplate.engine.page.tree import lineage
from untemplate.review.learner import Located, ShownPage
from untemplate.schemas.records import Page
from untemplate.schemas.review import Item
from untemplate.schemas.wrapper import WrapperSpec

MARK = "data-untemplate"  # "value" on the value in question, "other" on the rest of its record
SENTENCE = "data-untemplate-sentence"
NUMBER = "data-untemplate-element"

_HIDDEN = (UNSEEN - {"style", "-comment", "-doctype"}) | {"title", "svg", "iframe", "object", "video", "audio"}
_LAYOUT = {"style", "main", "section", "font", "label", "address", "big", "tfoot", "fieldset", "legend"}
_CONTROLS = {"button", "input", "select", "option"}
_ATTRIBUTES = {"id", "class", "style", "lang", "dir", "title", "alt", "value", "type", "colspan", "rowspan", "align"}
# No attribute that holds an address is kept. Styles can hold one, and the server's content policy stops those.
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | _LAYOUT | _CONTROLS,
    clean_content_tags=set(_HIDDEN),
    attributes={"*": _ATTRIBUTES | {"width", "height", "border", "bgcolor", "color", MARK, SENTENCE, NUMBER}},
    link_rel=None,
)
_STYLE = f"""
    :where(body) {{ font: 15px/1.5 system-ui, sans-serif; margin: 16px 24px; background: white; color: #1b1f27 }}
    :where(a) {{ color: #2456b3 }} :where(td, th) {{ padding: 2px 8px }}
    img:not([{MARK}], [{NUMBER}]) {{ display: none }}
    img[{NUMBER}] {{ display: inline-block; min-width: max-content; min-height: 24px; background: #dde1e8 }}
    mark[{MARK}], mark[{SENTENCE}] {{ all: unset }}
    mark[{SENTENCE}] {{ background: #fff3c4 !important; color: #1b1f27 !important }}
    [{NUMBER}]:hover:not(:has(:hover)) {{ outline: 2px dashed #2456b3; cursor: pointer }}
    ::highlight(learned) {{ background: #cfe0ff; color: #1b1f27 }}
    ::highlight(pointed) {{ background: #ffe066; color: #000 }}
    [data-untemplate-all] [{NUMBER}]:not(style) {{ display: revert !important; visibility: visible !important }}
    ::highlight(picked) {{ background: #2456b3; color: #fff }}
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


GONE = notice("This page is no longer in the workspace.")


def _is_seen(node: LexborNode) -> bool:
    return not any(around.tag in _HIDDEN or around.tag in ("head", "meta", "link", "style") for around in lineage(node))


def _texts(scope: LexborNode) -> Iterator[LexborNode]:
    for node in scope.traverse(include_text=True):
        if node.tag == TEXT and node.parent and not (node.parent.tag == "mark" and MARK in node.parent.attributes):
            yield node


def _wrap(tree: LexborHTMLParser, node: LexborNode, start: int, end: int, attribute: str, kind: str) -> LexborNode:
    text = node.text_content or ""
    mark = tree.create_node("mark")
    mark.attrs[attribute] = kind
    mark.insert_child(text[start:end])
    node.insert_before(text[:start])
    node.insert_before(mark)
    inserted = node.prev or mark  # the tree holds a copy
    node.insert_before(text[end:])
    node.remove()
    return inserted


def _mark_text(tree: LexborHTMLParser, scope: LexborNode, value: str, kind: str) -> bool:
    """Wrap the value, if it stands within one run of text."""
    pattern = re.compile(r"(?<![0-9A-Za-z])" + r"\s+".join(map(re.escape, value.split())) + r"(?![0-9A-Za-z])")
    for node in _texts(scope):
        if (found := pattern.search(node.text_content or "")) and _is_seen(node):
            _wrap(tree, node, *found.span(), MARK, kind)
            return True
    return False


def _mark_sentence(tree: LexborHTMLParser, scope: LexborNode, sentence: str) -> list[LexborNode]:
    """Wrap each run of text that is part of the sentence, and return the wrappers. White space is not compared."""
    nodes = [node for node in _texts(scope) if _is_seen(node)]
    letters = [
        (n, at, c) for n, node in enumerate(nodes) for at, c in enumerate(node.text_content or "") if not c.isspace()
    ]
    content, wanted = "".join(c for *_, c in letters), "".join(sentence.split())
    # The sentence was read without the page's footnote marks.
    if not wanted or not (found := re.search(r"(?:\[[^\]]{1,20}\])*".join(map(re.escape, wanted)), content)):
        return []
    (first, start, _), (last, end, _) = letters[found.start()], letters[found.end() - 1]
    marks = []
    for n in range(first, last + 1):
        text = nodes[n].text_content or ""
        marks.append(
            _wrap(tree, nodes[n], start if n == first else 0, end + 1 if n == last else len(text), SENTENCE, "")
        )
    return marks


def _record_on_page(page: ShownPage, wrapper: WrapperSpec | None, item: Item) -> list[Located]:
    """Where the record's values stand. A run may have changed the page since, so rows are compared."""
    known = {(field, text) for field, _, texts in item.record.cells() for text in texts}
    rows = [
        [found for found in row if (found.field, found.value) in known]
        for row in page.located(wrapper or WrapperSpec())
    ]
    best = max(range(len(rows)), key=lambda row: (len(rows[row]), row == item.record.record), default=None)
    return [] if best is None else rows[best]


def _mark_value(tree: LexborHTMLParser, node: LexborNode | None, value: str, sentence: str | None) -> str:
    """Returns a note for a value that the page does not show."""
    if sentence and tree.body is not None:
        pieces = (node is not None and _mark_sentence(tree, node, sentence)) or _mark_sentence(
            tree, tree.body, sentence
        )
        if any(_mark_text(tree, piece, value, "value") for piece in pieces):
            return ""
    if node is not None and _is_seen(node):
        if not _mark_text(tree, node, value, "value"):
            node.attrs[MARK] = "value"
        return ""
    if tree.body is not None and _mark_text(tree, tree.body, value, "value"):
        return ""
    shown = f'<mark {MARK}="value">{html.escape(value)}</mark>'
    if node is None:
        return f"The saved page does not show {shown}. It is a correction, or the page has changed since it was read."
    return f"Read from the page’s <code>{html.escape(f'<{node.tag}>')}</code>, not its text: {shown}"


def _remove_forged_marks(tree: LexborHTMLParser) -> None:
    for name in (MARK, SENTENCE, NUMBER):
        for forged in tree.css(f"[{name}]"):
            del forged.attrs[name]


def _unreadable(error: BadPage) -> str:
    return notice(html.escape(f"The saved page cannot be shown ({error})."))


def render(page: Page, wrapper: WrapperSpec | None, item: Item) -> str:
    try:
        shown = ShownPage(page)
    except BadPage as error:
        return _unreadable(error)
    tree, places = shown.tree, _record_on_page(shown, wrapper, item)
    _remove_forged_marks(tree)
    note = ""
    if item.value is not None:
        equal = [found for found in places if (found.field, found.value) == (item.field, item.value)]
        asked = max(equal, key=lambda found: found.child == item.child, default=None)
        places = [found for found in places if found is not asked]
        note = _mark_value(tree, asked.node if asked else None, item.value, item.record.sentences.get(item.value))
    for field, _, text, node in places:
        kind = "value" if item.value is None and field in item.record.core else "other"
        if not _mark_text(tree, node, text, kind) and MARK not in node.attributes and node.tag not in ("html", "body"):
            node.attrs[MARK] = kind
    return notice(note, _CLEANER.clean(tree.html or ""))


def _picture_name(image: LexborNode) -> str:
    """No picture is loaded, so its file's name and its description stand in for it."""
    addresses = (image.attributes.get(name) or "" for name in ("data-src", "src"))
    address = next((address for address in addresses if address and not address.startswith("data:")), "")
    file = unquote(re.split("[?#]", address)[0].rpartition("/")[2])
    return " · ".join(filter(None, [file, image.attributes.get("alt")])) or "picture"


def render_for_pointing(page: Page) -> str:
    try:
        tree = ShownPage(page).tree
    except BadPage as error:
        return _unreadable(error)
    _remove_forged_marks(tree)
    for number, node in enumerate(tree.css("*")):
        node.attrs[NUMBER] = str(number)
        if node.tag == "img":
            node.attrs["alt"] = _picture_name(node)
    return notice("", _CLEANER.clean(tree.html or ""))
