"""React's flight data, which Next.js's App Router embeds: rows of JSON that refer to each other by number."""

import re
from collections.abc import Iterator
from typing import Any

from untemplate.engine.page.data.flat import MOST_POSITION_DIGITS
from untemplate.engine.page.data.references import containers, members, unfolded
from untemplate.engine.page.replies import DECODER

# A reference may lead to another, or through others. More than this is a loop.
MOST_HOPS = 32

# Rows of text and of bytes state their length. All others end with their line.
_ROW = re.compile(rb"([0-9a-f]*):(?:([TAOobUSsLlGgMmV])([0-9a-f]{1,8}),|([^\n]*)\n?)").match
_IS_MODEL = re.compile(rb'[\[{"\d-]|true|false').match
_REFERENCE = re.compile(r"\$([L@QW]?)([0-9a-f]+)((?::[^:]*)*)").fullmatch
_ELEMENT_PARTS = {"type": "1", "key": "2", "props": "3"}
_LOOKS = ("className", "style")


class _Text(str):
    """Text that is no reference, even if it starts with a dollar sign."""


def from_flight(stream: bytes) -> object:
    """The rows that no other refers to, with the references filled in and each element replaced by its props."""
    flight = _Flight(dict(_rows(stream)))
    # References are followed on the rows as they were written, so nothing is changed until all are known.
    changes = [
        (container, key, flight.final(value))
        for container in containers(list(flight.rows.values()))[1:]
        for key, value in members(container)
        if isinstance(value, list) or (isinstance(value, str) and value.startswith("$"))
    ]
    finals = {name: flight.final(row) for name, row in flight.rows.items()}
    for container, key, value in changes:
        container[key] = value
    for target, pairs in flight.unfilled_maps:
        for pair in pairs:
            if isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str):
                target[pair[0]] = pair[1]
    return unfolded([row for name, row in finals.items() if name == "0" or name not in flight.used])


def _rows(stream: bytes) -> Iterator[tuple[str, object]]:
    at = 0
    while row := _ROW(stream, at):
        name, at = row[1].decode(), row.end()
        if row[2]:
            start, at = at, at + int(row[3], 16)
            if row[2] == b"T" and at <= len(stream):
                yield name, _Text(stream[start:at].decode(errors="replace"))
        elif _IS_MODEL(row[4]):
            try:
                yield name, DECODER.decode(row[4].decode(errors="replace"))
            except (ValueError, RecursionError):
                continue


def _is_element(value: Any) -> bool:
    return isinstance(value, list) and len(value) >= 4 and value[0] == "$" and isinstance(value[3], dict | str)


class _Flight:
    def __init__(self, rows: dict[str, object]) -> None:
        self.rows = rows
        self.used: set[str] = set()
        self.maps: dict[str, dict[str, Any]] = {}
        self.unfilled_maps: list[tuple[dict[str, Any], list[Any]]] = []
        self._hops_left = 0

    def final(self, value: Any) -> object:
        """What a value stands for."""
        self._hops_left = MOST_HOPS
        value = self._followed(value)
        if _is_element(value):
            is_markup = isinstance(value[1], str) and not value[1].startswith("$")
            value = self._followed(value[3])
            if is_markup and isinstance(value, dict):
                value.update((name, None) for name in _LOOKS if name in value)
        return value

    def _followed(self, value: Any) -> Any:
        while type(value) is str and value.startswith("$"):
            if not (reference := _REFERENCE(value)):
                # These are a date, a long number, and a text that starts with the sign. The rest hold no data.
                return _Text(value[2:]) if value[1:2] in ("D", "n") else _Text(value[1:]) if value[1:2] == "$" else None
            self._hops_left -= 1
            if self._hops_left < 0:
                return None
            kind, name, path = reference.groups()
            if not path:
                self.used.add(name)
            value = self.rows.get(name)
            for step in path.split(":")[1:]:
                value = _member(self._followed(value), step)
            if kind == "Q" and isinstance(value, list):
                return self._as_object(name, value)
        return value

    def _as_object(self, name: str, pairs: list[Any]) -> dict[str, Any]:
        """A Map is written as a list of pairs."""
        if name not in self.maps:
            self.maps[name] = {}
            self.unfilled_maps.append((self.maps[name], pairs))
        return self.maps[name]


def _member(container: object, step: str) -> object:
    if isinstance(container, dict):
        return container.get(step)
    if _is_element(container):
        step = _ELEMENT_PARTS.get(step, step)
    is_position = step.isdecimal() and len(step) <= MOST_POSITION_DIGITS
    return container[int(step)] if isinstance(container, list) and is_position and int(step) < len(container) else None
