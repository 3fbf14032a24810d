"""The newest warehouse, as the review page reads it."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import duckdb

from untemplate.schemas.tables import FACTS
from untemplate.warehouse import WAREHOUSE_FILE, Workspace, connect
from untemplate.warehouse.verdicts.queues import Queues, read_queues

Json = dict[str, Any]

# Counting distinct records is slow, so it is kept for children, where a record has many first values.
_FILL = """
    SELECT site, field, filled / records AS fill FROM (
        SELECT site, field, count(*) AS filled FROM facts WHERE position = 0 AND child IS NULL GROUP BY ALL
        UNION ALL SELECT site, field, count(DISTINCT (page, record)) FROM facts WHERE child IS NOT NULL GROUP BY ALL
    ) JOIN (SELECT site, count(*) AS records FROM members GROUP BY ALL) USING (site)
    UNION ALL SELECT NULL, field, count(DISTINCT entity_id) / (SELECT count(*) FROM {table})
    FROM entity_values WHERE chosen AND contains(field, '.') GROUP BY field
"""
# An alert is raised once, so one from a night or two ago may still be unread.
_ALERTS = """
    SELECT run_id, name, kind, site, entity_id, message, count(*) OVER () AS total FROM alerts
    WHERE run_id > (SELECT max(run_id) FROM runs) - 7 ORDER BY run_id DESC, site NULLS LAST, message LIMIT 200
"""
_SHOWN = {
    "runs": "SELECT run_id, entity, entities FROM runs ORDER BY run_id DESC LIMIT 1",
    "sites": "SELECT site AS name, kind, pages, skipped, records, stale, reason FROM sites",
    "alerts": _ALERTS,
    "rules": "SELECT rule_id, basis, description, site, field FROM rules",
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


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _merged_table(tables: dict[str, list[Json]]) -> str:
    return f"warehouse.{quoted(tables['runs'][0]['entity'])}"


def rows(db: duckdb.DuckDBPyConnection, query: str, /, **values: object) -> list[Json]:
    return list(db.sql(query, params=values).to_arrow_table().to_pylist())


def _fill(db: duckdb.DuckDBPyConnection, table: str) -> list[Json]:
    """The share of each site's records that have each field; without a site, that of the entities."""
    (filled,) = rows(db, f"SELECT count(COLUMNS(*)) FROM {table}")
    entities = filled.pop("entity_id")
    merged = [{"site": None, "field": field, "fill": count / entities} for field, count in filled.items() if count]
    return rows(db, _FILL.format(table=table)) + merged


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
                    self._published = Published(stamp, run["started_at"].replace(tzinfo=UTC), read_queues(db), tables)
            return self._published

    def connect(self) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
        self.published()
        return _connect(self._nearby)
