"""One site's crawl, from its sources to a status for each page."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.listing import lone_full_pages
from untemplate.engine.crawl.crawler import Crawler
from untemplate.engine.crawl.downloader import open_downloader, wait_for
from untemplate.engine.crawl.following import LinkFollower
from untemplate.engine.crawl.frontier.queue import Frontier
from untemplate.engine.crawl.http.credentials import Credentials
from untemplate.engine.crawl.http.exchange import Fetched, Journal
from untemplate.engine.crawl.outages import protect_from_outage, protect_lost_records, skip_duplicates
from untemplate.engine.crawl.pager import PAST_THE_END
from untemplate.engine.crawl.scoring import PageScorer
from untemplate.engine.crawl.search import Search
from untemplate.engine.crawl.shortfalls import rows_left
from untemplate.engine.crawl.visits import Visit
from untemplate.schemas.crawl import CrawlOptions
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Seed

# The summary names the commonest troubles; `pages` has them all.
TROUBLES_NOTED = 3


@dataclass(frozen=True)
class CrawlPlan:
    options: CrawlOptions
    starts: Sequence[str] = ()  # whose links are followed
    listed: Sequence[str] = ()  # whose links are not
    credentials: Credentials = field(default_factory=Credentials)
    sample: int | None = None
    stored: Collection[str] = ()  # the pages of which the caller has a copy; each gets a status
    previous: Mapping[str, Visit] = field(default_factory=dict)  # the last crawl's visits
    seeds: Sequence[Seed] = ()  # a search takes its first keywords from them
    fields: Fields = field(default_factory=dict)


@dataclass(frozen=True)
class Crawled:
    fetched: int
    waiting: int  # URLs known, but past the budget
    notes: list[str]
    rows_left: list[str]  # each says where the crawl stopped short of a list's end
    visits: list[Visit]
    journal: Journal

    def pages(self) -> Iterator[Fetched]:
        for visit in self.visits:
            kept = self.journal.get(visit.asked) if visit.asked and visit.answered else None
            bodiless = Fetched(visit.page, visit.status, visit.reason)
            yield replace(kept, page=visit.page, status=visit.status, reason=visit.reason) if kept else bodiless


def crawl_site(
    plan: CrawlPlan, journal: Journal, scorer: PageScorer | None, progress: Callable[[int, int], None]
) -> Crawled:
    """Without a scorer, the order is breadth-first.

    `progress` gets the numbers of pages fetched and waiting, several times a second. It may raise to stop the crawl.
    """
    options, previous, stored, sample = plan.options, plan.previous, set(plan.stored), plan.sample
    malformed = [url for url in (*plan.starts, *plan.listed) if not urls.normalise(url)]
    starts, listed = (list(filter(None, map(urls.normalise, given))) for given in (plan.starts, plan.listed))
    scope = urls.SiteScope(options, [*starts, *listed])
    last_visits = {page: previous.get(page) or Visit(page, "ok") for page in sorted(stored)}
    keywords = list(dict.fromkeys(visit.keyword for visit in previous.values() if visit.keyword))
    search = Search(plan.fields, plan.seeds, keywords, scope) if options.search else None
    frontier = Frontier(focused=scorer is not None)
    guide = scorer or PageScorer()
    links = LinkFollower(options, scope, frontier, guide, last_visits, len(plan.fields))
    crawler = Crawler(links, journal, guide, search)
    wanted = [page for page in last_visits if starts and urls.normalise(page) == page and not scope.refusal(page)]
    budget = sample or options.max_pages + (0 if "max_pages" in options.model_fields_set else len(listed))

    with open_downloader(options, [*starts, *listed], plan.credentials, journal, budget) as downloader:
        for url in starts:
            crawler.add_source(url, follow=True)
        reads_sitemaps = options.max_depth is None and options.body is None
        for url in [url for url in starts if url == urls.origin(url) + "/" and reads_sitemaps]:
            for sitemap in wait_for(downloader.sitemaps(url), lambda: progress(0, frontier.waiting)):
                crawler.add_source(sitemap, follow=True)
        for url in listed:
            crawler.add_source(url, follow=False)
        crawler.run(downloader, wanted, budget, progress)
        if sample and not crawler.answers.found_records and not frontier.waiting:  # it may have met an outage
            for visit in crawler.answers.visits.values():
                journal.distrust(visit.asked or visit.page)
        # So that a resumed crawl, or a full one after a sample, renders these again.
        for page in crawler.answers.cut_short:
            journal.distrust(crawler.answers.visits[page].asked or page)

    visits = crawler.answers.visits
    skip_duplicates(visits, crawler.answers.canonicals)
    protect_from_outage(visits, previous, stored)
    if not crawler.answers.found_records:
        protect_lost_records(visits, previous, stored)
    _judge_unvisited(crawler, previous, stored, wanted)
    notes = _notes(crawler, sample) + ([search.note()] if search else [])
    if scorer and not search and crawler.answers.saw_search_form and not crawler.answers.found_records:
        notes.append("The start page has a search form. If the records are behind it, set search = true.")
    if hosts := ", ".join(sorted(downloader.refused_hosts)):
        notes.append(f"Pages asked for scripts or data from {hosts}. If they need them, add these to allow_hosts.")
    left = [] if sample else rows_left(crawler, stored)
    visits |= {url: Visit(url, "skipped", "not a valid http(s) URL") for url in malformed}
    return Crawled(crawler.fetched, frontier.waiting, notes, left, list(visits.values()), journal)


def _judge_unvisited(crawler: Crawler, previous: Mapping[str, Visit], stored: set[str], wanted: list[str]) -> None:
    """A stored page that was not asked for is dropped only if nothing can have hidden it."""
    visits = crawler.answers.visits
    failed = [visit for visit in visits.values() if visit.status in ("failed", "blocked")]
    if crawler.reads_only_apis and not crawler.answers.broken_lists:
        wanted = []
    hidden = {*wanted, *(previous[visit.page].redirect for visit in failed if visit.page in previous)}
    broken_lists = {visit.page for visit in failed} | crawler.answers.broken_lists
    broken_lists |= {previous[visit.page].redirect or visit.page for visit in failed if visit.page in previous}
    for page in sorted(stored.difference(visits)):
        searched = page in previous and previous[page].keyword is not None
        first_page = previous[page].first_page if page in previous else None
        is_hidden = first_page in broken_lists if first_page else page in hidden
        if is_hidden or crawler.frontier.waiting or (searched and failed):
            visits[page] = Visit(page, "failed", "not reached in this crawl")
        elif first_page in visits:
            visits[page] = Visit(page, "skipped", PAST_THE_END)
        else:
            visits[page] = Visit(page, "skipped", "no longer among the site's pages, as the project sets them")


def _notes(crawler: Crawler, sample: int | None) -> list[str]:
    visits, notes = crawler.answers.visits.values(), []
    # Skipped and gone pages are ordinary, unless they are all there is.
    ordinary = ("skipped", "gone") if any(visit.answered for visit in visits) else ()
    troubles = Counter(visit.reason for visit in visits if visit.reason and visit.status not in ordinary)
    for reason, count in troubles.most_common(TROUBLES_NOTED):
        notes.append(f"{count:,} {'page' if count == 1 else 'pages'}: {reason}.")
    if crawler.frontier.waiting and not sample:
        notes.append(f"The crawl stopped at max_pages with {crawler.frontier.waiting:,} URLs waiting.")
    notes += lone_full_pages(crawler.answers.pager.listings)[:TROUBLES_NOTED]
    unfollowed = dict(crawler.links.not_followed)
    for item in crawler.frontier.known.values():
        if item.state == "held":
            unfollowed[item.request.page] = "in a calendar or another endless series"
    if counts := ", ".join(f"{count:,} {why}" for why, count in Counter(unfollowed.values()).most_common()):
        notes.append(f"Links not followed: {counts}.")
    if hosts := ", ".join(host for host, _ in crawler.links.other_hosts.most_common(TROUBLES_NOTED)):
        more = " and others" if len(crawler.links.other_hosts) > TROUBLES_NOTED else ""
        notes.append(f"Links to {hosts}{more} were not followed. Add a host to allow_hosts if the records are there.")
    return notes
