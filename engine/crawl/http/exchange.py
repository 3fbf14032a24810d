"""Requests, and what came of them."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

Status = Literal["ok", "unchanged", "gone", "failed", "blocked", "skipped"]

# Headers of our own on a rendered page: the name of the page that its pager showed next, which is in the journal,
NEXT_VIEW = "x-untemplate-next"
# and why its list was not read to the end.
CUT_SHORT = "x-untemplate-cut-short"


@dataclass(frozen=True)
class PageRequest:
    page: str  # its name: the URL, or where that cannot tell it from others, a URL and a label after "#"
    url: str
    method: str = "GET"
    body: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    # A view is a later page of a rendered one, and is never sent for.
    expects: Literal["page", "page or sitemap", "anything", "view"] = "page"
    script_cookies: dict[str, str] | None = field(default=None, repr=False)  # as the rendered page that asks has them
    wants_json: bool = False  # some APIs answer a browser with HTML


@dataclass(frozen=True)
class Fetched:
    """What came of asking for one page. Only "ok" has a body."""

    page: str
    status: Status
    reason: str | None = None
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    fetched_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    code: int = 0  # the HTTP status, when there was an answer
    set_cookies: tuple[str, ...] = field(default=(), repr=False)  # for a rendered page's requests only; never stored

    @property
    def content_type(self) -> str | None:
        return self.headers.get("content-type")


class Journal:
    """The answers of a crawl, by the name of the page asked for. A subclass keeps them beyond the process."""

    def __init__(self) -> None:
        self._answers: dict[str, Fetched] = {}

    def add(self, asked: str, fetched: Fetched) -> None:
        self._answers[asked] = fetched

    def get(self, asked: str) -> Fetched | None:
        return self._answers.get(asked)

    def distrust(self, asked: str) -> None:
        """Marks an answer as failed, so that the next run asks again. Its body can still be read."""
        if kept := self.get(asked):
            self.add(asked, replace(kept, status="failed"))

    def flush(self) -> None:
        """Called often, from another thread than `add` and `get`."""
