"""Build the warehouse beside the old one, check it, swap it in, and commit the run."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime

import duckdb
import pyarrow as pa

from untemplate.schemas.fields import core_fields
from untemplate.schemas.runs import (
    ALERTS,
    CHAIN,
    CHANGES,
    FIELDS,
    RUNS,
    SITES,
    SUGGESTED_FIELDS,
    Alert,
    RunSummary,
    SiteResult,
    State,
)
from untemplate.tasks.guard.health import is_volatile
from untemplate.tasks.job import Job
from untemplate.tasks.publish.changes import find_changes
from untemplate.tasks.publish.checks import run_checks
from untemplate.tasks.publish.summary import summarize, summarize_site
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.stage import ENTITIES, Stage, in_order, last_table
from untemplate.warehouse.database import add_file, add_rows, building
from untemplate.warehouse.state import read_wrapper, save_state, wrapper_file
from untemplate.warehouse.workspace import digest


def publish(job: Job, results: list[SiteResult], stages: Sequence[Stage], parsed: Mapping[str, int]) -> RunSummary:
    workspace = job.workspace
    tables = {name: file for stage in stages for name, file in stage.tables.items()}
    sites = [summarize_site(job, result, parsed.get(result.summary.name, 0)) for result in results]
    changes = _changes(job, tables[ENTITIES])
    with building(workspace) as db:
        for name, file in tables.items():
            add_file(db, job.project.entity if name == ENTITIES else name, workspace, file)
        for result in in_order(results):
            add_file(db, "pages", workspace, result.pages)
            add_file(db, "rules", workspace, result.rules)
        for name, rows in _descriptions(job, in_order(results)).items():
            add_rows(db, name, rows)
        history = History(job, db)
        history.add("changes", changes)
        alerts = _new_alerts(job, db, results)
        now = datetime.now(UTC)
        rows = [dict(alert) | {"run_id": job.run_id, "raised_at": now} for alert in alerts]
        history.add("alerts", pa.Table.from_pylist(rows, ALERTS))
        summary = summarize(job, db, sites, changes, alerts, is_stale=any(result.stale_since for result in results))
        history.add("runs", _run_row(job, summary, len(changes)))
    state = State(
        run_id=job.run_id,
        sites={result.summary.name: result for result in results},
        discovered=job.discovered,
        stages={stage.name: stage.key for stage in stages},
        tables={stage.name: stage.tables for stage in stages},
        history=history.files,
    )
    _commit(job, state, [file for stage in stages for file in stage.cached])
    return summary


class History:
    """The tables that only grow. Each run adds a file to those that it has rows for."""

    def __init__(self, job: Job, db: duckdb.DuckDBPyConnection) -> None:
        self.workspace, self.db = job.workspace, db
        self.files = {name: list(files) for name, files in job.previous.history.items()}
        for name, schema in {"changes": CHANGES, "alerts": ALERTS, "runs": RUNS}.items():
            add_rows(db, name, schema.empty_table())
            for file in self.files.setdefault(name, []):
                add_file(db, name, self.workspace, file)

    def add(self, name: str, rows: pa.Table) -> None:
        if len(rows):
            add_rows(self.db, name, rows)
            self.files[name].append(self.workspace.keep(rows))


def _changes(job: Job, entities: str) -> pa.Table:
    if entities == job.previous.tables.get("merge", {}).get(ENTITIES):
        return CHANGES.empty_table()
    return find_changes(last_table(job, "merge", ENTITIES), job.workspace.read_table(entities), job.run_id)


def _descriptions(job: Job, results: list[SiteResult]) -> dict[str, pa.Table]:
    core = core_fields(job.fields)
    fields = [dict(field) | {"field": name, "core": name in core} for name, field in job.fields.items()]
    chain = [
        {"site": result.summary.name, "learned_from": origin, "seeds_matched": matched, "round": result.round}
        for result in results
        for origin, matched in sorted(result.summary.learned_from.items())
    ]
    sites = [dict(result.summary) | {"site": result.summary.name} for result in results]
    suggested = [
        dict(suggestion) | {"site": result.summary.name, "field": suggestion.name, "rank": rank}
        for result in results
        for rank, suggestion in enumerate(read_wrapper(job.workspace, result.wrapper).suggestions, 1)
    ]
    return {
        "suggested_fields": pa.Table.from_pylist(suggested, SUGGESTED_FIELDS),
        "fields": pa.Table.from_pylist(fields, FIELDS),
        "chain": pa.Table.from_pylist(chain, CHAIN),
        "sites": pa.Table.from_pylist(sites, SITES),
    }


def _new_alerts(job: Job, db: duckdb.DuckDBPyConnection, results: list[SiteResult]) -> list[Alert]:
    found = [alert for result in in_order(results) for alert in _site_alerts(job, result)]
    found += [Alert(name=hit.check, **asdict(hit)) for hit in run_checks(db, job.project, job.run_id)]
    raised = set(db.sql("SELECT key FROM alerts").to_arrow_table()["key"].to_pylist())
    return list({alert.key: alert for alert in found if alert.key not in raised}.values())


def _site_alerts(job: Job, result: SiteResult) -> Iterator[Alert]:
    site = result.summary
    doubts = [symptom for symptom in result.symptoms if site.healed or not is_volatile(symptom, job.fields)]
    if result.stale_since:
        kind, since, message = "stale", result.stale_since, site.reason
    elif doubts:
        kind, since = "drift", job.run_id
        message = f"{'; '.join(doubt.message for doubt in doubts)}. The values are published; check a few of them."
    else:
        return
    yield Alert(
        key=digest(kind, site.name, since),
        name="site changed",
        kind=kind,
        site=site.name,
        message=f"{site.name}: {message}",
        evidence=json.dumps({"symptoms": [dict(symptom) for symptom in result.symptoms]}, ensure_ascii=False),
    )


def _run_row(job: Job, summary: RunSummary, changes: int) -> pa.Table:
    row = dict(summary) | {"started_at": job.started_at, "finished_at": datetime.now(UTC)}
    row |= {"changes": changes, "alerts": len(summary.alerts), "pages_parsed": sum(s.parsed for s in summary.sites)}
    row |= {name: sum(getattr(site, name) for site in summary.sites) for name in ("pages", "records")}
    return pa.Table.from_pylist([row], RUNS)


def _commit(job: Job, state: State, cached: Sequence[str]) -> None:
    """Until the state is saved, the next run starts from the last one, and so repeats this one's work."""
    workspace = job.workspace
    wanted = {job.seeds_file, *cached, *(file for files in state.history.values() for file in files)}
    wanted.update(file for tables in state.tables.values() for file in tables.values())
    for name, site in state.sites.items():
        wanted.update([site.facts, site.pages, site.rules, job.seeds_file_of(name)])
        wanted.update(ShardReader.of(job, name, site.wrapper).files())
        if site.summary.kind == "pages":
            workspace.write_bytes(wrapper_file(name), workspace.read_bytes(site.wrapper))
    save_state(workspace, state)
    for folder in ("", "cache", "history"):
        workspace.sweep(folder, wanted)
