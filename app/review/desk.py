"""What the review page shows and does, on the newest warehouse and the verdict log."""

import threading
from dataclasses import dataclass
from typing import Any

import duckdb

from untemplate.engine.estimate.quality import quality
from untemplate.review import saved_page
from untemplate.schemas.errors import InputError
from untemplate.schemas.review import Answer, Item
from untemplate.warehouse import WAREHOUSE_FILE, Workspace, connect, load_wrapper
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.queues import Queues, read_queues

Json = dict[str, Any]

_FILL = """
    SELECT site, field, filled / records AS fill
    FROM (SELECT site, field, count(DISTINCT (page, record)) AS filled FROM facts GROUP BY ALL)
    JOIN (SELECT site, count(*) AS records FROM members GROUP BY ALL) USING (site)
    UNION ALL
    SELECT NULL, field, count(DISTINCT entity_id) / (SELECT count(DISTINCT entity_id) FROM members)
    FROM entity_values WHERE chosen GROUP BY field
"""
_SHOWN = {
    "runs": "SELECT run_id, entity, entities FROM runs ORDER BY run_id DESC LIMIT 1",
    "sites": "SELECT site AS name, kind FROM sites",
    "rules": "SELECT rule_id, basis, description FROM rules",
    "coverage": "FROM coverage",
    "curve": "FROM coverage_curve ORDER BY sites",
    "site_coverage": "FROM site_coverage ORDER BY entities DESC, site",
    "overlap": "FROM site_overlap",
    "fill": _FILL,
}


@dataclass(frozen=True)
class Published:
    stamp: str
    queues: Queues
    tables: dict[str, list[Json]]


def _rows(db: duckdb.DuckDBPyConnection, query: str) -> list[Json]:
    return list(db.sql(query).to_arrow_table().to_pylist())


class Desk:
    """The warehouse is opened only to read a newly published file, so a run never waits for the page."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._lock = threading.Lock()
        self._published: Published | None = None
        self._shown: dict[str, Item] = {}  # of earlier runs too: one may be on the screen when a run replaces it

    def published(self) -> Published:
        with self._lock:
            found = self.workspace.exists(WAREHOUSE_FILE)
            stamp = self.workspace.fs.ukey(self.workspace.path(WAREHOUSE_FILE)) if found else ""
            if self._published is None or self._published.stamp != stamp:
                with connect(self.workspace) as db:
                    tables = {table: _rows(db, query) for table, query in _SHOWN.items()}
                    self._published = Published(stamp, read_queues(db), tables)
                self._shown |= self._published.queues.items
            return self._published

    def run(self) -> Json:
        """All that changes only when a run publishes."""
        published = self.published()
        return published.tables | {
            "stamp": published.stamp,
            "fields": [{"name": name, "many": field.many} for name, field in published.queues.fields.items()],
            "items": [item.model_dump() for item in published.queues.items.values()],
        }

    def progress(self) -> Json:
        """All that changes with each verdict."""
        published = self.published()
        entries = log.entries(self.workspace)
        verdicts = log.standing(entries)
        last = entries[-1] if entries else None
        return {
            "stamp": published.stamp,
            "verdicts": {name: {"answer": v.answer, "correction": v.correction} for name, v in verdicts.items()},
            "quality": quality(published.queues.sample, verdicts).to_pylist(),
            "last": last and last.id,
        }

    def _item(self, name: str) -> Item:
        self.published()
        if name not in self._shown:
            raise InputError("This item is no longer up for review. Reload the page.")
        return self._shown[name]

    def judge(self, name: str, answer: Answer, correction: str) -> str:
        verdict = self.published().queues.verdict(self._item(name), answer, correction)
        return log.record_verdicts(self.workspace, [verdict]).id

    def undo(self, name: str) -> list[str]:
        """Withdraw an entry, and return the ids of its items."""
        entry = next((entry for entry in log.entries(self.workspace) if entry.id == name), None)
        if entry is None:
            raise InputError("That verdict has already been undone.")
        log.undo(self.workspace, entry)
        return [verdict.item.id for verdict in entry.verdicts]

    def page(self, name: str, other: bool) -> str:
        item = self._item(name)
        record = item.other if other and item.other else item.record
        if (page := read_page(self.workspace, record.site, record.page)) is None:
            return saved_page.notice("This page is no longer in the workspace.")
        return saved_page.render(page, load_wrapper(self.workspace, record.site), record, item.field, item.value)
