"""The alerts that need no check: a site in trouble, and a merged table that shrank."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb

from untemplate.schemas.guard import fewest_to_tell
from untemplate.schemas.review import parent_of
from untemplate.schemas.runs import Alert, SiteResult
from untemplate.tasks.job import Job
from untemplate.tasks.reported import accept_command
from untemplate.tasks.stage import in_order
from untemplate.warehouse.database import query
from untemplate.warehouse.verdicts import meant_changes
from untemplate.warehouse.workspace import digest


class Trouble(NamedTuple):
    """It is alerted once, and again only if it has ended in between or has become another."""

    name: str
    kind: str
    identity: object
    message: str
    evidence: dict[str, object]


def site_alerts(
    job: Job, db: duckdb.DuckDBPyConnection, results: list[SiteResult]
) -> tuple[list[Alert], dict[str, int]]:
    """The alerts, and since which run each trouble lasts."""
    failures = {row["site"]: row for row in query(db, "failed_pages").to_pylist()}
    alerts, since = [], {}
    for result in in_order(results):
        site = result.summary.name
        for name, kind, identity, message, evidence in _troubles(job, result, failures.get(site)):
            trouble = digest(name, kind, site, identity)
            since[trouble] = job.previous.troubles.get(trouble, job.run_id)
            told = {"message": f"{site}: {message}", "evidence": json.dumps(evidence, ensure_ascii=False)}
            alerts.append(Alert(key=digest(trouble, since[trouble]), name=name, kind=kind, site=site, **told))
    return alerts, since


def _troubles(job: Job, result: SiteResult, failure: dict[str, Any] | None) -> Iterator[Trouble]:
    site = result.summary
    symptoms: dict[str, object] = {"symptoms": [symptom.model_dump(mode="json") for symptom in result.symptoms]}
    doubts = [
        symptom for symptom in result.symptoms if not (symptom.holds or symptom.ended or symptom.kind == "unknown")
    ]
    if (usage := job.teacher_usage(site.name)) and usage.fault:
        yield Trouble("teacher failed", "teacher", None, usage.fault, {"requests": usage.requests})
    if site.held:
        # A hold that has grown to much of the site is another one.
        share = job.project.guard.allowed(site.name)
        held = sorted({(symptom.field or "", symptom.count > share * symptom.of) for symptom in site.held})
        yield Trouble("site changed", "stale", held, site.reason or "", symptoms)
    if doubts:
        message = f"{'; '.join(doubt.message for doubt in doubts)}. The values are published; check a few of them."
        yield Trouble("site changed", "drift", job.run_id, message, symptoms)
    for symptom in result.symptoms:
        if symptom.kind == "unknown":
            message = (
                f"{symptom.message} (as {symptom.examples[0].page}). Add a seed from one of them, or point at its "
                f"values in `review`. If they have no records, say so with `{accept_command(site.name)}`."
            )
            yield Trouble("pages unread", "empty", None, message, symptoms)
    if expired := [symptom.message for symptom in result.symptoms if symptom.ended == "expired"]:
        days = job.project.guard.stale_days
        message = f"{'; '.join(expired)}. That has lasted {days:g} days, so the last good values are no longer kept."
        yield Trouble("hold expired", "drift", job.run_id, message, symptoms)
    if site.rows_left and site.records and not (failure and failure["stale"]):
        yield Trouble("rows left", "empty", None, " ".join(site.rows_left), {"records": site.records})
    if failure and (failure["stale"] or not site.records):
        kept = f"{failure['stale']:,} keep the values of their last copy, marked stale." if failure["stale"] else ""
        if kept:
            kept += f" If they are gone for good, let them go with `{accept_command(site.name)}`."
        message = f"{failure['failed']:,} of {site.pages:,} pages could not be fetched ({failure['reason']}). {kept}"
        is_outage = failure["failed"] > job.project.guard.allowed(site.name) * site.pages
        yield Trouble("pages failed", "stale" if kept else "empty", is_outage, message.strip(), failure)
    elif not site.records:
        message = " ".join([*site.notes, site.reason or "It gave no record."])
        yield Trouble("site gave nothing", "empty", None, message, {"pages": site.pages, "skipped": site.skipped})


def table_alerts(job: Job, db: duckdb.DuckDBPyConnection, results: list[SiteResult]) -> list[Alert]:
    """What the guard cannot hold, as no site lost it: a site or field left the project, or merging went another way."""
    if job.accept or job.relearn or any(symptom.ended for result in results for symptom in result.symptoms):
        return []
    guard, losses = job.project.guard, []
    for row in query(db, "table_losses", {"run_id": job.run_id}).to_pylist():
        field, lost, had = row["field"], row["lost"], row["had"]
        allowed = max(guard.allowed(site, field) for site in job.sites)
        if lost >= fewest_to_tell(had) and lost > allowed * had and not _is_meant(job, field):
            losses.append(f'"{field}" in {lost:,} of {had:,} rows' if field else f"{lost:,} of {had:,} rows")
    if not losses:
        return []
    message = (
        f'The table "{job.project.entity}" lost {" and ".join(losses)}, though no site did. '
        "Was a site or field removed from the project? `untemplate rollback` takes the run back."
    )
    return [Alert(key=digest("table shrank", job.run_id), name="table shrank", kind="drift", message=message)]


def _is_meant(job: Job, column: str | None) -> bool:
    """Whether a reviewer asked for the loss, by taking back what taught the column or by pointing at other records."""
    sites = (meant_changes(job.main_workspace, site, job.previous.fields) for site in job.sites)
    return any(meant.is_whole_site or column in set(map(parent_of, meant.emptied)) for meant in sites)
