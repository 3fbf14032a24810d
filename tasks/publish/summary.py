"""What a run tells its user."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.runs import Alert, RunSummary, SiteResult, SiteSummary
from untemplate.tasks.job import Job
from untemplate.warehouse.database import WAREHOUSE_FILE

NEEDS_ATTENTION = 3


def summarize_site(job: Job, result: SiteResult, parsed: int) -> SiteSummary:
    worth = result.summary.records > 0 if job.sample else None
    return result.summary.model_copy(update={"parsed": parsed, "worth_full_run": worth})


def summarize(
    job: Job,
    db: duckdb.DuckDBPyConnection,
    sites: Sequence[SiteSummary],
    changes: pa.Table,
    alerts: Sequence[Alert],
    is_stale: bool,
) -> RunSummary:
    def rows(sql: str) -> list[dict[str, Any]]:
        return list(db.sql(sql).to_arrow_table().to_pylist())

    counts: Counter[str] = Counter()
    for what, part in {"entities": pc.field("field").is_null(), "values": pc.field("field").is_valid()}.items():
        for row in pc.value_counts(changes.filter(part)["change"]).to_pylist():
            counts[f"{what} {row['values']}"] = row["counts"]
    unparsed = rows("SELECT field, sum(unparsed)::BIGINT AS n FROM site_agreement GROUP BY 1 HAVING n > 0 ORDER BY 1")
    notes = [
        f'Values of "{row["field"]}" that cannot be read as type {job.fields[row["field"]].type}: {row["n"]:,}. '
        "They are in entity_values, where normalized is null."
        for row in unparsed
    ]
    # A site whose every page failed to arrive gave nothing in this run, though its stored copies still do.
    gave_nothing = any(not site.records or site.skipped == site.pages for site in sites)
    return RunSummary(
        run_id=job.run_id,
        entity=job.project.entity,
        out=job.location,
        warehouse=f"{job.location.rstrip('/')}/{WAREHOUSE_FILE}",
        sample=job.sample,
        exit_status=NEEDS_ATTENTION if alerts or is_stale or gave_nothing else 0,
        entities=rows("SELECT count(DISTINCT entity_id) AS n FROM members")[0]["n"],
        sites=tuple(sites),
        coverage=next(iter(rows("FROM coverage")), {}),
        quality=tuple(rows("FROM quality")),
        changes=dict(sorted(counts.items())),
        alerts=tuple(alerts),
        notes=tuple(notes),
        seconds=(datetime.now(UTC) - job.started_at).total_seconds(),
    )
