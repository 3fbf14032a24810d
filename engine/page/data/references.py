"""Values that refer to each other, made into a tree."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from untemplate.engine.page.replies import DEEPEST_JSON, MOST_VALUES

# An object is repeated wherever it is referred to. What it refers to in turn is followed only so far, as a web of
# references has endless paths.
REPEATED_LEVELS, MOST_REPEATED_VALUES = 6, 30_000

Container = dict[str, Any] | list[Any]


# An object or list, its copy, the visit to the one around it, the levels that may follow, and whether it is a repeat.
_Visit = tuple[Any, Any, Any, int, bool]


def unfolded(root: object) -> object:
    """A copy without cycles. It goes level by level, so each object is whole at its place nearest to the root."""
    top = [root]
    visits: list[_Visit] = [([root], top, None, DEEPEST_JSON, False)]
    seen: set[int] = set()
    values = repeated_values = 0
    for visit in visits:  # which grow meanwhile
        original, copy, _, room, is_in_repeat = visit
        for key, value in members(original):
            if type(value) is not dict and type(value) is not list:
                continue
            copy[key] = None
            is_repeat = id(value) in seen
            if not room or values > MOST_VALUES or (is_repeat and _is_within(visit, value)):
                continue
            if is_repeat and is_in_repeat:
                repeated_values += len(value) + 1
                if repeated_values > MOST_REPEATED_VALUES:
                    continue
            seen.add(id(value))
            values += len(value) + 1
            copy[key] = value.copy()
            room_left = REPEATED_LEVELS if is_repeat and room > REPEATED_LEVELS else room - 1
            visits.append((value, copy[key], visit, room_left, is_repeat))
    return top[0]


def _is_within(visit: _Visit | None, container: Container) -> bool:
    while visit is not None and visit[0] is not container:
        visit = visit[2]
    return visit is not None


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
