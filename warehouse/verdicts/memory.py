"""What a run remembers of the verdicts. It is kept with the run, so a dry run leaves none and a rollback undoes it."""

from functools import lru_cache
from typing import NamedTuple

from untemplate.schemas.review import Effect, Texts
from untemplate.schemas.runs import RunData
from untemplate.warehouse.state import STATE_FILE, load_state
from untemplate.warehouse.workspace import Workspace

MERGE_INPUTS, MEMORY_COLUMN = "merge_inputs", "verdicts"
"""The merge stage's table of one row that holds the memory, and its column."""


class Ids(NamedTuple):
    record: int | None = None
    child: int | None = None
    other: int | None = None


class Outcome(RunData):
    """What became of one verdict."""

    effect: Effect
    ids: Ids = Ids()  # for a verdict that was stored without them
    read: Texts = ()  # in its cell, before any verdict
    rule: str | None = None  # that read it
    lapse: Effect | None = None  # why a correction has stopped winning, which outlasts the record's absence


class VerdictLesson(RunData):
    field: str
    fills: bool  # it may have given the field its first rule


class SiteLessons(RunData):
    """What a site's rules were learned with."""

    lessons: dict[str, VerdictLesson] = {}
    is_overruled: bool = False
    is_restricted: bool = False


class Memory(RunData):
    outcomes: dict[str, Outcome] = {}  # by the verdict's key; an overruled verdict may stand again, so it keeps its own
    sites: dict[str, SiteLessons] = {}


def read_memory(workspace: Workspace, merge_tables: dict[str, str]) -> Memory:
    """Formats 1 and 2 kept none."""
    table = workspace.read_table(merge_tables[MERGE_INPUTS]) if MERGE_INPUTS in merge_tables else None
    if table is None or MEMORY_COLUMN not in table.column_names:
        return Memory()
    return Memory.model_validate_json(table[MEMORY_COLUMN][0].as_py())


def last_memory(workspace: Workspace) -> Memory:
    if not workspace.exists(STATE_FILE):
        return Memory()
    return _memory_at(workspace.location, workspace.fs.ukey(workspace.path(STATE_FILE)))


@lru_cache(2)
def _memory_at(location: str, version: str) -> Memory:
    """Each site of a run asks for it."""
    workspace = Workspace(location)
    return read_memory(workspace, load_state(workspace).tables.get("merge", {}))
