"""What a site's own pages say of the records that were read: that there are more, or that an API has them all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.crawl.api.rows import texts
from untemplate.engine.crawl.promises import script_pager, total_in_reply, total_in_text
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.replies import DECODER, own_json, replies_in
from untemplate.engine.values.folding import key
from untemplate.schemas.project import is_url
from untemplate.tasks.job import Job
from untemplate.warehouse.pages import PageStore, entries_of

# Those with the shortest names, which are the first pages of the widest lists.
PAGES_READ = 12
# A reply has a field if it has this share of the page's values for it. The first rows often come with the HTML.
HELD_SHARE = 0.5

_AMOUNT = re.compile(r"\D{0,4}(\d[\d,]*(?:\.\d+)?)\D{0,12}")


class Completeness(NamedTuple):
    rows_left: tuple[str, ...] = ()  # grounds for an alert
    notes: tuple[str, ...] = ()


def check_completeness(job: Job, site: str, pages: pa.Table, facts: pa.Table) -> Completeness:
    """`pages` and `facts` are the site's rows of those tables."""
    options, records = job.sites[site], _records_read(pages)
    if not records:
        return Completeness()
    left: dict[str, str] = {}
    notes: dict[str, str] = {}
    most = records
    for name, is_list, tree in _telling_pages(job, site, pages):
        sources = _replies_by_fields(tree, name, facts)
        if sources and sources[0].has_all_fields:
            notes.setdefault("quicker", _quicker_source(sources[0].address))
        if job.sample or not is_list:
            continue
        reply = own_json(tree) or (sources[0].text if sources else None)
        total = (total_in_reply(reply) if reply else None) or total_in_text(tree, job.project.entity) or 0
        if total > most:
            most = total
            # Whoever saved some pages of a list chose them. What a reply leaves out is harder to see.
            said = left if is_url(name) or own_json(tree) else notes
            said["total"] = f"{name} states {total:,} records, and {records:,} were read."
        if is_url(name) and not total and not options.render and (words := script_pager(tree, options.search)):
            left.setdefault("pager", f'{name} has a button "{words}" that needs a browser. Set render = true.')
    return Completeness(tuple(left.values()), tuple(notes.values()))


def _records_read(pages: pa.Table) -> int:
    """A row of a list and the page that it links to may be one record."""
    is_listed = pc.fill_null(pc.equal(pages["class"], "list"), False)
    listed, alone = (
        int(pc.sum(pages["records"].filter(chosen), min_count=0).as_py())
        for chosen in (is_listed, pc.invert(is_listed))
    )
    # The last page of a list may have one row, and then passes for a detail page.
    return listed + alone if alone == 1 else max(listed, alone)


def _telling_pages(job: Job, site: str, pages: pa.Table) -> Iterator[tuple[str, bool, LexborHTMLParser]]:
    """Each one's name, whether it is a list, and its tree."""
    classes = ["list", "detail"] if job.sites[site].render else ["list"]
    rows = pages.filter(pc.field("class").isin(classes)).select(["page", "class"]).to_pylist()
    rows.sort(key=lambda row: (row["class"] != "list", len(row["page"]), row["page"]))
    if not (is_list := {row["page"]: row["class"] == "list" for row in rows[:PAGES_READ]}):
        return
    store = PageStore(job.workspace, site)
    entries = entries_of(store.index().filter(pc.field("page").isin(list(is_list))))
    for page in sorted(store.read(entries), key=lambda page: list(is_list).index(page.name)):
        with suppress(BadPage):
            yield page.name, is_list[page.name], parse(page.body, page.content_type)


class _Source(NamedTuple):
    """A reply that a rendered page asked for, and that holds values of its records."""

    address: str
    text: str
    fields: int
    has_all_fields: bool


def _replies_by_fields(tree: LexborHTMLParser, page: str, facts: pa.Table) -> list[_Source]:
    """The one that has most fields comes first. Replies from one path count together, as pages of one list."""
    replies = [(address, text) for address, text in replies_in(tree) if address]
    if not replies:
        return []
    values: dict[str, list[str]] = {}
    for fact in facts.filter(pc.field("page") == page).select(["field", "value"]).to_pylist():
        values.setdefault(fact["field"], []).append(fact["value"])
    by_path: dict[str, list[tuple[str, str]]] = {}
    for address, text in replies:
        by_path.setdefault(address.partition("?")[0], []).append((address, text))
    site_fields = pc.count_distinct(facts["field"]).as_py()
    sources = []
    for same in by_path.values():
        held = _fields_held(values, [value for _, text in same for value in texts(DECODER.decode(text))])
        if held > len(values) / 2:
            sources.append(_Source(*same[0], held, held == site_fields))
    return sorted(sources, key=lambda source: -source.fields)


def _fields_held(values: Mapping[str, Sequence[str]], in_replies: Sequence[str]) -> int:
    known = set(map(_comparable, in_replies))
    shares = (sum(_comparable(value) in known for value in shown) / len(shown) for shown in values.values())
    return sum(share >= HELD_SHARE for share in shares)


def _comparable(value: str) -> str | float:
    """A page shows 12.5 as $12.50."""
    amount = _AMOUNT.fullmatch(value)
    return float(amount[1].replace(",", "")) if amount else key(value)


def _quicker_source(address: str) -> str:
    method, _, url = address.rpartition(" ")
    how = f", with the body of the page's {method} request as `body`" if method else ""
    return f"The page loads all its fields from {url}. From its first page on, that is a quicker source{how}."
