"""The newest warehouse, as the review page reads it."""

import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import duckdb

from untemplate.engine.tables.sql import identifier
from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.fields import leaf_fields
from untemplate.tasks.merge.inputs import MergeInputs
from untemplate.tasks.stage import MERGE_INPUTS
from untemplate.warehouse import WAREHOUSE_FILE, Workspace, connect
from untemplate.warehouse.state import load_state
from untemplate.warehouse.verdicts.queues import Queues, read_queues

Json = dict[str, Any]

# By entity, so that a list's row and the page that it links to count once.
_FILL = """
    SELECT site, field, filled / entities AS fill
    FROM (SELECT site, field, count(DISTINCT entity_id) AS filled FROM entity_values GROUP BY ALL)
    JOIN (SELECT site, count(DISTINCT entity_id) AS entities FROM members GROUP BY ALL) USING (site)
    UNION ALL SELECT NULL, field, count(DISTINCT entity_id) / (SELECT count(*) FROM {table})
    FROM entity_values WHERE chosen AND contains(field, '.') GROUP BY field
"""
_SITES = """
    SELECT site AS name, kind, pages, skipped, records, stale, reason, coalesce(barren, 0) AS barren, example
    FROM sites LEFT JOIN (
        SELECT site, count(*) AS barren, min(page) AS example FROM pages
        WHERE coalesce(records, 0) = 0 AND status <> 'gone' GROUP BY site
    ) USING (site) ORDER BY name
"""
# An alert is raised once, so one from a night or two ago may still be unread.
_ALERTS = """
    SELECT run_id, name, kind, site, entity_id, message, count(*) OVER () AS total FROM alerts
    WHERE run_id > (SELECT max(run_id) FROM runs) - 7 ORDER BY run_id DESC, site NULLS LAST, message LIMIT 200
"""
_SHOWN = {
    "runs": "SELECT run_id, entity, entities FROM runs ORDER BY run_id DESC LIMIT 1",
    "sites": _SITES,
    "alerts": _ALERTS,
    "rules": "SELECT rule_id, basis, confidence, description, site, field FROM rules",
    "fields": "FROM fields",
    "coverage": "FROM coverage",
    "curve": "FROM coverage_curve ORDER BY sites",
    "site_coverage": "FROM site_coverage ORDER BY entities DESC, site",
    "overlap": "FROM site_overlap",
}


@dataclass(frozen=True)
class Published:
    stamp: str
    started_at: datetime  # of its run: later verdicts are still pending
    queues: Queues
    tables: dict[str, list[Json]]

    @property
    def table(self) -> str:
        return _merged_table(self.tables)

    @property
    def parents(self) -> dict[str, str | None]:
        """By field, the records field that it belongs to."""
        return {row["field"]: row.get("parent") for row in self.tables["fields"]}

    def site(self, name: str) -> Json:
        return next((site for site in self.tables["sites"] if site["name"] == name), {})


def _merged_table(tables: dict[str, list[Json]]) -> str:
    return f"warehouse.{identifier(tables['runs'][0]['entity'])}"


def rows(db: duckdb.DuckDBPyConnection, query: str, /, **values: object) -> list[Json]:
    return list(db.sql(query, params=values).to_arrow_table().to_pylist())


def _fill(db: duckdb.DuckDBPyConnection, table: str) -> list[Json]:
    """The share of each site's entities for which it gives each field; without a site, that of all entities."""
    (filled,) = rows(db, f"SELECT count(COLUMNS(*)) FROM {table}")
    entities = filled.pop("entity_id")
    merged = [{"site": None, "field": field, "fill": count / entities} for field, count in filled.items() if count]
    return rows(db, _FILL.format(table=table)) + merged


def _date_settings(workspace: Workspace) -> tuple[dict[str, str | None], Mapping[str, str | None]]:
    """The fields' formats and the sites' locales, which the warehouse does not have."""
    state = load_state(workspace)
    formats = {name: field.format for name, field in leaf_fields(state.fields).items()}
    file = state.tables.get("merge", {}).get(MERGE_INPUTS)
    return formats, MergeInputs.of(workspace.read_table(file)).locales if file else {}


@contextmanager
def _connect(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    with connect(workspace) as db:
        # A warehouse from an earlier version lacks some columns.
        if set(FACTS.names) - set(db.table("facts").columns):
            db.register("no_facts", FACTS.empty_table())
            db.execute("CREATE TEMP VIEW facts AS FROM warehouse.facts UNION ALL BY NAME FROM no_facts")
        yield db


class Newest:
    """The warehouse is open only while a request reads it, so neither a run nor an analyst waits for the page."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._lock = threading.Lock()
        self._published: Published | None = None
        self._nearby = workspace
        self._download: tempfile.TemporaryDirectory[str] | None = None

    def published(self) -> Published:
        with self._lock:
            workspace = self.workspace
            found = workspace.exists(WAREHOUSE_FILE)
            stamp = workspace.fs.ukey(workspace.path(WAREHOUSE_FILE)) if found else ""
            if self._published is None or self._published.stamp != stamp:
                if found and not workspace.is_local:  # once for each run, not for each search
                    self._download = self._download or tempfile.TemporaryDirectory()
                    self._nearby = Workspace(self._download.name)
                    with self._nearby.drafting(WAREHOUSE_FILE) as draft:
                        workspace.fs.get_file(workspace.path(WAREHOUSE_FILE), str(draft))
                with _connect(self._nearby) as db:
                    tables = {table: rows(db, query) for table, query in _SHOWN.items()}
                    tables["fill"] = _fill(db, _merged_table(tables))
                    (run,) = rows(db, "SELECT started_at FROM runs ORDER BY run_id DESC LIMIT 1")
                    queues = read_queues(db, *_date_settings(workspace))
                    self._published = Published(stamp, run["started_at"].replace(tzinfo=UTC), queues, tables)
            return self._published

    def connect(self) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
        self.published()
        return _connect(self._nearby)
