"""The record of the last published run, and the wrappers that it used."""

import json

from untemplate.schemas.errors import InputError
from untemplate.schemas.runs import WORKSPACE_FORMAT, State
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.warehouse.workspace import Workspace, site_folder

STATE_FILE = "workspace.json"


def load_state(workspace: Workspace, file: str = STATE_FILE) -> State:
    """The state of a new workspace is empty. One of a newer format is refused."""
    if not workspace.exists(file):
        return State()
    try:
        stored = json.loads(workspace.read_bytes(file))
        if stored["format"] <= WORKSPACE_FORMAT:
            return _migrated(State.model_validate(stored))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{workspace.location}/{file} is damaged or is not untemplate's. "
            "Restore it from a backup, or choose another folder with --out."
        ) from error
    raise InputError(
        f"{workspace.location} has workspace format {stored['format']}, which is newer than this version of "
        f"untemplate reads (format {WORKSPACE_FORMAT}). Upgrade untemplate, or choose another folder with --out."
    )


def _migrated(state: State) -> State:
    """Formats 1 and 2 made their digests of the project in other ways, so those say nothing now."""
    if state.format >= 3:
        return state
    unknown = {"declared": "", "settings": ""}
    sites = {name: site.model_copy(update=unknown) for name, site in state.sites.items()}
    discovered = state.discovered and state.discovered.model_copy(update={"declared": ""})
    return state.model_copy(update={"format": WORKSPACE_FORMAT, "sites": sites, "discovered": discovered})


def save_state(workspace: Workspace, state: State, file: str = STATE_FILE) -> None:
    workspace.write_bytes(file, state.model_dump_json(indent=2).encode())


def wrapper_file(site: str) -> str:
    return f"wrappers/{site_folder(site)}.json"


def read_wrapper(workspace: Workspace, name: str) -> WrapperSpec:
    return WrapperSpec.from_json(workspace.read_bytes(name), f"{workspace.location}/{name}")


def load_wrapper(workspace: Workspace, site: str) -> WrapperSpec | None:
    name = wrapper_file(site)
    return read_wrapper(workspace, name) if workspace.exists(name) else None
