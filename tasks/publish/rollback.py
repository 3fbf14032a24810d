"""Returning the warehouse, the wrappers and the history to an earlier run. Pages and verdicts are not touched."""

from typing import NamedTuple

from untemplate.schemas.errors import InputError
from untemplate.schemas.runs import State
from untemplate.tasks.publish.assembly import assembling, make_current
from untemplate.warehouse.database import with_memory_as_needed
from untemplate.warehouse.locking import locked
from untemplate.warehouse.snapshots import files_of, load_snapshot, save_snapshot, saved_runs
from untemplate.warehouse.state import load_state, read_wrapper, wrapper_file
from untemplate.warehouse.workspace import Workspace


class RolledBack(NamedTuple):
    left: int  # the run that was the last
    run_id: int
    entity: str
    entities: int


@with_memory_as_needed
def rollback(workspace: Workspace, run_id: int | None = None) -> RolledBack:
    """By default to the run before the last. Until the next run, a later one can be returned to as well."""
    if not load_state(workspace).run_id:
        raise InputError(f"{workspace.location} holds no finished run, so there is nothing to roll back.")
    with locked(workspace):
        current = load_state(workspace)
        state = _completed(workspace, _chosen(workspace, current, current.run_id - 1 if run_id is None else run_id))
        save_snapshot(workspace, current)
        with assembling(workspace, state) as db:
            [(entities,)] = db.sql("SELECT count(DISTINCT entity_id) FROM members").fetchall()
        make_current(workspace, state)
        for site in current.sites.keys() - state.sites.keys():
            if workspace.exists(wrapper_file(site)):
                workspace.remove(wrapper_file(site))
    return RolledBack(current.run_id, state.run_id, state.entity, entities)


def _chosen(workspace: Workspace, current: State, run_id: int) -> State:
    others = [run for run in saved_runs(workspace) if run != current.run_id]
    if run_id != current.run_id and run_id not in others:
        kept = f"It can return to run {', '.join(map(str, others))}" if others else "It keeps no other run"
        wanted = f"run {run_id}" if run_id else "run before the first"
        raise InputError(f"{workspace.location} is at run {current.run_id}, and has no {wanted}. {kept}.")
    state = current if run_id == current.run_id else load_snapshot(workspace, run_id)
    if missing := set(files_of(state)).difference(workspace.names("history")):
        raise InputError(f"Run {run_id} needs {workspace.location}/{min(missing)}, which is gone. Choose another run.")
    return state


def _completed(workspace: Workspace, state: State) -> State:
    """A state of format 1 does not name its entity and fields, but its files do."""
    if state.entity:
        return state
    entity = workspace.read_table(state.history["runs"][-1])["entity"][0].as_py()
    fields = read_wrapper(workspace, next(iter(state.sites.values())).wrapper).fields
    return state.model_copy(update={"entity": entity, "fields": fields})
