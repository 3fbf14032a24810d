"""What a run tells its user."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import duckdb

from untemplate.schemas.runs import Alert, RunSummary, SiteResult, SiteSummary
from untemplate.tasks.job import Job
from untemplate.warehouse.database import WAREHOUSE_FILE, query

NEEDS_ATTENTION = 3


def summarize(
    job: Job,
    db: duckdb.DuckDBPyConnection,
    results: Sequence[SiteResult],
    parsed: Mapping[str, int],
    alerts: Sequence[Alert],
    notes_file: str,
) -> RunSummary:
    def rows(sql: str, *values: object) -> list[dict[str, Any]]:
        return list(db.sql(sql, params=values).to_arrow_table().to_pylist())

    sites = [_site_summary(job, result, parsed.get(result.summary.name, 0)) for result in results]
    changes = query(db, "change_counts", {"run_id": job.run_id}).to_pylist()
    notes = job.workspace.read_table(notes_file)["note"].to_pylist()
    needs_a_look = alerts or any(site.needs_a_look for site in sites)
    return RunSummary(
        run_id=job.run_id,
        entity=job.project.entity,
        out=job.location,
        warehouse=f"{job.location.rstrip('/')}/{WAREHOUSE_FILE}",
        sample=job.sample,
        exit_status=NEEDS_ATTENTION if needs_a_look else 0,
        entities=rows("SELECT count(DISTINCT entity_id) AS n FROM members")[0]["n"],
        sites=tuple(sites),
        coverage=next(iter(rows("FROM coverage")), {}),
        quality=tuple(rows("FROM quality")),
        changes={row["what"]: row["n"] for row in changes},
        alerts=tuple(alerts),
        notes=tuple(notes),
        seconds=(datetime.now(UTC) - job.started_at).total_seconds(),
        dry_run=job.dry_run,
        entities_before=sum(row["entities"] for row in rows("FROM runs WHERE run_id = ?", job.run_id - 1)),
    )


def _site_summary(job: Job, result: SiteResult, parsed: int) -> SiteSummary:
    site = result.summary
    accepted = [f"Accepted: {symptom.message}." for symptom in result.symptoms if symptom.ended == "accepted"]
    if job.accepts(site.name) and site.held:
        accepted.append("What is held now had not been reported, so it was not accepted.")
    worth = site.records > 0 if job.sample else None
    notes, teacher = (*site.notes, *accepted), job.teacher_usage(site.name)
    return site.model_copy(update={"parsed": parsed, "worth_full_run": worth, "notes": notes, "teacher": teacher})
