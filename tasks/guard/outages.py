"""A site of which much is held gets no benefit of the doubt: what else it loses without a reason waits too.

The shares cannot judge such a night. One fault may hide most of the records that would show a second one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from untemplate.engine.identity import is_volatile
from untemplate.schemas.fields import Field
from untemplate.schemas.guard import JUMP
from untemplate.tasks.guard.causes import ratio_of
from untemplate.tasks.guard.comparison import Change
from untemplate.tasks.guard.night import WHOLE, Night
from untemplate.tasks.guard.records import RecordLosses
from untemplate.tasks.guard.values import ValueChanges

Cell = tuple[int, str]
"""A record's id, and a field or WHOLE."""


def waiting_cells(night: Night, held: Collection[Cell], records: RecordLosses, values: ValueChanges) -> Iterator[Cell]:
    """Those that would pass on an ordinary night, and wait for as long as the `held` ones are many."""
    comparison = night.comparison
    arrived = {record.id for record in comparison.arrived}
    by_field: dict[str, set[int]] = defaultdict(set)
    for record_id, name in held:
        by_field[name].add(record_id)
        if name in comparison.names:
            by_field[WHOLE].add(record_id)
    hidden = by_field[WHOLE] - arrived

    def is_wide(name: str) -> bool:
        return night.is_excess(len(hidden | by_field[name] - arrived), night.size(name), name)

    # A new record that is left out may be an old one that could not be recognised.
    if is_wide(WHOLE) or by_field[WHOLE] & arrived:
        yield from ((record.id, WHOLE) for record in records.missed if record.id not in hidden)
    for name, field in comparison.leaves.items():
        own = by_field[name]
        others = [c for c in values.unexplained(name) if c.record.id not in own and c.record.id not in hidden]
        drastic = [change for change in others if _is_drastic(change, field)]
        if is_wide(name):
            yield from ((change.record.id, name) for change in (others if own else drastic))
        elif len(drastic) <= len(own):  # they are as likely as not to come of the same fault
            yield from ((change.record.id, name) for change in drastic)


def _is_drastic(change: Change, field: Field) -> bool:
    """Numbers and dates change all the time, but prices seldom by much."""
    if change.is_emptied or not is_volatile(field):
        return True
    return field.type == "money" and (ratio := ratio_of(change)) is not None and not 1 / JUMP < ratio < JUMP
