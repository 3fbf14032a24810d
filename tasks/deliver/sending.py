"""One delivery: check whose the tables are, plan, hold a large loss, and only then write. All tables or none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from untemplate.schemas.guard import fewest_to_tell
from untemplate.tasks.deliver.database import Database
from untemplate.tasks.deliver.errors import DeliveryHeld
from untemplate.tasks.deliver.marks import Owner
from untemplate.tasks.deliver.ownership import check_owner
from untemplate.tasks.deliver.planning import find_columns, make_plan
from untemplate.tasks.deliver.rows import Refresh
from untemplate.tasks.deliver.tables import PublishedTable

Loss = tuple[str, int, int]  # what is lost, how many, and of how many


class Sender(NamedTuple):
    """Who delivers, and what they may remove."""

    owner: Owner
    share: float  # of a table's rows, that may leave without a hold
    claim: str | None = None  # the target's `owner`
    accepted_rows: float = 0  # so many may leave on top of the share, if this workspace made the last delivery
    accepts_all_losses: bool = False


def send_tables(database: Database, tables: Sequence[PublishedTable], sender: Sender) -> None:
    """The merged table comes first."""
    merged, marked = tables[0], None
    database.begin(merged)
    if find_columns(database, merged):
        marked = database.owner(merged.name)
        check_owner(database, merged, marked, sender.owner, sender.claim)
    owner = sender.owner._replace(name=sender.claim or (marked or sender.owner).name)
    plan = make_plan(database, tables, owner)
    delivered = {table.name for table in tables}
    refreshes = [Refresh(database, change, delivered) for change in plan.changes if not change.is_new]

    is_own_workspace = marked is not None and marked.workspace == owner.workspace
    if not sender.accepts_all_losses:
        for refresh in refreshes:
            losses = _losses(refresh, refresh.table is merged, is_own_workspace)
            cause = "" if is_own_workspace else " This workspace is not known to have filled it."
            _hold_large_loss(refresh, losses, sender.share, cause, sender.accepted_rows if is_own_workspace else 0)
    if marked and not sender.accepts_all_losses and (doubt := _why_fields_may_differ(marked, sender)):
        for refresh in refreshes:
            _hold_large_loss(refresh, _removed_fields(refresh), sender.share, doubt)

    with database.changing(plan):
        for name in plan.emptied_tables:
            database.sql(f"DELETE FROM {database.table(name)}")
        # In reverse, since the user may have tied children to their parents by a foreign key.
        removals = [refresh.remove_rows() for refresh in reversed(refreshes)]
        for refresh in refreshes:
            refresh.write_rows(after_removals=any(removals) or bool(plan.emptied_tables))
        for change in plan.changes:
            if change.is_new:
                database.load(database.table(change.table.name), change.table)


def _hold_large_loss(refresh: Refresh, losses: Iterator[Loss], share: float, cause: str, accepted: float = 0) -> None:
    for what, lost, had in losses:
        if lost - accepted >= fewest_to_tell(had) and lost - accepted > share * had:
            raise DeliveryHeld(f'it would remove {lost:,} of the {had:,} {what} of "{refresh.table.name}".{cause}')


def _losses(refresh: Refresh, is_merged: bool, is_own_workspace: bool) -> Iterator[Loss]:
    if is_merged:
        yield "rows", refresh.leaving, refresh.had
    # Within one workspace, the guard has already judged the loss of values and children, with the pages at hand.
    if not is_own_workspace:
        kept = [name for name in refresh.fields if name in refresh.change.found]
        labels = ["rows", *(f'values in "{name}"' for name in kept)]
        before, after = refresh.counts(refresh.target, kept), refresh.counts(refresh.incoming, kept)
        for what, had, has in zip(labels, before, after, strict=True):
            yield what, had - has, had


def _why_fields_may_differ(marked: Owner, sender: Sender) -> str | None:
    """None if a field can be missing only because the user removed it from this project."""
    if marked.definition == sender.owner.definition:
        return " Another workspace discovered that field." if marked.workspace != sender.owner.workspace else None
    if marked.file != sender.owner.file and not sender.claim:
        return " Another project file filled it. If this one is a copy, give it another entity."
    return None


def _removed_fields(refresh: Refresh) -> Iterator[Loss]:
    if removed := [*refresh.change.dropped, *refresh.change.emptied]:
        _, *values = refresh.counts(refresh.target, removed)
        for name, had in zip(removed, values, strict=True):
            yield f'values in "{name}"', had, had
