"""The last word on each page, which needs the whole crawl: duplicates, and outages that look like deletions."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.outline import CrawlOutline
from untemplate.engine.crawl.visits import Visit

# When this many pages that used to differ give one and the same answer, it is a notice, not the page.
SAME_ANSWERS = 3
# Records have moved, not vanished, if there are this many new pages for each lost one.
MOVED_SHARE = 0.5


def skip_duplicates(visits: Mapping[str, Visit], canonicals: Mapping[str, str]) -> None:
    """A canonical link is believed only if the two pages agree: many sites point every page of a list at its first."""
    by_identity = {urls.identity(page): visit for page, visit in visits.items()} if canonicals else {}
    for page, canonical in canonicals.items():
        copy, original = visits[page], by_identity.get(urls.identity(canonical))
        if original and original is not copy and original.answered and original.outline and copy.outline:
            ours, theirs = CrawlOutline.unpack(copy.outline), CrawlOutline.unpack(original.outline)
            if ours.text_checksum == theirs.text_checksum or (ours.records and ours.records == theirs.records):
                copy.status, copy.reason = "skipped", f"duplicate of {original.page}"


def protect_from_outage(visits: dict[str, Visit], previous: Mapping[str, Visit], stored: Collection[str]) -> None:
    """Turns answers that would delete or overwrite stored pages into failures, where the site seems to be down."""
    answers = {page: visits.get(visit.redirect or page, visit) for page, visit in visits.items() if page in stored}
    sharers: dict[str | None, set[str | None]] = defaultdict(set)
    for page, answer in answers.items():
        sharers[answer.digest].add(previous[page].digest if page in previous else page)
    least = max(2, min(SAME_ANSWERS, len(answers)))
    notices = {digest for digest, earlier in sharers.items() if digest and len(earlier) >= least}
    if any(answer.answered and answer.digest not in notices for answer in answers.values()):
        return  # the site is up, and the guard judges each page by what it says
    for page, answer in answers.items():
        visit = visits[page]
        if visit.status in ("failed", "blocked"):
            continue
        if answer.digest in notices:
            visits[page] = Visit(page, "failed", "many different pages now give this same answer, as in an outage")
        else:
            visits[page] = Visit(page, "failed", f"{visit.reason}, and no other page answers either, as in an outage")


def protect_lost_records(visits: dict[str, Visit], previous: Mapping[str, Visit], stored: Collection[str]) -> None:
    """For a crawl that found no record. Static pages often outlive the database behind the others."""
    lost = [
        visit
        for page, visit in visits.items()
        if page in stored and (visit.status == "gone" or visit.redirect)
        if page in previous and (outline := previous[page].outline) and CrawlOutline.unpack(outline).records
    ]
    new_pages = sum(visit.answered and page not in stored for page, visit in visits.items())
    if len(lost) >= SAME_ANSWERS and new_pages < MOVED_SHARE * len(lost):
        for visit in lost:
            visits[visit.page] = Visit(visit.page, "failed", f"{visit.reason}, and no record is left, as in an outage")
