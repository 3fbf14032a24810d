"""The queues, the error rates and the log of verdicts, as the review page shows and changes them."""

from collections.abc import Iterable

from untemplate.engine.estimate.quality import quality
from untemplate.review import saved_page
from untemplate.review.published import Json, Newest, Published
from untemplate.schemas.errors import InputError
from untemplate.schemas.review import Answer, Entry, Item
from untemplate.warehouse import Workspace, load_wrapper
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.wording import entry_in_words

HISTORY_ENTRIES = 50


class Desk:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.newest = Newest(workspace)
        self._shown: dict[str, Item] = {}  # of earlier runs too: one may be on the screen when a run replaces it
        self._shown_from: Published | None = None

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
            "fields": [{"name": name, "many": field.many, "type": field.type} for name, field in fields],
            "items": [item.model_dump() for item in published.queues.items.values()],
        }

    def progress(self) -> Json:
        """All that changes with each verdict."""
        published = self.published()
        whole = log.whole_log(self.workspace)
        entries = log.in_force(whole)
        verdicts = log.standing(entries)
        last = entries[-1] if entries else None
        return {
            "stamp": published.stamp,
            "verdicts": {name: {"answer": v.answer, "correction": v.correction} for name, v in verdicts.items()},
            "quality": quality(published.queues.sample, verdicts).to_pylist(),
            "last": last and last.id,
            "logged": len(whole),
            "pending": len(self._pending(whole)),
        }

    def _pending(self, whole: list[Entry]) -> set[str]:
        """The entries that the last run did not see, and those that it saw but that were undone since."""
        started_at = self.published().started_at
        seen = log.in_force([entry for entry in whole if entry.at <= started_at])
        return {entry.id for entry in seen} ^ {entry.id for entry in log.in_force(whole)}

    def described(self, entries: Iterable[Entry]) -> list[Json]:
        started_at = self.published().started_at
        return [{"entry": e.id, "words": entry_in_words(e), "at": e.at, "pending": e.at > started_at} for e in entries]

    def history(self, words: str = "", start: int = 0) -> Json:
        """The entries in force, newest first."""
        entries = self.described(reversed(log.entries(self.workspace)))
        found = [entry for entry in entries if words.casefold() in entry["words"].casefold()]
        return {"total": len(found), "size": HISTORY_ENTRIES, "entries": found[start : start + HISTORY_ENTRIES]}

    def item(self, name: str) -> Item:
        self.published()
        if name not in self._shown:
            raise InputError("This item is no longer up for review. Reload the page.")
        return self._shown[name]

    def judge(self, name: str, answer: Answer, correction: str) -> Entry:
        verdict = self.published().queues.verdict(self.item(name), answer, correction)
        return log.record_verdicts(self.workspace, [verdict])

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
