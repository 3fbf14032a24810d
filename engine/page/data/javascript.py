"""The values that a script spells out. It is parsed, and never run: what would take running has no value."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from untemplate.engine.page.data.flat import is_position
from untemplate.engine.page.data.js_built_ins import BUILT_IN
from untemplate.engine.page.data.js_scalars import number_text, string_value, typed_number
from untemplate.engine.page.data.references import unfolded
from untemplate.engine.page.replies import DECODER, DEEPEST_JSON

MOST_PASSES = 30
_CHUNK = 512

# Code without one of these holds no data, and is not looked into.
_DATA_MARK = re.compile(rb"""\{\s*+(?:(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w$\x80-\xff]++)\s*+:|/[/*])|JSON\.parse""")
_FUNCTIONS = ("function_expression", "arrow_function")
_CALLS = ("call_expression", "new_expression")
_MEMBERS = ("member_expression", "subscript_expression")
_NAMINGS = ("assignment_expression", "variable_declarator")
_SIMPLE_STATEMENTS = ("expression_statement", "lexical_declaration", "variable_declaration", "empty_statement")
_LONGEST_CALLEE = 40


@cache
def _language() -> Language:
    return Language(tree_sitter_javascript.language())


def _parsed(source: bytes) -> Node | None:
    """None if the parser goes over the source again and again, as it does for some broken code."""
    room = MOST_PASSES * (len(source) + _CHUNK)

    def read(start: int, _point: object) -> bytes:
        nonlocal room
        room -= _CHUNK
        return source[start : start + _CHUNK] if room > 0 else b""

    tree = Parser(_language()).parse(read)
    return tree.root_node if room > 0 else None


def literals(source: bytes) -> Iterator[tuple[int, object]]:
    """The script's objects and lists of objects, each with the position where it starts."""
    marks = [mark.start() for mark in _DATA_MARK.finditer(source)]
    root = _parsed(source) if marks else None
    pending = [] if root is None else [root]
    while pending:
        node = pending.pop()
        at = bisect_left(marks, node.start_byte)
        if at == len(marks) or marks[at] >= node.end_byte:
            continue
        if node.type not in ("object", "array", "call_expression"):
            pending += reversed(node.named_children)
        elif not node.has_error:
            reader = _Reader(source)
            if isinstance(value := reader.whole(node), dict | list):
                yield node.start_byte, value
            pending += [inner for code in reversed(reader.code) for inner in reversed(code.named_children)]
        elif node.type == "call_expression":  # within a broken object, any key may have got another's value
            pending += reversed(node.named_children)


def _parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node is not None else []


def _bare(node: Node) -> Node:
    while node.type == "parenthesized_expression" and len(inner := _parts(node)) == 1:
        node = inner[0]
    return node


class _Reader:
    """Reads one expression."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self.code: list[Node] = []  # the parts that have no value, and may hold literals of their own
        self._named: dict[str, object] = {}
        self._shares_values = False

    def whole(self, node: Node) -> object:
        if node.type != "call_expression":
            try:
                return DECODER.decode(self._text(node))
            except (ValueError, RecursionError):
                pass  # it is JavaScript, and not JSON too
        value = self._value(node, DEEPEST_JSON)
        return unfolded(value) if self._shares_values else value

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _value(self, node: Node, room: int) -> Any:
        kind = node.type
        if kind == "string" or (kind == "template_string" and "${" not in self._text(node)):
            return string_value(self._text(node))
        if kind == "number":
            return typed_number(number_text(self._text(node)))
        if kind in ("true", "false"):
            return kind == "true"
        if kind in ("identifier", "shorthand_property_identifier"):
            return self._named.get(self._text(node))
        if not room:
            return None
        if kind == "object":
            return self._object(node, room - 1)
        if kind == "array":
            return [self._value(item, room - 1) for item in _parts(node)]
        if kind == "parenthesized_expression" and (inner := _bare(node)).type != kind:
            return self._value(inner, room - 1)
        if kind == "unary_expression":
            return self._signed(node)
        if kind == "binary_expression" and (text := self._joined(node)) is not None:
            return text
        if kind in _CALLS:
            return self._call(node, room - 1)
        self.code.append(node)
        return None

    def _object(self, node: Node, room: int) -> dict[str, object]:
        found = {}
        for member in node.named_children:
            if member.type == "pair":
                parts = _parts(member)
                if (key := self._key(parts[0])) is not None:
                    found[key] = self._value(parts[-1], room)
            elif member.type == "shorthand_property_identifier":
                found[self._text(member)] = self._value(member, room)
            else:
                self.code.append(member)
        return found

    def _key(self, node: Node) -> str | None:
        key = self._text(node) if node.type == "property_identifier" else self._value(node, room=0)
        return key if isinstance(key, str) else None

    def _signed(self, node: Node) -> object:
        """A negative number, or a minifier's true and false."""
        sign, operand = node.children[0].type, node.children[-1]
        if operand.type != "number" or (number := number_text(self._text(operand))) is None:
            self.code.append(node)
            return None
        return {"-": typed_number(f"-{number}"), "+": typed_number(number), "!": number == "0"}.get(sign)

    def _joined(self, node: Node) -> str | None:
        """Strings with a plus between them."""
        last_first = []
        while node.type == "binary_expression" and node.child_count == 3 and node.children[1].type == "+":
            last_first.append(node.children[2])
            node = node.children[0]
        parts = [node, *reversed(last_first)]
        if any(part.type != "string" for part in parts):
            return None
        return "".join(string_value(self._text(part)) for part in parts)

    def _call(self, node: Node, room: int) -> object:
        callee, given = _bare(node.named_children[0]), _parts(node.child_by_field_name("arguments"))
        name = self._text(callee) if callee.end_byte - callee.start_byte <= _LONGEST_CALLEE else ""
        if name in BUILT_IN:
            try:
                return BUILT_IN[name](*[self._value(argument, room) for argument in given])
            except (ValueError, TypeError, AttributeError, RecursionError):
                return None
        if callee.type in _FUNCTIONS and _only_builds_data(callee, self._source):
            return self._returned(callee, given, room)
        self.code.append(node)
        return None

    def _returned(self, function: Node, given: list[Node], room: int) -> object:
        """Nuxt 2 and SvelteKit give a name to each value that is used twice, and then fill in its members."""
        names = map(self._text, _parts(function.child_by_field_name("parameters")))
        arguments = [self._value(argument, room) for argument in given]
        outer, self._named = self._named, dict(zip(names, arguments, strict=False))
        self._shares_values = True
        *steps, result = _parts(function.child_by_field_name("body"))
        for step in steps:
            for part in _parts(step):
                self._follow(part, room)
        value = self._value(_parts(result)[0], room)
        self._named = outer
        return value

    def _follow(self, step: Node, room: int) -> None:
        """A step is like a = value, a.key = value, a[0] = value, a.set(key, value) or a.add(value)."""
        if step.type != "call_expression":
            place, given = _parts(step)[0], _parts(step)[-1]
            if place.type == "identifier":
                self._named[self._text(place)] = self._value(given, room)
            elif place.type in _MEMBERS and isinstance(target := self._value(_parts(place)[0], 0), dict | list):
                _put(target, self._key(_parts(place)[-1]), self._value(given, room))
            else:
                self.code.append(step)
            return
        last_first = []
        while _adds_member(step, self._source):
            last_first.append(_parts(step.child_by_field_name("arguments")))
            step = step.named_children[0].named_children[0]
        if isinstance(target := self._value(step, room=0), dict | list):
            for arguments in filter(None, reversed(last_first)):
                key = self._value(arguments[0], room=0) if len(arguments) == 2 else None
                _put(target, key, self._value(arguments[-1], room))


def _put(target: dict[str, object] | list[object], key: object, value: object) -> None:
    """Serialisers fill a list in order."""
    if isinstance(target, dict):
        if isinstance(key, str):
            target[key] = value
    elif is_position(key) and int(str(key)) < len(target):
        target[int(str(key))] = value
    elif key is None or is_position(key):
        target.append(value)


def _adds_member(step: Node, source: bytes) -> bool:
    if step.type != "call_expression" or (method := step.named_children[0]).type != "member_expression":
        return False
    return source.endswith((b".set", b".add"), method.start_byte, method.end_byte)


def _only_builds_data(function: Node, source: bytes) -> bool:
    """Whether a function does nothing but name values, fill them in, and return one."""
    statements = _parts(function.child_by_field_name("body"))
    if not statements or statements[-1].type != "return_statement":
        return False
    if not any(result.type in ("object", "array", "identifier") for result in _parts(statements[-1])):
        return False
    return all(
        statement.type in _SIMPLE_STATEMENTS
        and all(step.type in _NAMINGS or _adds_member(step, source) for step in _parts(statement))
        for statement in statements[:-1]
    )
