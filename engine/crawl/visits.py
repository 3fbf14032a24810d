"""What a crawl remembers of each page for the next one."""

from dataclasses import dataclass

from untemplate.engine.crawl.http.exchange import Status
from untemplate.engine.crawl.outline import CrawlOutline


@dataclass
class Visit:
    page: str
    status: Status
    reason: str | None = None
    asked: str | None = None  # the request that gave the body, and its key in the journal
    redirect: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None
    outline: bytes | None = None
    keyword: str | None = None  # of the search that it is a result page of

    @property
    def answered(self) -> bool:
        return self.status in ("ok", "unchanged")

    @property
    def first_page(self) -> str | None:
        return CrawlOutline.unpack(self.outline).first_page if self.outline else None
