"""Values written as one flat list, in which objects and lists hold positions in it.

Nuxt 3 and SvelteKit write it with devalue, and React Router and Remix with turbo-stream.
"""

from abc import ABC, abstractmethod
from typing import Any

from untemplate.engine.page.data.references import as_moment, unfolded
from untemplate.engine.page.replies import DECODER

# A value may be wrapped several times, as in a Ref of a Reactive. More than this is a loop.
MOST_WRAPPERS = 16
# No list on a page is longer, and `int` refuses very long numbers.
MOST_POSITION_DIGITS = 9

_SPARSE = "-7"


def from_devalue(cells: list[Any]) -> object:
    return _Devalue(cells).root()


def from_turbo_stream(stream: str) -> object:
    """The first line is the list. Each later one settles a promise, and adds its cells to the list."""
    cells: list[Any] = []
    promised: dict[str, str] = {}
    for line in stream.split("\n"):
        head, _, rest = line.partition(":") if line[:1] in ("P", "E") else ("", "", line)
        try:
            added = DECODER.decode(rest)
        except (ValueError, RecursionError):
            break  # the positions of all that follows are unknown
        if head.startswith("P"):
            promised[head[1:]] = str(len(cells) if isinstance(added, list) else added)
        if isinstance(added, list):
            cells += added
    return _TurboStream(cells, promised).root()


def is_position(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) <= MOST_POSITION_DIGITS


def _is_tag(value: object) -> bool:
    """A list that starts with a word is a value of a special type. Numbers were decoded as text too."""
    return isinstance(value, str) and value[:1].isalpha()


class _Table(ABC):
    def __init__(self, cells: list[Any]) -> None:
        self._cells = cells
        self._made: dict[int, object] = {}
        # Filling these later, and not at once, lets references be as long and as circular as they like.
        self._unfilled: list[tuple[Any, list[Any]]] = []

    def root(self) -> object:
        root = self.value("0")
        while self._unfilled:
            container, positions = self._unfilled.pop()
            if isinstance(container, dict):
                container.update((key, self.value(position)) for key, position in positions if isinstance(key, str))
            else:
                container.extend(map(self.value, positions))
        return unfolded(root)

    def cell(self, position: Any) -> Any:
        """Negative positions stand for null, undefined, NaN and the like."""
        return self._cells[int(position)] if is_position(position) and int(position) < len(self._cells) else None

    def value(self, position: Any) -> object:
        for _ in range(MOST_WRAPPERS):
            cell = self.cell(position)
            if not isinstance(cell, dict | list):
                return cell
            if (inner := self.wrapped(cell) if isinstance(cell, list) and len(cell) == 2 else None) is None:
                if id(cell) not in self._made:
                    self._made[id(cell)] = self.make(cell)
                return self._made[id(cell)]
            position = inner
        return None

    def later(self, container: Any, positions: list[Any]) -> object:
        self._unfilled.append((container, positions))
        return container

    def mapping(self, positions: list[Any]) -> object:
        return self.later({}, list(zip(map(self.cell, positions[::2]), positions[1::2], strict=False)))

    @abstractmethod
    def wrapped(self, cell: list[Any]) -> object:
        """The position of the value that a cell of two items only wraps, or None."""

    @abstractmethod
    def make(self, cell: dict[str, Any] | list[Any]) -> object:
        """The cell's value. Its parts may be left for `later`."""


class _Devalue(_Table):
    _INLINE = ("Date", "BigInt", "URL", "URLSearchParams", "Object")
    _NO_DATA = ("RegExp", "ArrayBuffer", "EmptyRef", "EmptyShallowRef")

    def wrapped(self, cell: list[Any]) -> object:
        is_own_type = cell[0] in (*self._INLINE, *self._NO_DATA, "Set") or str(cell[0]).startswith("Temporal.")
        return cell[1] if _is_tag(cell[0]) and not is_own_type else None

    def make(self, cell: dict[str, Any] | list[Any]) -> object:
        if isinstance(cell, dict):
            return self.later({}, list(cell.items()))
        if not cell or not _is_tag(cell[0]):
            return self.later([], cell[3::2] if cell[:1] == [_SPARSE] else cell)
        kind, *rest = cell
        if kind == "Set":
            return self.later([], rest)
        if kind == "Map":
            return self.mapping(rest)
        if kind == "null":  # an object without a prototype
            return self.later({}, list(zip(rest[::2], rest[1::2], strict=False)))
        # Versions differ on whether a boxed value stands in place or is a position, so it is not read.
        is_text = kind != "Object" and (kind in self._INLINE or kind.startswith("Temporal."))
        return rest[0] if rest and is_text else None


class _TurboStream(_Table):
    def __init__(self, cells: list[Any], promised: dict[str, str]) -> None:
        super().__init__(cells)
        self._promised = promised

    def wrapped(self, cell: list[Any]) -> object:
        if cell[0] == "P":
            return self._promised.get(str(cell[1]))
        is_plugin = _is_tag(cell[0]) and len(cell[0]) > 1
        return cell[1] if cell[0] == "Z" or is_plugin else None

    def make(self, cell: dict[str, Any] | list[Any]) -> object:
        if isinstance(cell, dict):
            return self.later({}, [(self.cell(key[1:]), position) for key, position in cell.items()])
        if not cell or not _is_tag(cell[0]):
            return self.later([], cell)
        kind, *rest = cell
        if kind == "S":
            return self.later([], rest)
        if kind == "M":
            return self.mapping(rest)
        if not rest:
            return None
        if kind == "N" and isinstance(rest[0], dict):  # an object without a prototype
            return self.make(rest[0])
        return as_moment(rest[0]) if kind == "D" else rest[0] if kind in ("B", "U") else None
