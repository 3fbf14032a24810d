"""One site's crawl, from its sources to a verdict on each page."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from untemplate.schemas.fields import Fields
from untemplate.schemas.project import Site
from untemplate.schemas.records import Seed
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.fetch.crawl import urls
from untemplate.tasks.fetch.crawl.crawler import Crawler
from untemplate.tasks.fetch.crawl.credentials import resolve_credentials
from untemplate.tasks.fetch.crawl.downloads import open_downloads
from untemplate.tasks.fetch.crawl.exchange import Fetched
from untemplate.tasks.fetch.crawl.frontier import Frontier
from untemplate.tasks.fetch.crawl.journal import Journal
from untemplate.tasks.fetch.crawl.records import RecordFinder
from untemplate.tasks.fetch.crawl.search import Search
from untemplate.tasks.fetch.crawl.verdicts import (
    protect_from_outage,
    protect_lost_records,
    skip_duplicates,
    to_remember,
)
from untemplate.tasks.fetch.crawl.visits import CRAWL_FORMAT, Visit, crawl_folder, load_visits, save_visits
from untemplate.warehouse.workspace import Workspace, digest

# The summary names the commonest troubles; `pages` has them all.
TROUBLES_NOTED = 3


@dataclass(frozen=True)
class Crawled:
    fetched: int
    waiting: int  # URLs known, but past the budget
    notes: list[str]
    _visits: list[Visit]
    _journal: Journal
    _save: Callable[[], None]

    @property
    def complete(self) -> bool:
        return not self.waiting

    def pages(self) -> Iterator[Fetched]:
        for visit in self._visits:
            kept = self._journal.get(visit.asked) if visit.asked and visit.answered else None
            verdict = Fetched(visit.page, visit.status, visit.reason)
            yield replace(kept, page=visit.page, status=visit.status, reason=visit.reason) if kept else verdict

    def commit(self) -> None:
        """To be called once the pages are stored. Until then, the same crawl is resumed rather than begun anew."""
        self._save()
        self._journal.clear()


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
    secret: Callable[[str], object] | None = None,
    progress: Callable[[int, int], None] = lambda fetched, waiting: None,
) -> Crawled:
    """Follows links from `starts`, and not from `listed`. Every page in `stored` gets a verdict."""
    malformed = [url for url in (*starts, *listed) if not urls.normalise(url)]
    starts, listed = (list(filter(None, map(urls.normalise, each))) for each in (starts, listed))
    scope, stored = urls.Scope(site, [*starts, *listed]), set(stored)
    variant = _variant(site, starts)
    previous, previous_variant = load_visits(workspace, site.name)
    journal = Journal(workspace, f"{crawl_folder(site.name)}/journal", variant)
    known = previous if previous_variant == variant else {}
    last_visits = {page: known.get(page) or Visit(page, "ok") for page in sorted(stored)}

    guided = bool(starts and (seeds or site.pin or (wrapper and wrapper.rules)))
    finder = RecordFinder(seeds, fields or {}, site.pin, wrapper) if guided else RecordFinder((), {}, {}, None)
    keywords = list(dict.fromkeys(visit.keyword for visit in previous.values() if visit.keyword))
    search = Search(fields or {}, seeds, keywords, scope) if site.search else None
    crawler = Crawler(site, scope, journal, last_visits, finder, search, Frontier(focused=guided))
    wanted = [page for page in last_visits if starts and urls.normalise(page) == page and not scope.refusal(page)]
    budget = sample or (site.max_pages if "max_pages" in site.model_fields_set else site.max_pages + len(listed))

    with open_downloads(site, [*starts, *listed], resolve_credentials(site, secret), journal) as downloads:
        for url in starts:
            crawler.add_source(url, follow=True)
        for url in [url for url in starts if url == urls.origin(url) + "/" and site.max_depth is None]:
            for sitemap in downloads.sitemaps(url):
                crawler.add_source(sitemap, follow=True)
        for url in listed:
            crawler.add_source(url, follow=False)
        crawler.run(downloads, wanted, budget, progress)
        if sample and not crawler.found_records and not crawler.frontier.waiting:  # it may have met an outage
            for visit in crawler.visits.values():
                journal.distrust(visit.asked or visit.page)

    visits = crawler.visits
    skip_duplicates(visits, crawler.canonicals)
    protect_from_outage(visits, previous, stored)
    if not crawler.found_records:
        protect_lost_records(visits, previous, stored)
    _judge_unvisited(crawler, previous, stored, wanted)
    notes = _notes(crawler, sample) + ([search.note()] if search else [])
    if guided and not search and crawler.saw_search_form and not crawler.found_records:
        notes.append("The start page has a search form. If the records are behind it, set search = true.")
    if hosts := ", ".join(sorted(downloads.refused_hosts)):
        notes.append(f"Pages asked for scripts or data from {hosts}. If they need them, add these to allow_hosts.")
    visits |= {url: Visit(url, "skipped", "not a valid http(s) URL") for url in malformed}

    def save() -> None:
        # The last crawl's validators are void under other settings.
        kept = previous if known else {page: replace(v, etag=None, last_modified=None) for page, v in previous.items()}
        save_visits(workspace, site.name, (to_remember(v, kept.get(page)) for page, v in visits.items()), variant)

    return Crawled(crawler.fetched, crawler.frontier.waiting, notes, list(visits.values()), journal, save)


def _variant(site: Site, starts: Sequence[str]) -> str:
    """The settings that change what a URL answers, or what is kept of the answer."""
    settings = site.model_dump(include={"headers", "cookies", "render", "scrolls", "wait_for", "search", "allow_hosts"})
    return f"{CRAWL_FORMAT}.{digest(settings, sorted(set(map(urls.host_of, starts))))[:8]}"


def _judge_unvisited(crawler: Crawler, previous: dict[str, Visit], stored: set[str], wanted: list[str]) -> None:
    """A stored page that was not asked for is dropped only if nothing can have hidden it."""
    visits = crawler.visits
    failed = [visit for visit in visits.values() if visit.status in ("failed", "blocked")]
    hidden = {*wanted, *(previous[visit.page].redirect for visit in failed if visit.page in previous)}
    for page in sorted(stored.difference(visits)):
        searched = page in previous and previous[page].keyword is not None
        if page in hidden or crawler.frontier.waiting or (searched and failed):
            visits[page] = Visit(page, "failed", "not reached in this crawl")
        else:
            visits[page] = Visit(page, "skipped", "no longer among the site's pages, as the project sets them")


def _notes(crawler: Crawler, sample: int | None) -> list[str]:
    visits, notes = crawler.visits.values(), []
    # Skipped and gone pages are ordinary, unless they are all there is.
    ordinary = ("skipped", "gone") if any(visit.answered for visit in visits) else ()
    troubles = Counter(visit.reason for visit in visits if visit.reason and visit.status not in ordinary)
    for reason, count in troubles.most_common(TROUBLES_NOTED):
        notes.append(f"{count:,} {'page' if count == 1 else 'pages'}: {reason}.")
    if crawler.frontier.waiting and not sample:
        notes.append(f"The crawl stopped at max_pages with {crawler.frontier.waiting:,} URLs waiting.")
    unfollowed = dict(crawler.not_followed)
    for lead in crawler.frontier.leads.values():
        if lead.state == "held":
            unfollowed[lead.request.page] = "in a calendar or another endless series"
    if counts := ", ".join(f"{count:,} {why}" for why, count in Counter(unfollowed.values()).most_common()):
        notes.append(f"Links not followed: {counts}.")
    if hosts := ", ".join(host for host, _ in crawler.other_hosts.most_common(TROUBLES_NOTED)):
        more = " and others" if len(crawler.other_hosts) > TROUBLES_NOTED else ""
        notes.append(f"Links to {hosts}{more} were not followed. Add a host to allow_hosts if the records are there.")
    return notes
