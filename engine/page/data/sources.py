"""The values in a page's scripts and attributes, each decoded as its framework wrote it."""

import base64
import binascii
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import chompjs
from selectolax.lexbor import LexborNode

from untemplate.engine.page.data.flat import from_devalue, from_turbo_stream, is_position
from untemplate.engine.page.data.flight import from_flight
from untemplate.engine.page.replies import DECODER, DEEPEST_JSON, REPLY

# Bytes of a page's scripts that are parsed as JavaScript, which takes a hundred times as long as decoding JSON.
LONGEST_JAVASCRIPT = 4_000_000
# Of JSON with slips in it, this much is mended.
LONGEST_MENDED = 300_000

_ASSIGNMENT = re.compile(r"""[\s;]*+(?:(?:var|let|const)\s+)?([\w$.\[\]'"]++)\s*+=\s*+(?=[\[{])""").match
_STATEMENT_END = re.compile(r"[ \t]*(?:;|\r?\n(?!\s*[^\w\s$])|\Z)").match
_LAST_NAME = re.compile(r"(?<!\w)\d*+([A-Za-z_]\w*+)(?:\.push|\.parse)?\W*$").search
_FLIGHT_CHUNK = re.compile(r"__next_f\.push\(\s*(?=\[)")
_TURBO_CHUNK = re.compile(r'\.streamController\.enqueue\(\s*(?=")')
starts_object = re.compile(r'\s*(?:\[\s*)?\{\s*"').match


class Root(NamedTuple):
    name: str  # that it is assigned to, or its script's id
    value: object


def roots(elements: Sequence[LexborNode]) -> list[Root]:
    """The values in these scripts, or in these other elements' attributes or text. What is broken has none."""
    found: list[Root] = []
    flight: list[object] = []
    turbo: list[object] = []
    room = LONGEST_JAVASCRIPT
    for element in elements:
        if element.tag != "script" and (in_attributes := list(_attribute_roots(element))):
            found += in_attributes
            continue
        source = element.text().strip()
        if "json" in element.attrs.sget("type") or starts_object(source):
            found.append(_json_root(element, source))
        elif "__next_f.push" in source:
            flight += _chunks(_FLIGHT_CHUNK, source)
        elif ".streamController.enqueue" in source:
            turbo += _chunks(_TURBO_CHUNK, source)
        elif "{" in source or "JSON.parse" in source:
            assigned, program = _assignments(source)
            if len(program) <= room:
                room -= len(program)
                assigned += _literals(program)
            found += [Root(name, value) for name, value in assigned]
    # A stream may be cut anywhere between scripts.
    if flight:
        found.append(Root("__next_f", from_flight(b"".join(map(_flight_bytes, flight)))))
    if turbo:
        found.append(Root("router", from_turbo_stream("".join(map(str, turbo)))))
    return [root for root in found if root.value]


def last_name(code: str) -> str:
    """The name that a value after this code is given."""
    name = _LAST_NAME(code)
    return name[1] if name else ""


def json_start(source: str) -> int:
    """Some sites put a comment or a CDATA mark before their JSON."""
    return max(0, min(source.find("{"), source.find("[") % (len(source) + 1)))


def json_at(source: str, start: int) -> tuple[object, int]:
    """The value at `start`, and where it ends if that is known. Slips such as a last comma are mended."""
    try:
        return DECODER.raw_decode(source, start)
    except RecursionError:
        return None, len(source)
    except ValueError:
        try:
            literal = source[start : start + LONGEST_MENDED].encode(errors="replace").decode()
            return chompjs.parse_js_object(literal, loader=DECODER.decode), start + 1
        except (ValueError, RecursionError):
            return None, start + 1


def _json_root(script: LexborNode, source: str) -> Root:
    value: Any = json_at(source, json_start(source))[0]
    attributes = script.attrs
    if _is_nuxt_payload(script, value):
        value = from_devalue(value)
    elif isinstance(value, dict) and value.get("type") == "data" and isinstance(value.get("nodes"), list):
        for node in value["nodes"]:  # SvelteKit's reply to a page that asks for its data
            if isinstance(node, dict) and isinstance(node.get("data"), list):
                node["data"] = from_devalue(node["data"])
    if address := attributes.sget(REPLY):
        words = [step for step in address.partition("?")[0].split("/")[3:] if not re.search(r"\d", step)]
        return Root(next(filter(None, reversed(words)), ""), value)
    return Root("" if "ld+" in attributes.sget("type") else attributes.sget("id"), value)


def _is_nuxt_payload(script: LexborNode, value: object) -> bool:
    if not isinstance(value, list) or not value:
        return False
    if script.attrs.sget("id") == "__NUXT_DATA__" or "data-nuxt-data" in script.attributes:
        return True
    return isinstance(value[0], dict) and "prerenderedAt" in value[0] and all(map(is_position, value[0].values()))


def _attribute_roots(element: LexborNode) -> Iterator[Root]:
    for name, text in element.attributes.items():
        if text and starts_object(text) and (value := json_at(text, json_start(text))[0]):
            yield Root(name, _astro_value(["0", value]) if element.tag == "astro-island" else value)


def _astro_value(pair: object, room: int = DEEPEST_JSON) -> object:
    """Astro writes each value as a pair of its kind and itself."""
    value = pair[1] if room and isinstance(pair, list) and len(pair) == 2 else None
    if isinstance(value, dict):
        return {key: _astro_value(member, room - 1) for key, member in value.items()}
    return [_astro_value(item, room - 1) for item in value] if isinstance(value, list) else value


def _chunks(call: re.Pattern[str], source: str) -> Iterator[object]:
    at = 0
    while found := call.search(source, at):
        try:
            chunk, at = DECODER.raw_decode(source, found.end())
        except (ValueError, RecursionError):
            return
        yield chunk


def _flight_bytes(chunk: object) -> bytes:
    match chunk:
        case ["1", str(text)]:
            return text.encode(errors="replace")
        case ["3", str(encoded)]:
            with suppress(binascii.Error, ValueError):
                return base64.b64decode(encoded)
    return b""


def _assignments(source: str) -> tuple[list[tuple[str, object]], str]:
    """Most state is plain JSON that a script assigns, which needs no parser. Returns that, and the script's rest."""
    assigned, at = [], 0
    while start := _ASSIGNMENT(source, at):
        try:
            value, end = DECODER.raw_decode(source, start.end())
        except (ValueError, RecursionError):
            break
        if not _STATEMENT_END(source, end):
            break
        assigned.append((last_name(start[1][-60:]), value))
        at = end
    return assigned, source[at:]


def _literals(program: str) -> list[tuple[str, object]]:
    if program.startswith("<") and not program.startswith("<!--"):
        return []  # a template of markup
    from untemplate.engine.page.data.javascript import literals  # few pages need its parser

    code = program.encode(errors="replace")
    return [(last_name(code[max(0, at - 60) : at].decode(errors="replace")), value) for at, value in literals(code)]
