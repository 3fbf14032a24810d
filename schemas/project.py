"""The project file."""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError, field_validator, model_validator

from untemplate.schemas.checks import Check, Name, OneOrMore
from untemplate.schemas.crawl import CrawlOptions
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Strict
from untemplate.schemas.guard import Guard
from untemplate.schemas.merge_rule import MergeRule
from untemplate.schemas.messages import describe_problems, did_you_mean, without_secrets
from untemplate.schemas.pins import PinOptions
from untemplate.schemas.targets import Target
from untemplate.schemas.teacher import TeacherSettings

MAX_PROJECT_BYTES = 5_000_000
WAREHOUSE_TABLES = frozenset(
    {"pages", "rules", "facts", "sites", "fields", "chain", "documents", "suggested_fields"}
    | {"members", "entity_values", "site_agreement", "doubtful"}
    | {"coverage", "site_coverage", "site_overlap", "coverage_curve"}
    | {"review_sample", "reviews", "quality", "suspects", "runs", "changes", "alerts"}
)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


class Site(CrawlOptions, PinOptions):
    name: Name
    source: OneOrMore[Name]  # absolute paths or URLs, once loaded
    locale: str | None = None
    teacher: bool = True  # false keeps the site's pages from the project's teacher

    @field_validator("source")
    @classmethod
    def _has_a_source(cls, source: tuple[str, ...]) -> tuple[str, ...]:
        if not source:
            raise ValueError("is empty. Name a folder, a file or a URL")
        return source


class Project(Strict):
    entity: Name
    seeds: OneOrMore[Path] = ()
    fields: dict[Name, Field] = {}
    computed: dict[Name, Name] = {}  # a column of the merged table, and the DuckDB expression that gives it
    sites: tuple[Site, ...]
    merge: MergeRule = "auto"
    teacher: TeacherSettings | None = None
    checks: tuple[Check, ...] = ()
    targets: tuple[Target, ...] = ()
    guard: Guard = Guard()
    documents: bool = False
    taxonomy: OneOrMore[Path] = ()
    _file: str = "the project file"

    @property
    def file(self) -> str:
        """The project file as the user named it, for messages."""
        return self._file

    @model_validator(mode="after")
    def _names_are_usable(self) -> "Project":
        if self.entity.lower() in WAREHOUSE_TABLES:
            raise ValueError(f'entity "{self.entity}" is the name of another table in the warehouse. Choose another')
        for name, field in self.fields.items():
            if field.type == "records" and (table := f"{self.entity}_{name}").lower() in WAREHOUSE_TABLES:
                raise ValueError(f'[fields] {name}: the warehouse has another table "{table}". Rename the field')
            if twin := next((f"{name}.{inner}" for inner in field.fields if f"{name}.{inner}" in self.fields), None):
                raise ValueError(f'[fields]: "{twin}" is both a field and a part of "{name}". Rename one')
        if not self.sites:
            raise ValueError("there is no site. Add a [[sites]] table with a name and a source")
        if any(name.casefold() == "entity_id" for name in self.fields):
            raise ValueError("[fields]: entity_id is the merged table's own column. Give the field another name")
        _refuse_twins("[fields]", self.fields)
        _refuse_twins("[[sites]]", (site.name for site in self.sites))
        _refuse_twins("[[checks]]", (check.name for check in self.checks))
        return self


def _refuse_twins(section: str, names: Iterable[str]) -> None:
    # Neither SQL nor every file system tells letter cases apart.
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f'{section}: the name "{name}" is used twice. Give each its own name')
        seen.add(name.casefold())


def load_project(path: str | Path) -> Project:
    """Read and check a project file, or the project.toml in a folder. Paths in it become absolute."""
    file = Path(path) / "project.toml" if Path(path).is_dir() else Path(path)
    try:
        project = Project.model_validate(_read_toml(file))
    except ValidationError as error:
        raise InputError("\n".join(f"{file}: {line}" for line in describe_problems(error, Project))) from None
    folder = file.absolute().parent
    sites = []
    for site in project.sites:
        where = f'{file}: source of site "{site.name}"'
        sources = dict.fromkeys(locate_source(source, folder, where) for source in site.source)
        sites.append(site.model_copy(update={"source": tuple(sources)}))
    located = {
        key: tuple(_existing(str(name), folder, f"{file}: {key}") for name in getattr(project, key))
        for key in ("seeds", "taxonomy")
    }
    project = project.model_copy(update=located | {"sites": tuple(sites)})
    project._file = str(file)
    return project


def _read_toml(file: Path) -> dict[str, object]:
    try:
        if file.stat().st_size > MAX_PROJECT_BYTES:
            raise InputError(f"{file} is over {MAX_PROJECT_BYTES // 10**6} MB, too large for a project file.")
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"{file} does not exist. Name a project file, or write one with `untemplate init`.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text, as TOML must be. Save it again as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{file} nests lists or tables too deeply for a project file.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}.{_toml_mend(file, str(error))}") from None


def _toml_mend(file: Path, error: str) -> str:
    if file.suffix.lower() != ".toml":
        return " If this is a seed table or a source, `untemplate init` writes a project file for it."
    if not (place := re.search(r"line (\d+)", error)):
        return ""
    line = without_secrets(file.read_text(encoding="utf-8-sig").split("\n")[int(place[1]) - 1])[:200]
    if "\\" in line:
        mend = "Put text with a backslash in 'single quotes', or write paths with /."
    elif re.search("[“”‘’，＝\xa0\u3000]", line):
        mend = "Retype its quotes, commas and spaces as plain ASCII ones."
    elif re.search(r"overwrite|twice", error):
        mend = "A key may appear once in a table, and each site starts with its own [[sites]] line."
    else:
        mend = 'Write key = "value", with quotes around text and around keys that are not plain ASCII words.'
    return f"\n    {line}\n{mend}"


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def locate_source(source: str, folder: Path, where: str) -> str:
    """A source as a URL or an absolute path that exists."""
    if not _SCHEME.match(source):
        return str(_existing(source, folder, where))
    try:
        parts = urlsplit(source)
        usable = is_url(source) and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{where}: {source} is not an http(s) address. Give one, or the path of a local file.")
    return parts.scheme + source[len(parts.scheme) :]


def _existing(name: str, folder: Path, where: str) -> Path:
    path = Path(os.path.normpath(folder / os.path.expanduser(name)))  # noqa: PTH111 (pathlib raises on a stray ~)
    if os.access(path, os.R_OK):
        return path
    if os.path.lexists(path):
        raise InputError(f"{where}: {path} cannot be read. Check its permissions.")
    neighbours = [entry.name for entry in path.parent.iterdir()] if os.access(f"{path.parent}/", os.R_OK) else []
    if not (mend := did_you_mean(path.name, neighbours)):
        looks_online = re.match(r"www\.|[\w.-]+\.(com|org|net|cn|io|gov|edu)(/|$)", name)
        mend = " Start a web address with https://." if looks_online else f" Paths are relative to {folder}."
    raise InputError(f"{where}: {path} does not exist.{mend}")
