"""Values that refer to each other, made into a tree."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from untemplate.engine.page.replies import DEEPEST_JSON, MOST_VALUES

# An object is repeated wherever it is referred to. What it refers to in turn is followed only so far, as a web of
# references has endless paths.
REPEATED_LEVELS, MOST_REPEATED_VALUES = 6, 30_000

Container = dict[str, Any] | list[Any]


@dataclass(slots=True)
class _Visit:
    original: Container
    copy: Any
    outer: "_Visit | None"
    room: int  # levels that may follow
    is_repeat: bool

    def is_within(self, container: Container) -> bool:
        visit: _Visit | None = self
        while visit is not None and visit.original is not container:
            visit = visit.outer
        return visit is not None


def unfolded(root: object) -> object:
    """A copy without cycles. It goes level by level, so each object is whole at its place nearest to the root."""
    top = [root]
    pending = deque([_Visit([root], top, None, DEEPEST_JSON, is_repeat=False)])
    seen: set[int] = set()
    values = repeated_values = 0
    while pending:
        visit = pending.popleft()
        for key, value in members(visit.original):
            if type(value) is not dict and type(value) is not list:
                continue
            visit.copy[key] = None
            is_repeat = id(value) in seen
            if not visit.room or values > MOST_VALUES or (is_repeat and visit.is_within(value)):
                continue
            if is_repeat and visit.is_repeat:
                repeated_values += len(value) + 1
                if repeated_values > MOST_REPEATED_VALUES:
                    continue
            seen.add(id(value))
            values += len(value) + 1
            visit.copy[key] = value.copy()
            room = min(visit.room - 1, REPEATED_LEVELS) if is_repeat else visit.room - 1
            pending.append(_Visit(value, visit.copy[key], visit, room, is_repeat))
    return top[0]


def members(container: Container) -> Iterable[tuple[Any, Any]]:
    """Each key or position, with its value."""
    return container.items() if isinstance(container, dict) else enumerate(container)


def containers(root: object) -> list[Any]:
    """The objects and lists of a value that has no cycles, outer ones first."""
    found = [root] if isinstance(root, dict | list) else []
    for container in found:
        for value in container.values() if isinstance(container, dict) else container:
            if type(value) is dict or type(value) is list:
                found.append(value)
    return found


def as_moment(milliseconds: object) -> str | None:
    """A JavaScript date as JSON would spell it."""
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=float(str(milliseconds)))
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
