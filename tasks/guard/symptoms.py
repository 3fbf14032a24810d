"""All that the guard finds on one site: at most one symptom for its records, and one for each field."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.values.folding import key
from untemplate.schemas.records import Seed
from untemplate.schemas.runs import Symptom
from untemplate.tasks.facts import touched_pages
from untemplate.tasks.guard import misreading
from untemplate.tasks.guard.comparison import Comparison
from untemplate.tasks.guard.shares import SEVERAL, Shares, changes_of

# One correction may be a slip that some other place on the page happens to bear out.
CORRECTIONS_THAT_CONVINCE = 2


def find_symptoms(shares: Shares, judged: Sequence[Seed], healing: bool) -> list[Symptom]:
    """`healing` says that the wrapper was just learned from the last good values, so its places may be new."""
    comparison = shares.comparison
    lost = shares.lost_records()
    found = [lost] if lost else list(_unread_pages(shares))
    if not comparison.examined:
        return found
    leaving = Counter() if lost else _lost_values(comparison)
    swapped = misreading.swapped(comparison)
    for name, field in comparison.leaves.items():
        if shares.guard.allowed(shares.site, name) == 1:
            continue
        changes = changes_of(name, field, comparison.examined)
        by_share = next(shares.field_symptoms(name, changes, leaving[name], healing), None)
        displaced = misreading.displaced(name, field, changes, shares.few)
        candidates = [
            displaced if by_share or (displaced and displaced.holds) else None,
            by_share,
            misreading.misshapen(name, comparison, shares.few),
            swapped.get(name),
            misreading.absent_from_arrivals(name, comparison),
        ]
        if symptom := max(filter(None, candidates), key=lambda symptom: symptom.holds, default=None):
            if symptom.kind != "empty" and _follows_corrections(name, comparison, judged):
                message = f"{symptom.message}, as the corrections say"
                symptom = symptom.model_copy(update={"kind": "corrected", "holds": False, "message": message})
            found.append(symptom)
    return found


def _lost_values(comparison: Comparison) -> Counter[str]:
    lost = comparison.lost.select(["old_page", "old_record"]).rename_columns(["page", "record"])
    cells = comparison.last.facts.select(["page", "record", "field"]).join(lost, ["page", "record"], join_type="inner")
    return Counter(cells.group_by(cells.column_names).aggregate([])["field"].to_pylist())


def _unread_pages(shares: Shares) -> Iterator[Symptom]:
    """A new section, or a redesign under new addresses."""
    pages, last_pages = shares.comparison.now.pages, shares.comparison.last.pages
    known = pc.field("template_id").isin(pc.unique(last_pages["template_id"]))
    barren = pages.filter((pc.field("records") == 0) & pc.field("template_id").is_valid() & ~known)
    had = len(last_pages.filter(pc.field("records") > 0))
    fewest = max(SEVERAL, shares.guard.allowed(shares.site, blank=True) * had)
    if len(barren) >= fewest and (unread := len(touched_pages(barren, last_pages))) >= fewest:
        message = f"{unread:,} new or changed pages have an unknown template and give no record"
        yield Symptom(kind="unread", count=unread, of=len(pages), message=message, holds=False)


def _follows_corrections(name: str, comparison: Comparison, judged: Sequence[Seed]) -> bool:
    """Values that reviewers found wrong are not good ones, if the new rule gives what they said was right."""
    known = [seed for seed in judged if seed.page and name in seed.values]
    if not known:
        return False
    wanted = pc.field("page").isin(pa.array([seed.page for seed in known])) & (pc.field("field") == name)
    old, new = (
        {(fact["page"], key(fact["value"])) for fact in side.facts.filter(wanted).to_pylist()}
        for side in (comparison.last, comparison.now)
    )
    places = [{(seed.page, key(value)) for value in seed.values[name]} for seed in known]
    mended = sum(right <= new and not right <= old for right in places)
    spoiled = sum(right <= old and not right <= new for right in places)
    return mended >= CORRECTIONS_THAT_CONVINCE and mended > spoiled
