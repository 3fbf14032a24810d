"""The project file."""

from pathlib import Path

from untemplate.schemas.checks import Check
from untemplate.schemas.crawl import CrawlOptions
from untemplate.schemas.fields import Field, Strict


class Site(CrawlOptions):
    name: str
    source: tuple[str, ...]  # absolute paths or URLs, once loaded
    pin: dict[str, str] = {}  # field -> CSS selector, optionally ending in ::attr(name)


class Project(Strict):
    entity: str
    seeds: tuple[Path, ...] = ()
    fields: dict[str, Field] = {}
    sites: tuple[Site, ...]
    checks: tuple[Check, ...] = ()
    documents: bool = False
    taxonomy: tuple[Path, ...] = ()
