"""The data that a browser sends for a form, as the HTML standard builds and encodes it."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote_plus

from selectolax.lexbor import LexborHTMLParser, LexborNode

_INPUT_KINDS = re.compile(
    r"hidden|search|tel|url|email|password|date|month|week|time|datetime-local|number|range|color|checkbox|radio|file"
    r"|submit|image|reset|button"
)
_NEWLINE = re.compile(r"\r\n|\r|\n")
_BOUNDARY = "----untemplateFormBoundary7MA4YWxkTrZu0gW"


def controls_by_form(tree: LexborHTMLParser) -> list[tuple[LexborNode, list[LexborNode]]]:
    """Each form with its enabled controls, in the order of the page."""
    forms = {node.mem_id: (node, list[LexborNode]()) for node in tree.css("form")}
    if not forms:
        return []
    by_id = {node.id: key for key, (node, _) in reversed(forms.items()) if node.id}
    disabled = ":is([disabled], datalist *, fieldset[disabled] *)"
    unused = {node.mem_id for node in tree.css(disabled)}
    # In <table><form><tr>, the parser leaves the form empty, yet gives it the controls of the rows that follow.
    in_table: LexborNode | None = None
    for node in tree.css("form, input, select, textarea, button"):
        around = list(_ancestors(node))
        if node.tag == "form":
            in_table = node if around[0].tag in ("table", "tbody", "thead", "tfoot", "tr") else None
            continue
        owner = next((ancestor.mem_id for ancestor in around if ancestor.tag == "form"), None)
        if "form" in node.attributes:
            owner = by_id.get(node.attrs.get("form") or "")
        elif owner is None and in_table:
            table = next(ancestor.mem_id for ancestor in _ancestors(in_table) if ancestor.tag == "table")
            owner = in_table.mem_id if any(ancestor.mem_id == table for ancestor in around) else None
        if owner is not None and node.mem_id not in unused:
            forms[owner][1].append(node)
    return list(forms.values())


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while node.parent is not None:
        yield (node := node.parent)


def kind_of(control: LexborNode) -> str:
    kind = (control.attrs.get("type") or "").lower()
    if control.tag == "input":
        return kind if _INPUT_KINDS.fullmatch(kind) else "text"
    if control.tag == "button":
        return kind if kind in ("reset", "button") else "submit"
    return control.tag or ""


def entries(controls: Sequence[LexborNode], pressed: LexborNode | None, charset: str) -> list[list[str]]:
    """The names and values that are sent."""
    found = []
    radios = {
        radio.attrs.get("name"): radio.mem_id
        for radio in controls
        if kind_of(radio) == "radio" and _has(radio, "checked")
    }
    for control in controls:
        name, kind, value = control.attrs.get("name") or "", kind_of(control), control.attrs.get("value") or ""
        if kind in ("submit", "image", "button", "reset") and not (pressed and pressed.mem_id == control.mem_id):
            continue
        if kind == "image":
            found += [[f"{name}.{axis}" if name else axis, "0"] for axis in "xy"]
        elif not name:
            continue
        elif kind == "select":
            found += [[name, option_value(option)] for option in _chosen(control)]
        elif kind in ("checkbox", "radio"):
            if _has(control, "checked") and (kind == "checkbox" or radios[name] == control.mem_id):
                found.append([name, value if _has(control, "value") else "on"])
        elif kind == "hidden":
            found.append([name, charset.upper() if name.lower() == "_charset_" else value])
        else:
            found.append([name, _NEWLINE.sub("", value)])
    return found


def _has(node: LexborNode, attribute: str) -> bool:
    return attribute in node.attributes


def _chosen(select: LexborNode) -> list[LexborNode]:
    disabled = {option.mem_id for option in select.css("option[disabled], optgroup[disabled] > option")}
    chosen = select.css("option[selected]")
    if not _has(select, "multiple"):
        is_drop_down = (select.attrs.get("size") or "1").strip() in ("0", "1")
        first = [option for option in select.css("option") if option.mem_id not in disabled][:1]
        chosen = chosen[-1:] or (first if is_drop_down else [])
    return [option for option in chosen if option.mem_id not in disabled]


def option_value(option: LexborNode) -> str:
    if _has(option, "value"):
        return option.attrs.get("value") or ""
    return re.sub(r"\s+", " ", option.text(), flags=re.ASCII).strip(" ")


def encode_form(pairs: Sequence[tuple[str, str]], encoding: str, enctype: str = "") -> tuple[str, bytes]:
    """The content type and the body."""

    def raw(text: str) -> bytes:
        return _NEWLINE.sub("\r\n", text).encode(encoding, "xmlcharrefreplace")

    def escaped(text: str) -> str:
        return quote_plus(raw(text), safe="*").replace("~", "%7E")

    if enctype == "text/plain":
        return enctype, b"".join(raw(f"{name}={value}\n") for name, value in pairs)
    if enctype == "multipart/form-data":
        part = f'--{_BOUNDARY}\nContent-Disposition: form-data; name="{{}}"\n\n{{}}\n'
        parts = (part.format(_NEWLINE.sub("%0D%0A", name).replace('"', "%22"), value) for name, value in pairs)
        return f"{enctype}; boundary={_BOUNDARY}", raw(f"{''.join(parts)}--{_BOUNDARY}--\n")
    return "application/x-www-form-urlencoded", "&".join(f"{escaped(n)}={escaped(v)}" for n, v in pairs).encode()
