"""Pages and seeds as they pass between functions in memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

Values = Mapping[str, tuple[str, ...]]
"""A record as text: for each filled field, its one or more values."""

USER_SEEDS = "(seeds)"
WAREHOUSE = "(warehouse)"  # a site's own last good records
REVIEWS = "(reviews)"
MEANING = "(meaning)"
DISCOVERY = "(discovery)"
TEACHER = "(teacher)"


class Page(NamedTuple):
    name: str
    body: bytes | str
    content_type: str | None = None


@dataclass(frozen=True)
class Seed:
    """A known record. One made from a verdict also names its page and the values judged wrong there."""

    values: Values
    origin: str = USER_SEEDS  # or REVIEWS, or the site that the record came from
    page: str | None = None
    rejected: Values = field(default_factory=dict)
    exceptional: bool = False  # reviewed because it was odd, so its rejection says nothing of the rule's other values
    children: Mapping[str, tuple[Values, ...]] = field(default_factory=dict)  # by records field; maybe only some


ParallelMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Like `map`, and as lazy, but it may use other processes."""


class RawPage(NamedTuple):
    name: str
    body: bytes = b""
    content_type: str | None = None
    headers: Mapping[str, str] = {}
    fetched_at: datetime | None = None
    status: str | None = None  # skipped, failed or gone; None when the body is there
    reason: str | None = None


class FetchedSite(NamedTuple):
    """A site once its pages are in the store."""

    site: str
    version: str  # the same for as long as no page or table of the site changes
    pages: int  # with a stored copy
    size: int  # of those, in bytes
    notes: tuple[str, ...] = ()
    waiting: int = 0
    rows_left: tuple[str, ...] = ()  # each says where the crawl stopped short of a list's end
