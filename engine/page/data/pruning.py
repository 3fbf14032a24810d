"""The parts of a page's data that a wrapper's paths cannot lead to. A tree without them is built far sooner."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from untemplate.engine.page.data import caches
from untemplate.engine.page.data.keywords import JSON_STARTS, LABELLED_KEYS, WRAPPING_KEYS, reference_in, types_of
from untemplate.engine.page.data.nodes import CELL, step_class
from untemplate.engine.page.data.paths import path_steps

# Keys that are remembered to end no path. Some sites use ids as keys, so there may be no end of them.
MOST_KEYS = 20_000

# With one of these keys, an object's nodes are not simply its members. All of it is then kept.
_RESHAPING = frozenset({*WRAPPING_KEYS, *caches.ROOTS})

# An object or a list, the key that it stands under, and the visit to the one around it.
_Visit = tuple[Any, str, Any]


class PathEnds:
    """The last two steps of some paths."""

    def __init__(self, holders: Mapping[str, set[str | None]]) -> None:
        self._holders = holders  # for each last step, what the object that has it is called; None for anything
        self.other_keys: set[str] = set()  # known to give no value that is asked for

    @classmethod
    def of(cls, paths: Iterable[str]) -> "PathEnds | None":
        """None if a path ends at any key or counts objects on its way, and so needs all of the data."""
        holders: dict[str, set[str | None]] = defaultdict(set)
        for *before, last in filter(None, map(path_steps, paths)):
            if last.name is None or any(step.nth for step in before):
                return None
            holders[last.name].add(before[-1].name if before and not last.skips else None)
        return cls(dict(holders))

    def is_end(self, key: str) -> bool:
        is_end = step_class(key) in self._holders
        if not is_end and key not in LABELLED_KEYS and len(self.other_keys) < MOST_KEYS:
            self.other_keys.add(key)
        return is_end

    def end_within(self, members: dict[str, Any], key: str) -> bool:
        """Whether a path may end at a member of this object, which stands under this key."""
        for name in members.keys() - self.other_keys:
            if name in LABELLED_KEYS:  # its label may be any step
                return True
            if self.is_end(name):
                holders = self._holders[step_class(name)]
                if None in holders or step_class(key) in holders:
                    return True
                if not holders.isdisjoint(map(step_class, types_of(members))):
                    return True
        return False


def idle_containers(
    records: Iterable[tuple[str, object]], ends: PathEnds, defined: Callable[[str], dict[str, Any] | None]
) -> set[int]:
    """The ids of the objects and lists within which no path ends. `defined` gives the object that has an @id."""
    visits: list[_Visit] = [(record, key, None) for key, record in records if type(record) is dict]
    needed, ends_at_cells = [], ends.is_end(CELL)
    for visit in visits:  # which grow meanwhile
        container, key, _ = visit
        if type(container) is list:
            for item in container:
                if type(item) is dict:
                    visits.append((item, key, visit))
                elif type(item) is list and not ends_at_cells:
                    visits.append((item, CELL, visit))
                elif type(item) is list or (isinstance(item, str) and item[:1] in JSON_STARTS):
                    needed.append(visit)
        elif not _RESHAPING.isdisjoint(container):
            needed.append(visit)
        else:
            for name, member in container.items():
                if isinstance(member, str):
                    if member[:1] in JSON_STARTS:
                        needed.append(visit)
                elif (type(member) is dict or type(member) is list) and name[:1] != "@":
                    visits.append((member, name, visit))
            if not ends.other_keys.issuperset(container) and ends.end_within(container, key):
                needed.append(visit)
    idle = {id(visit[0]) for visit in visits} - _on_the_way_to(needed)
    references = []
    for visit in visits:
        container, key, _ = visit
        name = reference_in(container) if "@id" in container and type(container) is dict else None
        target = None if name is None else defined(name)
        if target and (id(target) not in idle or ends.end_within(target | container, key)):
            references.append(visit)
    return idle - _on_the_way_to(references)


def _on_the_way_to(visits: Iterable[_Visit | None]) -> set[int]:
    """The ids of the visited containers, and of those around them."""
    passed: dict[int, _Visit] = {}
    for visit in visits:
        while visit is not None and id(visit) not in passed:
            passed[id(visit)] = visit
            visit = visit[2]
    return {id(container) for container, _, _ in passed.values()}
