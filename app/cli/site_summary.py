"""The sites' part of a run's summary. Those that need a look come first, and many sites still fit a screen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from textwrap import shorten

from untemplate.cli.output import count, say, show_table
from untemplate.schemas.records import DISCOVERY, MEANING, REVIEWS, TEACHER, USER_SEEDS, WAREHOUSE
from untemplate.schemas.runs import RunSummary, SiteSummary

# Up to this many sites are told in full. Of more, this many get a line each.
SITES_SHOWN = 10
LONGEST_LINE = 100


class Need(IntEnum):
    """Why a site needs a look, the most urgent first."""

    HELD = 0
    STALE = 1
    NO_PAGES = 2
    NO_RECORDS = 3
    UNREAD = 4
    ROWS_LEFT = 5
    UNCONFIRMED = 6
    INCOMPLETE = 7
    NONE = 8


_STATES = {
    Need.HELD: "held by the guard",
    Need.STALE: "stale in part",
    Need.NO_PAGES: "without a readable page",
    Need.NO_RECORDS: "without records",
    Need.UNREAD: "with unread pages",
    Need.ROWS_LEFT: "with rows left",
    Need.UNCONFIRMED: "read by meaning alone",
    Need.INCOMPLETE: "without some field",
    Need.NONE: "in order",
}
_ADVICE = {
    Need.HELD: "Held values: see them with `run --dry-run --accept`, and take them with `run --accept`.",
    Need.STALE: "Pages that failed: each run tries them again. `explain SITE` gives the reasons.",
    Need.NO_PAGES: "No readable page: check the site's `source`. `explain SITE` says why each page was not read.",
    Need.NO_RECORDS: (
        "No records: copy a few of the site's records into the seeds, point at them in `review`, "
        "or name a language model under [teacher] to read a few pages."
    ),
    Need.UNREAD: (
        "Unread pages: add a seed from one of them, or point at its values in `review`. "
        "If they have no records, say so with `run --accept`. `explain SITE` lists them."
    ),
    Need.UNCONFIRMED: "Read by meaning: no known record confirms the rules, so check a few values with `review`.",
    Need.INCOMPLETE: (
        "A missing field that the site does show: fill it in for a seed that is on that site, "
        'point at it in `review`, or pin it under [[sites]] with pin.FIELD = "CSS".'
    ),
}


def need_of(site: SiteSummary) -> Need:
    if site.held or site.stale:
        return Need.HELD if site.held else Need.STALE
    if not site.records:
        return Need.NO_PAGES if site.skipped == site.pages or site.kind == "table" else Need.NO_RECORDS
    if site.unread:
        return Need.UNREAD
    if site.rows_left:
        return Need.ROWS_LEFT
    if MEANING in site.learned_from and not site.seeds_matched:
        return Need.UNCONFIRMED
    return Need.INCOMPLETE if site.missing and site.kind == "pages" else Need.NONE


def by_need(sites: Sequence[SiteSummary]) -> list[SiteSummary]:
    return sorted(sites, key=lambda site: (need_of(site), -len(site.missing) if site.kind == "pages" else 0))


def show_sites(summary: RunSummary) -> None:
    sites = by_need(summary.sites)
    needs = Counter(map(need_of, sites))
    if len(sites) <= SITES_SHOWN:
        _show_all(sites)
    else:
        say(f"{len(sites):,} sites: {', '.join(f'{n:,} {_STATES[need]}' for need, n in needs.items())}", "bold")
        _show_neediest([site for site in sites if need_of(site) != Need.NONE])
    for need in needs:
        if need in _ADVICE and (need != Need.HELD or len(sites) > SITES_SHOWN):  # a hold's own reason has the advice
            say(_ADVICE[need], "dim")


def _show_all(sites: Sequence[SiteSummary]) -> None:
    def row(site: SiteSummary) -> list[object]:
        learned = [site.pages, site.templates, site.seeds_matched] if site.kind == "pages" else ["table", None, None]
        return [site.name, *learned, site.records, ", ".join(site.fields) or "none"]

    show_table(["site", "pages", "templates", "seeds matched", "records", "fields learned"], map(row, sites))
    for site in sites:
        for note, style in _notes(site):
            say(f"{site.name}: {note}", style)


def _show_neediest(sites: Sequence[SiteSummary]) -> None:
    def row(site: SiteSummary) -> list[object]:
        note = next((note for note, _ in _notes(site)), "")
        room = max(LONGEST_LINE - 20 - max(len(shown.name) for shown in sites[:SITES_SHOWN]), 30)
        return [site.name, site.pages, site.records, shorten(note, room, placeholder=" …")]

    if sites:
        show_table(["site", "pages", "records", "why it needs a look"], map(row, sites[:SITES_SHOWN]))
    if len(sites) > SITES_SHOWN:
        say(f"and {len(sites) - SITES_SHOWN:,} more. The `sites` table has them all.")


def _notes(site: SiteSummary) -> Iterator[tuple[str, str]]:
    # The crawler's notes come first, as they may name the cause of the rest: a wall, a script shell or a search form.
    for note in (*site.notes, *site.rows_left, *filter(None, [site.reason])):
        yield note, "yellow"
    if site.stale:
        yield f"values from an earlier run are kept for {count(site.stale, 'page')}.", "yellow"
    if site.unread:
        yield f"{count(site.unread, 'new page')} should have a record and gave none.", "yellow"
    if need_of(site) == Need.UNCONFIRMED:
        yield "no known record is on it, so its fields were matched by meaning.", "yellow"
    if TEACHER in site.learned_from:
        yield f"taught by the language model, from {count(site.learned_from[TEACHER], 'page')}.", "dim"
    if site.records and site.missing:
        yield f"no rule for {', '.join(site.missing)}.", "dim"
    if site.healed:
        yield "the site changed, and was learned again.", ""
    if site.skipped:
        yield f"{count(site.skipped, 'page')} skipped, failed or gone; `explain` gives the reasons.", ""
    if USER_SEEDS not in site.learned_from and (
        teachers := sorted(site.learned_from.keys() - {REVIEWS, DISCOVERY, MEANING, TEACHER, WAREHOUSE})
    ):
        yield f"learned through the records of {', '.join(teachers)}.", "dim"
    if site.worth_full_run is not None:
        waiting = f" At least {count(site.waiting, 'more page')} to fetch." if site.waiting else ""
        yield ("worth a full run." if site.worth_full_run else "the sample gave no records.") + waiting, ""
