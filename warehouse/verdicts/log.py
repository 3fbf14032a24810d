"""The verdict log. Each entry is a new file that is never changed, so writers and runs need no lock."""

import json
import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

from untemplate.schemas.errors import InputError
from untemplate.schemas.review import REVIEW_FORMAT, Entry, Verdict
from untemplate.warehouse.verdicts.old_formats.page_teachings import with_points
from untemplate.warehouse.workspace import Workspace

FOLDER = "reviews/verdicts"
# On an object store each small file is a round trip.
READERS = 16

_entries: dict[str, dict[str, Entry]] = {}  # by workspace and name: an entry never changes, so each is read once


def read_stored(workspace: Workspace, name: str) -> dict[str, Any]:
    """A JSON file under reviews/, if this version can read it."""
    try:
        stored: dict[str, Any] = json.loads(workspace.read_bytes(name))
        newer = stored["format"] > REVIEW_FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(workspace, name) from error
    if newer:
        raise InputError(f"{workspace.path(name)} has review format {stored['format']}; upgrade untemplate to read it.")
    return stored


def _damaged(workspace: Workspace, name: str) -> InputError:
    return InputError(f"{workspace.path(name)} is damaged. Restore it, or move it out of the workspace.")


def _read_entry(workspace: Workspace, name: str) -> Entry:
    stored = read_stored(workspace, name)
    try:
        entry = Entry.model_validate(stored)
    except ValueError as error:
        raise _damaged(workspace, name) from error
    verdicts = tuple(verdict.model_copy(update={"entry": entry.id}) for verdict in entry.verdicts)
    return entry.model_copy(update={"verdicts": verdicts})


def stored_names(workspace: Workspace, folder: str) -> list[str]:
    return [name for name in workspace.names(folder) if name.endswith(".json")]


def whole_log(workspace: Workspace) -> list[Entry]:
    """Every entry, oldest first, undone or not."""
    names = stored_names(workspace, FOLDER)
    known = _entries.setdefault(workspace.location, {})
    new = [name for name in names if name not in known]
    with ThreadPoolExecutor(READERS) as pool:
        known.update(list(zip(new, pool.map(lambda name: _read_entry(workspace, name), new), strict=True)))
    return with_points([known[name] for name in names])


def in_force(log: Sequence[Entry]) -> list[Entry]:
    undone = {entry.undoes for entry in log}
    return [entry for entry in log if not entry.undoes and entry.id not in undone]


def entries(workspace: Workspace) -> list[Entry]:
    """The entries that have not been undone, oldest first."""
    return in_force(whole_log(workspace))


def standing(log: Iterable[Entry]) -> dict[str, Verdict]:
    """The last verdict on each item, by item id, oldest first."""
    verdicts: dict[str, Verdict] = {}
    for entry in log:
        for verdict in entry.verdicts:
            verdicts.pop(verdict.item.id, None)
            verdicts[verdict.item.id] = verdict
    return verdicts


def append(workspace: Workspace, **content: Any) -> Entry:
    # Names give the order, so a new one must sort last even if this machine's clock is behind another's.
    at = max([datetime.now(UTC), *(last.at + timedelta(microseconds=1) for last in whole_log(workspace)[-1:])])
    name = f"{at:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}"
    entry = Entry(format=REVIEW_FORMAT, id=name, at=at, **content)
    workspace.write_bytes(f"{FOLDER}/{name}.json", entry.model_dump_json(exclude_defaults=True).encode())
    return entry


def record_verdicts(workspace: Workspace, verdicts: Sequence[Verdict], **content: Any) -> Entry:
    """Store verdicts, all or none."""
    return append(workspace, verdicts=tuple(verdicts), **content)


def undo(workspace: Workspace, entry: Entry) -> None:
    append(workspace, undoes=entry.id)
