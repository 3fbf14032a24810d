"""Everything that one run is given, checked before anything starts."""

import hashlib
import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from untemplate.engine.tables import is_table
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.project import Project, load_project
from untemplate.schemas.records import DISCOVERY, USER_SEEDS, Seed
from untemplate.schemas.runs import Discovered
from untemplate.tasks.inputs import load_inputs
from untemplate.warehouse.state import load_state, load_wrapper
from untemplate.warehouse.workspace import Workspace, digest

SAMPLE_FOLDER = "sample"


@cache
def code_version() -> str:
    """Changes with any of the code that makes a stage's output, so that none is taken from other code's cache."""
    hasher = hashlib.sha256()
    for package in ("schemas", "engine", "warehouse", "tasks"):
        for path in sorted(Path(str(files(f"untemplate.{package}"))).rglob("*")):
            if path.is_file() and path.parent.name != "__pycache__":
                hasher.update(path.read_bytes())
    return hasher.hexdigest()


def open_workspace(out: str | Path) -> Workspace:
    """A workspace that this version can write to. Nothing is created."""
    try:
        workspace = Workspace(out)
        if workspace.is_local:
            existing = next(path for path in (Path(workspace.root), *Path(workspace.root).parents) if path.exists())
            if not existing.is_dir() or not os.access(existing, os.W_OK):
                raise NotADirectoryError(f"{existing} is not a folder that can be written to")
        else:
            workspace.fs.ls(workspace.root.partition("/")[0])
    except ImportError as error:
        raise InputError(f"{out}: {error}. For S3, install untemplate with its `s3` extra.") from error
    except Exception as error:  # each storage library has errors of its own
        raise InputError(f"{out} cannot hold the output: {error}. Choose another place with --out.") from error
    load_state(workspace)
    return workspace


def check_inputs(project_path: str | Path, out: str | Path, sample: int | None = None) -> "Inputs":
    """Raises InputError for anything that would stop the run, and changes nothing."""
    from untemplate.tasks.fetch import check_site
    from untemplate.tasks.publish.checks import validate_checks
    from untemplate.warehouse.verdicts.log import entries

    if sample is not None and sample < 1:
        raise InputError(f"--sample is {sample}. Give the number of pages to try on each site, such as 200.")
    project = load_project(project_path)
    fields, seeds = load_inputs(project)
    validate_checks(project, fields)
    workspace = open_workspace(out)
    entries(workspace)
    for site in project.sites:
        check_site(site)
        load_wrapper(workspace, site.name)
    return project, fields, seeds


Inputs = tuple[Project, dict[str, Field], list[Seed]]


def seeds_json(seeds: Iterable[Seed]) -> str:
    """Each seed as pairs of a field and its values. A records field's values are objects."""
    rows = [sorted({**seed.values, **seed.children}.items()) for seed in seeds]
    return json.dumps(sorted(rows, key=lambda row: [(name, list(map(str, values))) for name, values in row]))


def _seed(row: list[tuple[str, list[Any]]], origin: str) -> Seed:
    values = {name: tuple(found) for name, found in row if not any(isinstance(one, dict) for one in found)}
    children = {
        name: tuple({inner: tuple(texts) for inner, texts in child.items()} for child in found)
        for name, found in row
        if name not in values
    }
    return Seed(values, origin, children=children)


class Job:
    """Travels to every task, so it is small: the seeds are a file. Make one only while holding the workspace."""

    def __init__(
        self, inputs: Inputs, out: str, *, sample: int | None = None, relearn: bool = False, fetch: bool = True
    ) -> None:
        self.project, self.fields, seeds = inputs
        self.sites = {site.name: site for site in self.project.sites}
        self.out = Workspace(out).location
        self.location = f"{self.out.rstrip('/')}/{SAMPLE_FOLDER}" if sample else self.out
        self.sample, self.fetch = sample, fetch
        self.started_at = datetime.now(UTC)
        self.previous = load_state(self.workspace)
        self.relearn = relearn or sample is not None
        self.run_id = self.previous.run_id + 1
        self.code = code_version()
        self.discovered: Discovered | None = None
        self.is_seedless = not seeds and not any(is_table(source) for s in self.project.sites for source in s.source)
        rows = seeds_json(seeds)
        self.seeds_file = f"cache/{digest(rows)}.json"
        if not self.workspace.exists(self.seeds_file):
            self.workspace.write_bytes(self.seeds_file, rows.encode())

    def adopt(self, discovered: Discovered) -> None:
        self.discovered, self.fields = discovered, discovered.fields

    @property
    def fields_digest(self) -> str:
        """The first four keys always count, as in format 1, so that an upgrade alone teaches no site again."""
        always = {"type", "core", "many", "aliases"}
        return digest(
            [
                (name, field.model_dump(include=always) | field.model_dump(exclude={"prefer"}, exclude_defaults=True))
                for name, field in self.fields.items()
            ]
        )

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.location)

    def seeds_file_of(self, site: str) -> str:
        return self.discovered.seeds.get(site, self.seeds_file) if self.discovered else self.seeds_file

    def seeds(self, site: str) -> list[Seed]:
        rows = json.loads(self.workspace.read_bytes(self.seeds_file_of(site)))
        origin = DISCOVERY if self.discovered else USER_SEEDS
        return [_seed(row, origin) for row in rows]

    @property
    def main_workspace(self) -> Workspace:
        """Where verdicts and crawl journals are, also for a sample run."""
        return Workspace(self.out)
