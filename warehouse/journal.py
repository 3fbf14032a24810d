"""The answers of an unfinished crawl. A crawl resumes by running again and finding its answers here."""

import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import pyarrow as pa

from untemplate.engine.crawl.http.exchange import Fetched, Journal
from untemplate.warehouse.workspace import Workspace

# The newest segment is written again and again until it is this full: a kill loses little, and files stay few.
SEGMENT_BYTES = 2 * 1024 * 1024
SEGMENT_PAGES = 500
# A crawl left for longer starts afresh rather than publish old pages as new.
RESUMABLE_FOR = timedelta(days=7)

_SEGMENT = pa.schema(
    [
        ("asked", pa.string()),
        ("page", pa.string()),
        ("status", pa.string()),
        ("reason", pa.string()),
        ("body", pa.binary()),
        ("headers", pa.map_(pa.string(), pa.string())),
        ("fetched_at", pa.timestamp("us", "UTC")),
        ("code", pa.int32()),
    ]
)


class WorkspaceJournal(Journal):
    def __init__(self, workspace: Workspace, folder: str, variant: str) -> None:
        """Answers kept under another `variant` (a format, or settings that change the answers) are discarded."""
        self._workspace, self._folder, self._variant = workspace, folder, variant
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._read = lru_cache(maxsize=16)(self._read_segment)
        self._segment_of: dict[str, str] = {}
        self._open: dict[str, Fetched] = {}
        self._dirty = False
        segments = workspace.names(folder)
        if not segments or not self._resumable(segments[-1]):
            self.clear()
            segments = []
        for segment in segments:
            self._segment_of |= dict.fromkeys(workspace.read_table(segment, ["asked"])["asked"].to_pylist(), segment)
        self._number = len(segments)

    def _resumable(self, segment: str) -> bool:
        if not segment.endswith(f"-{self._variant}.parquet"):
            return False
        newest: datetime = max(self._workspace.read_table(segment, ["fetched_at"])["fetched_at"].to_pylist())
        return datetime.now(UTC) - newest < RESUMABLE_FOR

    def add(self, asked: str, fetched: Fetched) -> None:
        with self._lock:
            self._open[asked] = fetched
            self._dirty = True

    def get(self, asked: str) -> Fetched | None:
        with self._lock:
            fetched, segment = self._open.get(asked), self._segment_of.get(asked)
        return fetched or (self._read(segment)[asked] if segment else None)

    def flush(self) -> None:
        with self._writing:
            with self._lock:
                answers = dict(self._open) if self._dirty else {}
                self._dirty = False
            if not answers:
                return
            segment = f"{self._folder}/{self._number:07}-{self._variant}.parquet"
            rows = [vars(fetched) | {"asked": asked} for asked, fetched in answers.items()]
            self._workspace.write_table(segment, pa.Table.from_pylist(rows, _SEGMENT))
            if len(answers) >= SEGMENT_PAGES or sum(len(each.body) for each in answers.values()) >= SEGMENT_BYTES:
                with self._lock:
                    self._segment_of |= dict.fromkeys(answers, segment)
                    self._open = {asked: each for asked, each in self._open.items() if answers.get(asked) is not each}
                self._number += 1

    def clear(self) -> None:
        # Newest first, so that what a kill leaves is numbered without gaps.
        for segment in reversed(self._workspace.names(self._folder)):
            with suppress(FileNotFoundError):
                self._workspace.fs.rm_file(self._workspace.path(segment))

    def _read_segment(self, segment: str) -> dict[str, Fetched]:
        rows = self._workspace.read_table(segment).to_pylist(maps_as_pydicts="strict")
        return {row.pop("asked"): Fetched(**row) for row in rows}
