"""A site of which much is held gets no benefit of the doubt: what else it loses without a reason waits too.

The shares cannot judge such a night. One fault may hide most of the records that would show a second one.
"""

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
    """Those that would pass on an ordinary night, and do not beside the `held` ones."""
    comparison = night.comparison
    arrived = {record.id for record in comparison.arrived}
    whole = {record_id for record_id, name in held if name in (WHOLE, *comparison.names)}
    hidden, left_out = whole - arrived, whole & arrived
    earlier = night.shortfall(WHOLE) if hidden else 0  # a site that shrinks has lost more than is held

    def is_much(count: int) -> bool:
        return night.is_excess(count + earlier, night.size() + earlier)

    missed = [record.id for record in records.missed if record.id not in hidden]
    # A new record that is left out may be an old one that could not be recognised.
    if is_much(len(hidden)) or (left_out and len(missed) <= len(whole)):
        yield from ((record_id, WHOLE) for record_id in missed)
    # A notice is told from a banner by the pages that are read well, and none is.
    if hidden and not len(comparison.now.facts):
        yield from ((record.id, WHOLE) for record in records.withdrawn if record.id not in hidden)
    for name, field in comparison.leaves.items():
        if night.allowed(name) == 1:
            continue
        own = {record_id for record_id, held_name in held if held_name == name}
        in_doubt = hidden | (own - arrived)
        others = [change for change in values.unexplained(name) if change.record.id not in in_doubt]
        drastic = [change for change in others if _is_drastic(change, field)]
        is_field_hidden = night.is_excess(len(own - arrived), night.size(name), name)
        is_wide = is_field_hidden or is_much(len(in_doubt))
        if is_wide or own:  # what was left out is no better because few records are left to show the fault
            yield from ((n, name) for n in values.first_values(name) if (n, name) in night.held and n not in own)
        if is_wide:
            yield from ((change.record.id, name) for change in (others if own else drastic))
        elif len(drastic) <= len(own):  # they are as likely as not to come of the same fault
            yield from ((change.record.id, name) for change in drastic)


def _is_drastic(change: Change, field: Field) -> bool:
    """Numbers and dates change all the time, but seldom their places, and prices seldom by much."""
    if change.is_emptied or change.has_moved or not is_volatile(field):
        return True
    return field.type == "money" and (ratio := ratio_of(change)) is not None and not 1 / JUMP < ratio < JUMP
