"""The step cache: what a step of a run made, under a hash of all that decided it.

A step that finds its file has nothing to do. Each commit removes the files that the run did not use.
"""

from collections.abc import Callable

from untemplate.warehouse.workspace import Workspace, digest


def cached_path(name: str) -> str:
    return f"cache/{name}"


def step_file(suffix: str, *key: object) -> str:
    """The path of a step's output. `key` is its name, its input and settings, and the version of its code."""
    return cached_path(f"{digest(*key)}.{suffix}")


def made_once(workspace: Workspace, file: str, make: Callable[[], bytes]) -> str:
    """A `step_file`, written now unless it is there."""
    if not workspace.exists(file):
        workspace.write_bytes(file, make())
    return file


class Cache:
    """The cache as a mapping from names to contents, for the engine, which knows no workspace."""

    def __init__(self, location: str) -> None:
        self.location = location

    def __contains__(self, name: str) -> bool:
        return Workspace(self.location).exists(cached_path(name))

    def __getitem__(self, name: str) -> bytes:
        return Workspace(self.location).read_bytes(cached_path(name))

    def __setitem__(self, name: str, content: bytes) -> None:
        Workspace(self.location).write_bytes(cached_path(name), content)
