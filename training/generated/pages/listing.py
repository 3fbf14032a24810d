"""A page that lists many records."""

import html
from collections.abc import Sequence
from itertools import groupby

from training.generated.pages.asides import related_box
from training.generated.pages.frame import document
from training.generated.pages.rows import loose_rows
from training.generated.pages.tables import TABLE_STYLES, table
from training.generated.pieces import month_above
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord
from training.generated.subjects import Attribute

_STYLES = ["table", "table", "bare table", "cards", "cards", "cards", "cards", "items", "run", "terms", "two rows"]


def list_style(site: GeneratedSite) -> str:
    return site.pick("list style", _STYLES)


def list_page(
    site: GeneratedSite,
    listed: Sequence[Attribute],
    records: list[GeneratedRecord],
    related: list[GeneratedRecord],
    above: Attribute | None,
    spanning: Attribute | None,
) -> str:
    """`above` stands over the rows, in the page's heading or in each group's. `spanning` is in cells that span rows."""
    in_rows = [attribute for attribute in listed if attribute is not above]

    def rows(some: list[GeneratedRecord]) -> str:
        if list_style(site) in TABLE_STYLES:
            return table(site, in_rows, some, list_style(site), "row", spanning)
        return loose_rows(site, in_rows, some, list_style(site), "row")

    heading = site.say("results")
    if site.habit("numbered heading", 0.3):
        heading += f" ({site.rng.randint(20, 999)})"
    if site.pick("pieces", [""]) == "month above":
        months = groupby(records, lambda record: month_above(site, record))
        main = "".join(month + rows(list(some)) for month, some in months)
    elif above and site.habit("grouped"):
        groups = groupby(records, lambda record: record[above][0].text)
        main = "".join(f"<h2>{html.escape(text)}</h2>{rows(list(some))}" for text, some in groups)
    else:
        heading = records[0][above][0].text if above else heading
        main = rows(records)
    if site.habit("pager"):
        main += site.box("ul", "pagination", "".join(f'<li><a href="?p={n}">{n}</a></li>' for n in range(1, 5)))
    aside = related_box(site, in_rows[:2], related) if site.habit("list aside", 0.3) else ""
    return document(site, heading, f"<h1>{html.escape(heading)}</h1>{main}", aside)
