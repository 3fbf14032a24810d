"""The forms of a page, as operations."""

from collections.abc import Mapping
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.text import label_of, text_of, tidy
from untemplate.engine.page.tree import lineage
from untemplate.engine.services.operations import MOST_PARAMETERS, Operation, Parameter

_BUTTONS = ("submit", "button", "image", "reset")


def form_operations(tree: LexborHTMLParser, source: str) -> list[Operation]:
    """A form does not say what it returns. The headers of the page's tables are the best sign of that."""
    labels = {label.attributes["for"] or "": tidy(text_of(label)) for label in tree.css("label[for]")}
    title = " ".join(text_of(node) for node in map(tree.css_first, ("title", "h1")) if node is not None)
    asking = {node.mem_id for node in tree.css("form th, form dt")}
    headers = dict.fromkeys(tidy(text_of(node)) for node in tree.css("th, dt") if node.mem_id not in asking)
    outputs = tuple(map(Parameter, islice(filter(None, headers), MOST_PARAMETERS)))
    found: dict[tuple[str, tuple[str, ...]], Operation] = {}
    for form in tree.css("form"):
        # The parser closes a form that stands between a table and its rows, which leaves its controls outside.
        scope = form.parent if form.parent and form.parent.tag in ("table", "tbody", "tr") else form
        controls, about = scope.css("input, select, textarea"), []
        inputs: dict[str, Parameter] = {}
        for control in controls:
            attributes = control.attributes
            if (kind := (attributes.get("type") or "").lower()) in _BUTTONS:
                about.append(attributes.get("value") or attributes.get("alt"))
            elif kind != "hidden" and len(inputs) < MOST_PARAMETERS:
                label = _label(control, labels)
                name = attributes.get("name") or attributes.get("id") or label
                options = [text_of(option) for option in control.css("option")[:10]]  # as in "Search by: ISBN"
                hints = [attributes.get("placeholder"), attributes.get("title"), *options]
                if name:
                    inputs.setdefault(name, Parameter(name, label, " ".join(filter(None, hints))))
        about += [text_of(node) for node in form.css("legend, button, h2, h3")]
        about += map(form.attributes.get, ("name", "id", "aria-label"))
        name = f"{(form.attributes.get('method') or 'get').upper()} {form.attributes.get('action') or '(this page)'}"
        if inputs:
            operation = Operation(source, name, title, " ".join(filter(None, about)), tuple(inputs.values()), outputs)
            found.setdefault((name, tuple(inputs)), operation)
    return list(found.values())


def _label(control: LexborNode, labels: Mapping[str, str]) -> str:
    attributes = control.attributes
    if stated := labels.get(attributes.get("id") or "") or attributes.get("aria-label"):
        return stated
    around = next((node for node in lineage(control) if node.tag == "label"), None)
    if around is not None and control.tag != "select":
        return tidy(text_of(around))
    if attributes.get("type") in ("checkbox", "radio"):  # the text before one belongs to the control before it
        return ""
    return attributes.get("placeholder") or label_of(control)
