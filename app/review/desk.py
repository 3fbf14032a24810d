"""The queues, the error rates and the log of verdicts, as the review page shows and changes them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from untemplate.engine.estimate.quality import quality
from untemplate.review import saved_page
from untemplate.review.published import Json, Newest, Published
from untemplate.review.statuses import PENDING, Statuses
from untemplate.schemas.errors import InputError
from untemplate.schemas.review import Answer, Entry, Item, Verdict
from untemplate.warehouse import Workspace, load_wrapper
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.state import STATE_FILE, load_state
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.corrections import with_context
from untemplate.warehouse.verdicts.sheets.answers import ReadSheet, read_sheet
from untemplate.warehouse.verdicts.wording import entry_in_words

HISTORY_ENTRIES = 50


class Desk:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.newest = Newest(workspace)
        self._shown: dict[str, Item] = {}  # of earlier runs too: one may be on the screen when a run replaces it
        self._shown_from: Published | None = None
        self._statuses: tuple[object, Statuses] | None = None

    def published(self) -> Published:
        published = self.newest.published()
        if published is not self._shown_from:
            self._shown, self._shown_from = self._shown | published.queues.items, published
        return published

    def run(self) -> Json:
        """All that changes only when a run publishes."""
        published = self.published()
        fields = published.queues.fields.items()
        return published.tables | {
            "stamp": published.stamp,
            "fields": [{"name": name} | field.model_dump(include={"many", "type", "core"}) for name, field in fields],
            "items": [item.model_dump() for item in published.queues.items.values()],
        }

    def progress(self) -> Json:
        """All that changes with each verdict."""
        published = self.published()
        whole = log.whole_log(self.workspace)
        entries = log.in_force(whole)
        verdicts = log.standing(entries)
        last = entries[-1] if entries else None
        statuses = self.statuses()
        states = Counter(statuses.by_entry.get(entry.id, PENDING).state for entry in entries)
        undone = statuses.by_entry.keys() - {entry.id for entry in entries}
        return {
            "stamp": published.stamp,
            "verdicts": {name: {"answer": v.answer, "correction": v.correction} for name, v in verdicts.items()},
            "quality": quality(published.queues.sample, verdicts).to_pylist(),
            "last": last and last.id,
            "logged": len(whole),
            "pending": states["pending"] + len(undone),
            "held": states["held"],
            "idle": states["idle"],
            "held_sites": statuses.held_sites,
        }

    def statuses(self) -> Statuses:
        """A run publishes its warehouse a moment before its state, so both say whether these are up to date."""
        workspace, published = self.workspace, self.published()
        whole = log.whole_log(workspace)
        seen = sum(entry.at <= published.started_at for entry in whole)
        basis = published.stamp, seen, workspace.exists(STATE_FILE) and workspace.fs.ukey(workspace.path(STATE_FILE))
        if self._statuses is None or self._statuses[0] != basis:
            with self.newest.connect() as db:
                self._statuses = basis, Statuses(db, published, load_state(workspace), whole)
        return self._statuses[1]

    def described(self, entries: Iterable[Entry]) -> list[Json]:
        statuses = self.statuses().by_entry
        return [
            {"entry": entry.id, "words": entry_in_words(entry), "at": entry.at}
            | statuses.get(entry.id, PENDING)._asdict()
            for entry in entries
        ]

    def history(self, words: str = "", start: int = 0) -> Json:
        """The entries in force, newest first. Those that the table does not have come before the others."""
        entries = self.described(reversed(log.entries(self.workspace)))
        found = [entry for entry in entries if words.casefold() in entry["words"].casefold()]
        found.sort(key=lambda entry: entry["state"] in ("applied", "replaced"))
        return {"total": len(found), "size": HISTORY_ENTRIES, "entries": found[start : start + HISTORY_ENTRIES]}

    def item(self, name: str) -> Item:
        self.published()
        if name not in self._shown:
            raise InputError("This item is no longer up for review. Reload the page.")
        return self._shown[name]

    def judge(self, name: str, answer: Answer, correction: str) -> Entry:
        verdict = self.published().queues.verdict(self.item(name), answer, correction)
        return self.record([verdict])

    def record(self, verdicts: Sequence[Verdict], **content: Any) -> Entry:
        """Store verdicts as one entry."""
        if any(verdict.correction for verdict in verdicts):
            with self.newest.connect() as db:
                verdicts = with_context(self.workspace, db, self.published().queues, verdicts)
        return log.record_verdicts(self.workspace, verdicts, **content)

    def import_sheet(self, path: Path) -> tuple[Entry | None, ReadSheet]:
        """The entry is None if the sheet held nothing new."""
        sheet = read_sheet(self.workspace, self.published().queues, path)
        return self.record(sheet.verdicts, sheet=sheet.export) if sheet.verdicts else None, sheet

    def undo(self, name: str) -> Entry:
        entry = next((entry for entry in log.entries(self.workspace) if entry.id == name), None)
        if entry is None:
            raise InputError("That verdict has already been undone.")
        log.undo(self.workspace, entry)
        return entry

    def page(self, item: Item) -> str:
        """The saved page of an item's record, with its value marked."""
        if (page := read_page(self.workspace, item.record.site, item.record.page)) is None:
            return saved_page.GONE
        return saved_page.render(page, load_wrapper(self.workspace, item.record.site), item)
