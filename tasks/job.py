"""Everything that one run is given."""

import hashlib
import os
import uuid
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from pydantic import SecretStr

from untemplate.engine.tables import is_table
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields
from untemplate.schemas.messages import choose_from
from untemplate.schemas.project import Project
from untemplate.schemas.records import DISCOVERY, USER_SEEDS, Seed
from untemplate.schemas.runs import Accept, Discovered, SiteResult
from untemplate.schemas.teacher import TeacherSettings, TeacherUsage
from untemplate.tasks.seed_files import read_seeds_json, seeds_json
from untemplate.tasks.teaching import discovered_seeds, taught_table
from untemplate.warehouse.cache import made_once, step_file
from untemplate.warehouse.state import load_state, wrapper_file
from untemplate.warehouse.teacher import usage_in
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
    except InputError:
        raise
    except Exception as error:  # each storage library has errors of its own
        raise InputError(f"{out} cannot hold the output: {error}. Choose another place with --out.") from error
    load_state(workspace)
    return workspace


Inputs = tuple[Project, dict[str, Field], list[Seed]]


def is_seedless(project: Project, seeds: list[Seed]) -> bool:
    return not seeds and not any(is_table(source) for site in project.sites for source in site.source)


def described(fields: Fields) -> list[object]:
    """All that learning needs to know of the fields. A key that is added later counts only where it is set."""
    return [(name, field.model_dump(exclude={"prefer"}, exclude_defaults=True)) for name, field in fields.items()]


def accepted_sites(project: Project, accept: Accept) -> frozenset[str]:
    names = [] if isinstance(accept, bool) else [accept] if isinstance(accept, str) else list(accept)
    known = [site.name for site in project.sites]
    for name in names:
        if name not in known:
            raise InputError(
                f'There is nothing to accept on "{name}": the project has no such site.{choose_from(name, known)}'
            )
    return frozenset(names)


class Job:
    """Travels to every task, so it is small: the seeds are a file. Make one only while holding the workspace."""

    def __init__(
        self,
        inputs: Inputs,
        out: str,
        *,
        sample: int | None = None,
        relearn: bool = False,
        fetch: bool = True,
        accept: Accept = False,
        dry_run: bool = False,
    ) -> None:
        self.project, self.fields, seeds = inputs
        self.project_file = str(Path(self.project.file).absolute())
        self.sites = {site.name: site for site in self.project.sites}
        self.out = Workspace(out).location
        self.location = f"{self.out.rstrip('/')}/{SAMPLE_FOLDER}" if sample else self.out
        self.sample, self.fetch, self.dry_run = sample, fetch, dry_run
        self.accept = accept is True  # what was reported, on any site
        self.accepted_sites = accepted_sites(self.project, accept)
        self.started_at = datetime.now(UTC)
        self.stamp = uuid.uuid4().hex  # unlike run_id, no dry, sample or killed run shares it
        self.teacher_key: SecretStr | None = None
        self.previous = load_state(self.workspace)
        self.relearn = relearn or sample is not None
        self.run_id = self.previous.run_id + 1
        self.code = code_version()
        self.discovered: Discovered | None = None
        self.is_seedless = is_seedless(self.project, seeds)
        rows = seeds_json(seeds)
        self.has_known_seeds = self.workspace.exists(step_file("json", rows))  # an earlier run had the same
        self.seeds_file = made_once(self.workspace, step_file("json", rows), rows.encode)

    def adopt(self, discovered: Discovered) -> None:
        self.discovered = discovered
        self.fields, ignored = taught_table(self.main_workspace, self.workspace, discovered, bool(self.project.fields))
        for name, site in self.sites.items():
            self.sites[name] = site.model_copy(update={"ignore": (*site.ignore, *ignored.get(name, ()))})

    @property
    def fields_digest(self) -> str:
        return digest(described(self.fields))

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.location)

    def seeds_file_of(self, site: str) -> str:
        return self.discovered.seeds.get(site, self.seeds_file) if self.discovered else self.seeds_file

    def seeds(self, site: str) -> list[Seed]:
        rows = self.workspace.read_bytes(self.seeds_file_of(site))
        if not self.discovered:
            return read_seeds_json(rows, USER_SEEDS)
        seeds = read_seeds_json(rows, DISCOVERY)
        return discovered_seeds(self.main_workspace, site, seeds, self.fields, self.sites[site].ignore)

    def accepts(self, site: str) -> bool:
        """Whether the user takes what was reported as held on the site."""
        return self.accept or site in self.accepted_sites

    def teacher_of(self, site: str) -> TeacherSettings | None:
        return self.project.teacher if self.sites[site].teacher else None

    def teacher_usage(self, site: str) -> TeacherUsage | None:
        return usage_in(self.workspace, site, self.stamp) if self.teacher_of(site) else None

    def has_edited_wrapper(self, last: SiteResult) -> bool:
        """Whether the user has changed the site's file in wrappers/ since the run that gave this result."""
        workspace, file = self.workspace, wrapper_file(last.summary.name)
        return workspace.exists(file) and workspace.read_bytes(file) != workspace.read_bytes(last.wrapper)

    def last_result(self, site: str) -> SiteResult | None:
        """What the site gave in the last run, unless that is to be forgotten."""
        return None if self.relearn else self.previous.sites.get(site)

    @property
    def main_workspace(self) -> Workspace:
        """Where verdicts and crawl journals are, also for a sample run."""
        return Workspace(self.out)
