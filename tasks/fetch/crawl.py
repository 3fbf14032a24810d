"""A site's crawl in a workspace: it resumes from the journal, and remembers its visits for the next one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.site import Crawled, CrawlPlan, crawl_site
from untemplate.engine.crawl.visits import Visit
from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.fields import Fields
from untemplate.schemas.project import Site
from untemplate.schemas.records import Seed
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.fetch.credentials import resolve_credentials
from untemplate.tasks.fetch.record_finder import RecordFinder
from untemplate.warehouse.journal import WorkspaceJournal
from untemplate.warehouse.visits import CRAWL_FORMAT, crawl_folder, load_visits, save_visits
from untemplate.warehouse.workspace import Workspace, digest

# Raise it when other text is redacted, so that pages are fetched again although the site has not changed them.
REDACTION_VERSION = 2


@dataclass(frozen=True)
class ResumableCrawl(Crawled):
    commit: Callable[[], None]
    """To be called once the pages are stored. Until then, the same crawl is resumed rather than begun anew."""


def crawl(
    site: Site,
    workspace: Workspace,
    *,
    starts: Sequence[str] = (),
    listed: Sequence[str] = (),
    stored: Collection[str] = (),
    seeds: Sequence[Seed] = (),
    fields: Fields | None = None,
    wrapper: WrapperSpec | None = None,
    sample: int | None = None,
    secret: Callable[[str], str] | None = None,
    progress: Callable[[int, int], None] = lambda fetched, waiting: None,
) -> ResumableCrawl:
    """Follows links from `starts`, and not from `listed`. Every page in `stored` gets a status."""
    variant, fields = _variant(site, starts), fields or {}
    previous, previous_variant = load_visits(workspace, site.name)
    if previous_variant != variant:  # under other settings, "not modified" would be no answer
        previous = {page: replace(visit, etag=None, last_modified=None) for page, visit in previous.items()}
    journal = WorkspaceJournal(workspace, f"{crawl_folder(site.name)}/journal", variant)
    plan = CrawlPlan(site, starts, listed, resolve_credentials(site, secret), sample, stored, previous, seeds, fields)
    guided = starts and (seeds or site.pin or (wrapper and wrapper.rules))
    crawled = crawl_site(plan, journal, RecordFinder(seeds, fields, site, wrapper) if guided else None, progress)

    def commit() -> None:
        save_visits(workspace, site.name, (_to_remember(visit, previous) for visit in crawled.visits), variant)
        journal.clear()

    return ResumableCrawl(**vars(crawled), commit=commit)


def _variant(site: Site, starts: Sequence[str]) -> str:
    """The settings that change what a URL answers, or what is kept of the answer."""
    settings = site.model_dump(include={"headers", "cookies", "render", "scrolls", "wait_for", "search", "allow_hosts"})
    if site.body is not None:
        settings["body"] = site.body
    if any(SECRET_REFERENCE.search(value) for value in (*site.headers.values(), *site.cookies.values())):
        settings["redaction"] = REDACTION_VERSION
    hosts = {urls.host_of(url) for url in map(urls.normalise, starts) if url}
    return f"{CRAWL_FORMAT}.{digest(settings, sorted(hosts))[:8]}"


def _to_remember(visit: Visit, previous: Mapping[str, Visit]) -> Visit:
    """What was known of a page stays known while the page cannot be read."""
    last = previous.get(visit.page)
    return replace(last, asked=None) if last and visit.status in ("failed", "blocked") else visit
