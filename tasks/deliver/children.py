"""Which row of a child table in the target is which of the new rows, when children have come, gone or moved."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Any

from untemplate.schemas.guard import is_most

Row = Sequence[Any]  # entity_id, position, and the fields
Place = tuple[str, int]  # entity_id and position


def former_column(values: Sequence[Any], gone: Mapping[str, Sequence[Any]]) -> str | None:
    """Of the columns that are dropped or retyped, the one whose values a new column mostly has, as after a renaming."""
    texts = {str(value) for value in values if value is not None}
    for name, old_values in gone.items():
        old_texts = {str(value) for value in old_values if value is not None}
        if is_most(len(texts & old_texts), min(len(texts), len(old_texts))):
            return name
    return None


def new_positions(old: Sequence[Row], new: Sequence[Row]) -> dict[Place, int | None]:
    """For each old row's key, the child's position now, or None if it is gone.

    Rows that agree in all fields are paired first, and then those that agree in the first, which names the child.
    """
    positions: dict[Place, int | None] = {(row[0], row[1]): None for row in old}
    taken: set[Place] = set()
    for compared in (slice(None), slice(1)):
        free: dict[tuple[str, tuple[str, ...]], deque[int]] = defaultdict(deque)
        for entity, position, *values in new:
            if (entity, position) not in taken:
                free[entity, _texts(values[compared])].append(position)
        for entity, position, *values in old:
            if positions[entity, position] is None and (twins := free[entity, _texts(values[compared])]):
                positions[entity, position] = twin = twins.popleft()
                taken.add((entity, twin))
    return positions


def _texts(values: Sequence[Any]) -> tuple[str, ...]:
    return tuple(map(str, values))
