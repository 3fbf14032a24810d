"""What a run reports, and what it leaves for the next one."""

from typing import Any, Literal, NamedTuple

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from untemplate.schemas.fields import Field
from untemplate.schemas.pages import MOMENT

WORKSPACE_FORMAT = 1


class Progress(NamedTuple):
    stage: str
    done: int
    total: int
    site: str | None = None


class Record(BaseModel):
    """Plain data. Unknown keys are ignored, so that adding one needs no new workspace format."""

    model_config = ConfigDict(frozen=True)


class Alert(Record):
    key: str  # an alert is raised once for each key
    name: str  # of the check, or "site changed"
    kind: str  # of the check, or "stale" or "drift"
    message: str
    site: str | None = None
    page: str | None = None
    entity_id: str | None = None
    field: str | None = None
    evidence: str = "{}"  # a JSON object


class SiteSummary(Record):
    name: str
    kind: Literal["pages", "table"] = "pages"
    pages: int = 0
    skipped: int = 0  # pages that were skipped, failed or are gone
    parsed: int = 0  # pages extracted in this run rather than taken from an earlier one
    templates: int = 0
    seeds_matched: int = 0
    fields: tuple[str, ...] = ()
    missing: dict[str, str] = {}  # for each field without a rule, why
    records: int = 0
    learned_from: dict[str, int] = {}
    stale: int = 0  # pages that keep values from an earlier run
    healed: bool = False
    reason: str | None = None  # why there are no records, or why values are stale
    notes: tuple[str, ...] = ()  # from the crawler
    waiting: int = 0  # URLs that the crawler knows and has not fetched
    worth_full_run: bool | None = None  # the verdict of a sample run


class RunSummary(Record):
    run_id: int
    entity: str
    out: str
    warehouse: str
    sample: int | None = None
    exit_status: int
    entities: int
    sites: tuple[SiteSummary, ...]
    coverage: dict[str, Any] = {}
    quality: tuple[dict[str, Any], ...] = ()
    changes: dict[str, int] = {}
    alerts: tuple[Alert, ...] = ()  # those raised in this run
    notes: tuple[str, ...] = ()
    seconds: float


class Symptom(Record):
    """A sign that a site no longer is what its wrapper was learned on."""

    kind: Literal["lost", "empty", "moved", "shifted", "misshapen", "changed", "unread"]
    field: str | None = None  # None when whole pages are concerned
    count: int
    of: int
    message: str


class SiteResult(Record):
    """One site, read. Tables and wrappers are named by their files in the workspace."""

    summary: SiteSummary
    facts: str
    pages: str
    rules: str
    wrapper: str
    version: str = ""  # of the pages and tables that were read
    code: str = ""  # the version that read them
    settings: str = ""  # digest of the fields, pins and seeds
    verdicts: str = ""  # digest of the verdicts that dispute a value
    tried: tuple[str, ...] = ()  # keys of lessons already given
    round: int = 0  # of bootstrapping, in which the wrapper was learned
    trusted: tuple[str, ...] = ()  # fields whose values may be seeds for other sites
    symptoms: tuple[Symptom, ...] = ()
    stale_since: int | None = None  # a run id


class Discovered(Record):
    """What stands in for the fields and seeds of a project that has no seeds."""

    declared: str  # digest of the fields in the project file
    fields: dict[str, Field]
    seeds: dict[str, str] = {}  # site -> file of some of its own records


class State(Record):
    """`workspace.json`: the last published run. Replacing this file is what commits a run."""

    format: int = WORKSPACE_FORMAT
    run_id: int = 0
    sites: dict[str, SiteResult] = {}
    discovered: Discovered | None = None
    stages: dict[str, str] = {}  # stage -> digest of the input that its tables came from
    tables: dict[str, dict[str, str]] = {}  # stage -> table -> file
    history: dict[str, list[str]] = {}  # table -> files, oldest first


RUNS = pa.schema(
    [
        ("run_id", pa.int64()),
        ("started_at", MOMENT),
        ("finished_at", MOMENT),
        ("entity", pa.string()),
        ("pages", pa.int64()),
        ("pages_parsed", pa.int64()),
        ("records", pa.int64()),
        ("entities", pa.int64()),
        ("changes", pa.int64()),
        ("alerts", pa.int64()),
        ("exit_status", pa.int64()),
    ]
)

CHANGES = pa.schema(
    [
        ("run_id", pa.int64()),
        ("entity_id", pa.string()),
        ("field", pa.string()),  # null for the entity as a whole
        ("change", pa.string()),  # added, changed or removed
        ("old_value", pa.string()),
        ("new_value", pa.string()),
    ]
)

ALERTS = pa.schema(
    [
        ("run_id", pa.int64()),
        ("raised_at", MOMENT),
        ("key", pa.string()),
        ("name", pa.string()),
        ("kind", pa.string()),
        ("site", pa.string()),
        ("page", pa.string()),
        ("entity_id", pa.string()),
        ("field", pa.string()),
        ("message", pa.string()),
        ("evidence", pa.string()),  # JSON
    ]
)

SITES = pa.schema(
    [
        ("site", pa.string()),
        ("kind", pa.string()),
        ("pages", pa.int64()),
        ("skipped", pa.int64()),
        ("templates", pa.int64()),
        ("seeds_matched", pa.int64()),
        ("fields", pa.list_(pa.string())),
        ("records", pa.int64()),
        ("stale", pa.int64()),
        ("healed", pa.bool_()),
        ("reason", pa.string()),
    ]
)

CHAIN = pa.schema(
    [("site", pa.string()), ("learned_from", pa.string()), ("seeds_matched", pa.int64()), ("round", pa.int64())]
)

FIELDS = pa.schema([("field", pa.string()), ("type", pa.string()), ("core", pa.bool_()), ("many", pa.bool_())])

SUGGESTED_FIELDS = pa.schema(
    [
        ("site", pa.string()),
        ("field", pa.string()),  # the name to add to [fields]
        ("label", pa.string()),  # the site's own word for it
        ("type", pa.string()),
        ("many", pa.bool_()),
        ("fill", pa.float64()),  # in the learning sample
        ("examples", pa.list_(pa.string())),
        ("rank", pa.int64()),
    ]
)
