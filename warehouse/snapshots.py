"""The states of earlier runs, to roll back to. Their files stay in history/ for as long as they do."""

import re
from collections.abc import Iterator

from untemplate.schemas.runs import State
from untemplate.warehouse.state import load_state, save_state
from untemplate.warehouse.workspace import Workspace

_SNAPSHOT = re.compile(r"history/run-(\d+)\.json")


def _file(run_id: int) -> str:
    return f"history/run-{run_id}.json"


def saved_runs(workspace: Workspace) -> list[int]:
    return sorted(int(found[1]) for found in map(_SNAPSHOT.fullmatch, workspace.names("history")) if found)


def load_snapshot(workspace: Workspace, run_id: int) -> State:
    return load_state(workspace, _file(run_id))


def save_snapshot(workspace: Workspace, state: State) -> None:
    if state.run_id:
        save_state(workspace, state, _file(state.run_id))


def keep_snapshots(workspace: Workspace, run_ids: range) -> list[State]:
    """Delete the others, which include those of runs that were rolled back."""
    kept = []
    for run_id in saved_runs(workspace):
        if run_id in run_ids:
            kept.append(load_snapshot(workspace, run_id))
        else:
            workspace.remove(_file(run_id))
    return kept


def files_of(state: State) -> Iterator[str]:
    """All that the run's warehouse is built from, and that a run after it starts from."""
    for files in (*state.history.values(), *(tables.values() for tables in state.tables.values())):
        yield from files
    for site in state.sites.values():
        yield from (site.facts, site.pages, site.rules, site.wrapper)
        yield from filter(None, [site.holds, site.newcomers])
        yield from (site.offer.seeds, *site.offer.wrappers) if site.offer else ()
    yield from state.discovered.seeds.values() if state.discovered else ()
