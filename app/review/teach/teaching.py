"""What the Teach view shows: the values that were pointed at, the fields, and what the learner makes of them."""

import threading
from contextlib import suppress
from typing import get_args

from untemplate.review.desk import Desk
from untemplate.review.published import Json
from untemplate.review.teach import trial
from untemplate.review.teach.site_pages import SitePages
from untemplate.review.teach.taught import NextFields
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import FieldType, core_fields, leaf_fields
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.verdicts import disputes, log, verdict_seeds
from untemplate.warehouse.verdicts.pointing import pointed_pages, points_of, restricted_sites
from untemplate.warehouse.workspace import digest


def teaching_state(desk: Desk, site: str, page: str = "") -> Json:
    """In place of a page that the site lacks, it gives another and a `problem`."""
    pages, fields, entries = SitePages(desk, site), NextFields(desk.workspace), log.entries(desk.workspace)
    taught, problem = pointed_pages(entries, fields.fields, site), None
    try:
        if page:
            pages.page(page)
    except InputError as error:
        page, problem = "", str(error)
    if not page:
        kept = (name for name in reversed(taught) if name in pages.names(name))
        page = next(kept, "") or next(iter(pages.names()), "")
    used = [point.row for _, point in points_of(entries) if (point.site, point.page) == (site, page)]
    return {
        "site": site,
        "page": page,
        "problem": problem,
        "taught": list(taught),
        "rows": [row.record().model_dump(include={"record", "values", "children"}) for row in taught.get(page, [])],
        "next_row": max(used, default=-1) + 1,
        "fields": fields.described(),
        "types": [name for name in get_args(FieldType) if name != "records"],
        "discovered": fields.is_discovered,
        "only": site in restricted_sites(entries, even_untaught=True),
    }


class Trials:
    """The last rules that were learned from pointed values."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.workspace = desk, desk.workspace
        self._lock = threading.Lock()  # learning takes a core, so clicks in quick succession wait for each other
        self._last: tuple[str, trial.TeachingTrial] | None = None

    def tried(self, site: str, page: str) -> Json:
        """What the rules give, here and on other pages."""
        pages, fields = SitePages(self.desk, site), NextFields(self.workspace).fields
        taught = pointed_pages(log.entries(self.workspace), fields, site)
        leaves = {name for rows in taught.values() for row in rows for name, _, _ in row.record().cells()}
        if not leaves:
            return {"fields": []}
        wanted = {
            name: field
            for name, field in fields.items()
            if name in core_fields(fields) or not leaves.isdisjoint(leaf_fields({name: field}))
        }
        with self._lock:
            basis = digest(self.desk.published().stamp, site, disputes(self.workspace, site, fields).key, repr(wanted))
            if self._last is None or self._last[0] != basis:
                seeds, store = verdict_seeds(self.workspace, site, fields), PageStore(self.workspace, site)
                sample = store.sample(store.index(), first=[seed.page for seed in seeds if seed.page])
                self._last = basis, trial.TeachingTrial(sample, seeds, wanted)
            learned = self._last[1]
        rules = self.desk.published().tables["rules"]
        pinned = {rule["field"] for rule in rules if (rule["site"], rule["basis"]) == (site, "pinned")}
        notes = [f"{name} is pinned in the project file, and a pin wins over pointing." for name in leaves & pinned]
        here: Json = {"marks": [], "notes": []}
        with suppress(InputError):
            here = learned.on_page(pages.shown(page), [row.record() for row in taught.get(page, [])])
        return here | learned.on_others({page, *taught}) | {"notes": sorted(notes) + learned.notes + here["notes"]}
