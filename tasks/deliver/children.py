"""Which row of a child table in the target is which of the new rows, when children have come, gone or moved."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

Row = Sequence[Any]  # entity_id, position, and the fields


def new_positions(old: Sequence[Row], new: Sequence[Row]) -> dict[tuple[str, int], int | None]:
    """For each old row's key, the child's position now, or None if it is gone.

    Rows that agree in all fields are paired first, and then those that agree in the first, which names the child.
    """
    positions: dict[tuple[str, int], int | None] = {(row[0], row[1]): None for row in old}
    taken: set[tuple[str, int]] = set()
    for compared in (slice(None), slice(1)):
        free: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for entity, position, *values in new:
            if (entity, position) not in taken:
                free[entity, repr(values[compared])].append(position)
        for entity, position, *values in old:
            if positions[entity, position] is None and (twins := free[entity, repr(values[compared])]):
                positions[entity, position] = twin = twins.popleft()
                taken.add((entity, twin))
    return positions
