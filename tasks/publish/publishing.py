"""Build the warehouse beside the old one, check it, swap it in, and commit the run."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from datetime import UTC, datetime

import duckdb
import pyarrow as pa

from untemplate.schemas.arrow.runs import ALERTS, RUNS
from untemplate.schemas.runs import Alert, RunSummary, SiteResult, State
from untemplate.tasks.differences import rule_notes, table_differences
from untemplate.tasks.job import Job
from untemplate.tasks.publish.alerts import site_alerts, table_alerts
from untemplate.tasks.publish.assembly import HISTORY, assembling, make_current
from untemplate.tasks.publish.changes import value_changes, write_changes
from untemplate.tasks.publish.checks import run_checks
from untemplate.tasks.publish.summary import NEEDS_ATTENTION, summarize
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.reported import note_dry_run
from untemplate.tasks.stage import ENTITIES, NOTES, Stage
from untemplate.warehouse.database import add_rows, with_memory_as_needed
from untemplate.warehouse.snapshots import files_of, keep_snapshots, save_snapshot
from untemplate.warehouse.state import load_state, save_state
from untemplate.warehouse.workspace import Workspace


@with_memory_as_needed
def publish(job: Job, results: list[SiteResult], stages: Sequence[Stage], parsed: Mapping[str, int]) -> RunSummary:
    """A dry run builds its warehouse elsewhere, so that the checks can run, and commits nothing."""
    tables = {stage.name: stage.tables for stage in stages}
    history = {name: list(job.previous.history.get(name, [])) for name in HISTORY}
    history["changes"] += write_changes(job, tables["merge"][ENTITIES])
    state = State(
        run_id=job.run_id,
        project=job.project_file,
        entity=job.project.entity,
        fields=job.fields,
        sites={result.summary.name: result for result in results},
        discovered=job.discovered,
        stages={stage.name: stage.key for stage in stages},
        tables=tables,
        history=history,
    )
    with ExitStack() as stack:
        elsewhere = Workspace(stack.enter_context(tempfile.TemporaryDirectory())) if job.dry_run else None
        db = stack.enter_context(assembling(job.workspace, state, elsewhere))
        alerts, troubles = site_alerts(job, db, results)
        alerts += table_alerts(job, db, results)
        alerts += [Alert(name=hit.check, **asdict(hit)) for hit in run_checks(db, job.project, job.run_id)]
        summary = summarize(job, db, results, parsed, _not_yet_raised(db, alerts), tables["merge"][NOTES])
        summary = summary.model_copy(update={"notes": (*rule_notes(job, results), *summary.notes)})
        if job.dry_run:
            summary = summary.model_copy(update={"differences": tuple(table_differences(job, db))})
        for name, rows in _own_rows(job, summary).items():
            add_rows(db, name, rows)
            history[name].append(job.workspace.keep(rows))
    if job.dry_run:
        for result in results:
            note_dry_run(job, result)
        return summary.model_copy(update={"preview": tuple(value_changes(job, tables["merge"]["facts"]))})
    state = state.model_copy(update={"history": history, "troubles": troubles})
    _commit(job, state, [file for stage in stages for file in stage.cached])
    return summary


@with_memory_as_needed
def record_delivery(job: Job, summary: RunSummary, notes: Sequence[str], alerts: Sequence[Alert]) -> RunSummary:
    """Alerts from after publishing count as the run's own, in the warehouse and the history."""
    summary = summary.model_copy(update={"notes": (*summary.notes, *notes)})
    if not alerts:
        return summary
    workspace, state = job.workspace, load_state(job.workspace)
    summary = summary.model_copy(update={"alerts": (*summary.alerts, *alerts), "exit_status": NEEDS_ATTENTION})
    history = state.history | {
        "alerts": [*state.history["alerts"], workspace.keep(_alert_rows(job, alerts))],
        "runs": [*state.history["runs"][:-1], workspace.keep(_run_row(job, summary))],
    }
    with assembling(workspace, state := state.model_copy(update={"history": history})):
        pass
    save_state(workspace, state)
    return summary


def _not_yet_raised(db: duckdb.DuckDBPyConnection, alerts: Iterable[Alert]) -> list[Alert]:
    raised = set(db.sql("SELECT key FROM alerts").to_arrow_table()["key"].to_pylist())
    return list({alert.key: alert for alert in alerts if alert.key not in raised}.values())


def _own_rows(job: Job, summary: RunSummary) -> dict[str, pa.Table]:
    return ({"alerts": _alert_rows(job, summary.alerts)} if summary.alerts else {}) | {"runs": _run_row(job, summary)}


def _alert_rows(job: Job, alerts: Iterable[Alert]) -> pa.Table:
    when = {"run_id": job.run_id, "raised_at": datetime.now(UTC)}
    return pa.Table.from_pylist([dict(alert) | when for alert in alerts], ALERTS)


def _run_row(job: Job, summary: RunSummary) -> pa.Table:
    row = dict(summary) | {"started_at": job.started_at, "finished_at": datetime.now(UTC)}
    row |= {"taxonomy": list(map(str, job.project.taxonomy))}
    row |= {"changes": sum(summary.changes.values()), "alerts": len(summary.alerts)}
    row |= {name: sum(getattr(site, name) for site in summary.sites) for name in ("pages", "records")}
    return pa.Table.from_pylist([row | {"pages_parsed": sum(site.parsed for site in summary.sites)}], RUNS)


def _commit(job: Job, state: State, cached: Sequence[str]) -> None:
    workspace = job.workspace
    save_snapshot(workspace, job.previous)
    make_current(workspace, state)
    earlier = keep_snapshots(workspace, range(job.run_id - job.project.guard.keep_runs, job.run_id))
    wanted = {job.seeds_file, *cached, *(file for kept in (state, *earlier) for file in files_of(kept))}
    for name, site in state.sites.items():
        wanted.update(ShardReader.of(job, name, site.wrapper).files())
    for folder in ("", "cache", "history"):
        workspace.sweep(folder, wanted)
