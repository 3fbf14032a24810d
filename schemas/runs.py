"""What a run reports, and what it leaves for the next one."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from untemplate.schemas.fields import Field
from untemplate.schemas.teacher import TeacherUsage

# Format 2 keeps earlier runs in history/, whose files a reader of format 1 would delete. Format 3 adds the ids of
# records, and what is held of each. Each format is a subset of the next.
WORKSPACE_FORMAT = 3

Accept = bool | str | list[str]
"""Which reported holds to take: those of all sites or of none, or those of the sites named."""


class RunData(BaseModel):
    """Plain data. Unknown keys are ignored, so that adding one needs no new workspace format."""

    model_config = ConfigDict(frozen=True)


class Alert(RunData):
    key: str  # an alert is raised once for each key
    name: str  # of the check, or such as "site changed"
    kind: str  # of the check, or such as "stale"
    message: str
    site: str | None = None
    page: str | None = None
    entity_id: str | None = None
    field: str | None = None
    evidence: str = "{}"  # a JSON object


class Example(RunData):
    """One value before and after. `old` is None if it was added, and `new` if it was removed."""

    page: str
    old: str | None = None
    new: str | None = None


SymptomKind = Literal[
    # Of records.
    "unread",  # their pages are still there, and do not say that they have gone
    "lost",  # more have left than the share allows
    "failed",  # their pages could not be fetched
    "unknown",  # new pages should have some, and give none
    "guessed",  # new ones are read by rules that no known record confirms
    # Of a field.
    "empty",
    "changed",
    "moved",  # it holds what another field held
    "shifted",  # likewise, or its old value still stands on the page, but that may be right
    "misshapen",
    "implausible",  # its values all became many times as large or as small, or all the same
    "varied",  # it is read from a new place, and its known values are out of date
    "corrected",
]
Ending = Literal["accepted", "expired"]


class Symptom(RunData):
    """A way in which a site's values differ from its last good ones, which the guard does not let pass unsaid."""

    kind: SymptomKind
    field: str | None = None  # None when whole records are concerned
    template: str | None = None  # None when the whole site is
    count: int
    of: int
    message: str
    holds: bool = True  # the last good values stay; otherwise it is only a doubt
    ended: Ending | None = None  # why they do not stay after all
    examples: tuple[Example, ...] = ()


class FieldChange(RunData):
    """How a run changes the values that one site gives for one field."""

    site: str
    field: str
    added: int = 0
    changed: int = 0
    removed: int = 0
    examples: tuple[Example, ...] = ()


class CellChange(RunData):
    field: str
    old: str | None = None
    new: str | None = None


class Difference(RunData):
    """How a run changes one row of the merged table."""

    entity_id: str
    name: str
    # It is "split" from the others, "joined" to them, or "regrouped" if only some of its records go to them.
    change: Literal["split", "joined", "regrouped", "removed", "changed", "added"]
    others: tuple[str, ...] = ()  # their names
    cells: tuple[CellChange, ...] = ()


class SiteSummary(RunData):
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
    unread: int = 0  # new pages that should have a record and give none
    rows_left: tuple[str, ...] = ()  # each says that a list has more rows than were read
    healed: bool = False
    reason: str | None = None  # why there are no records, or why values are stale
    notes: tuple[str, ...] = ()  # from the crawler
    waiting: int = 0  # URLs that the crawler knows and has not fetched
    teacher: TeacherUsage | None = None  # in this run; None for a site that has no teacher
    worth_full_run: bool | None = None  # the verdict of a sample run
    held: tuple[Symptom, ...] = ()  # why the guard keeps last good values

    @property
    def needs_a_look(self) -> bool:
        return bool(self.stale or self.held or self.unread or not self.records)


class StageSummary(RunData):
    name: str
    seconds: float  # by the clock, over all the rounds in which it ran
    counts: dict[str, int] = {}


class RunSummary(RunData):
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
    stages: tuple[StageSummary, ...] = ()  # in the order in which they first ran
    dry_run: bool = False
    entities_before: int = 0
    preview: tuple[FieldChange, ...] = ()  # of a dry run
    differences: tuple[Difference, ...] = ()  # likewise


class Offer(RunData):
    """What the other sites have to teach one site."""

    seeds: str  # a file of their records: those that seem to be on the site, and a few more
    pages: tuple[str, ...] = ()  # where they seem to be
    wrappers: tuple[str, ...] = ()  # files, for the labels that they know


class Exchange(RunData):
    """Two fields whose rules have followed them to each other's places."""

    fields: tuple[str, str]
    run_id: int
    is_named: bool = False  # the page still calls each place what it did

    def renamed(self, names: Mapping[str, str]) -> "Exchange":
        return self.model_copy(update={"fields": tuple(sorted(names.get(name, name) for name in self.fields))})


class SiteResult(RunData):
    """One site, read. Tables and wrappers are named by their files in the workspace."""

    # From extraction.
    summary: SiteSummary
    facts: str
    pages: str
    rules: str
    wrapper: str
    version: str = ""  # of the pages and tables that were read
    code: str = ""  # the version that read them
    current_prices: dict[str, str] = {}  # the fields that mean the current price, each with a digest of its pins
    # From the guard.
    symptoms: tuple[Symptom, ...] = ()
    stale_since: int | None = None  # the run since which values are held
    holds: str | None = None  # a file of HOLDS
    newcomers: str | None = None  # a file of NEWCOMERS
    # By field, or "" for records: what each of the last runs lost for no known reason, less what it gained.
    losses: dict[str, tuple[int, ...]] = {}
    exchanges: tuple[Exchange, ...] = ()  # of the kept runs, unless the user has accepted them
    # From learning.
    declared: str = ""  # digest of the fields and pins; empty if an earlier format made it
    settings: str = ""  # of those and the seeds
    verdicts: str = ""  # digest of the verdicts that dispute a value
    tried: tuple[str, ...] = ()  # keys of the attempts at learning that were made
    round: int = 0  # of bootstrapping, in which the wrapper was learned
    offer: Offer | None = None  # that it was learned with
    trusted: tuple[str, ...] = ()  # fields whose values may be seeds for other sites
    sure: tuple[str, ...] = ()  # fields whose rules may guide other sites in the second pass
    redefined: tuple[str, ...] = ()  # fields that the user moved to another place, and that the guard holds

    @property
    def is_broken(self) -> bool:
        return any(symptom.holds for symptom in self.symptoms)


class Discovered(RunData):
    """What stands in for the fields and seeds of a project that has no seeds."""

    declared: str  # digest of the fields in the project file; empty if an earlier format made it
    fields: dict[str, Field]
    seeds: dict[str, str] = {}  # site -> file of some of its own records


class State(RunData):
    """`workspace.json`: the last published run. Replacing this file is what commits a run."""

    format: int = WORKSPACE_FORMAT
    run_id: int = 0
    project: str | None = None  # the path of the project file
    entity: str = ""
    fields: dict[str, Field] = {}
    sites: dict[str, SiteResult] = {}
    discovered: Discovered | None = None
    stages: dict[str, str] = {}  # stage -> digest of the input that its tables came from
    tables: dict[str, dict[str, str]] = {}  # stage -> table -> file
    history: dict[str, list[str]] = {}  # table -> files, oldest first
    troubles: dict[str, int] = {}  # digest of something that is wrong with a site -> the run since which it is
