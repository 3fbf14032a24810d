"""Several records as a table."""

import html
from collections.abc import Sequence
from itertools import takewhile

from training.generated.pages.inline import inline
from training.generated.pages.rows import Role, after_name, name_cell, stripe
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, label_with_unit
from training.generated.subjects import Attribute

TABLE_STYLES = ("table", "bare table", "two rows")


def table(
    site: GeneratedSite,
    attributes: Sequence[Attribute],
    records: list[GeneratedRecord],
    style: str,
    role: Role,
    spanning: Attribute | None = None,
) -> str:
    """Rows that agree in `spanning` share one cell for it."""
    columns = [attribute for attribute in after_name(attributes) if attribute is not spanning]
    labels = [html.escape(label_with_unit(site, attribute)) for attribute in [attributes[0], *columns]]
    classes = [site.field_class(attribute) for attribute in [attributes[0], *columns]]
    grid = [
        [name_cell(site, attributes, record, role, number), *(inline(site, a, record[a]) for a in columns)]
        for number, record in enumerate(records)
    ]
    is_list = role == "row" and style != "two rows"
    if is_list and len(columns) > 1 and columns[0].is_short and site.habit("shared cell", 0.12):
        del labels[1], classes[1]
        for cells in grid:
            if note := cells.pop(1):
                cells[0] += " " + site.box("span", "aside-note", f"({note})")
    if is_list and style == "table" and site.habit("extra column", 0.25) and site.rng.random() < 0.5:
        labels.insert(1, site.steady("extra column").fill("{word}"))
        classes.insert(1, "extra")
        for cells in grid:
            cells.insert(1, str(site.rng.randint(1, 90)))

    lines = []
    for number, cells in enumerate(grid):
        own = [_cell(site, name, inner) for name, inner in zip(classes, cells, strict=True)]
        if spanning:
            own.insert(0, _spanning_cell(site, spanning, records, number))
        lines.append(_two_rows(site, own) if style == "two rows" else f"<tr{stripe(site, number)}>{''.join(own)}</tr>")
        if is_list and not spanning and site.habit("second line", 0.08) and not _asks_for_prose(site):
            lines.append(f"<tr><td colspan=9>{site.invent.fill('{sentence}')}</td></tr>")
    if role == "row" and site.habit("pager row", 0.15):
        lines.append(f"<tr><td colspan=9><a href=?p=2>{site.say('next')}</a></td></tr>")
    if spanning:
        labels.insert(0, html.escape(site.label(spanning)))
    return site.box("table", "listing", _header(site, labels, style) + "".join(lines))


def _asks_for_prose(site: GeneratedSite) -> bool:
    """A sentence under each row would then pass for a right answer."""
    return any(attribute.kind == "long" and not attribute.many for attribute in site.subject.attributes)


def _cell(site: GeneratedSite, name: str, inner: str) -> str:
    return site.box("td", name, inner) if site.habit("named cells", 0.3) else f"<td>{inner}</td>"


def _spanning_cell(site: GeneratedSite, attribute: Attribute, records: list[GeneratedRecord], number: int) -> str:
    values = records[number][attribute]
    if number and records[number - 1][attribute] == values:
        return ""
    run = list(takewhile(lambda record: record[attribute] == values, records[number:]))
    return f'<td rowspan="{len(run)}">{inline(site, attribute, values)}</td>'


def _two_rows(site: GeneratedSite, cells: list[str]) -> str:
    if len(cells) > 2 and site.habit("even rows"):
        return f"<tr>{cells[0]}{cells[-1]}</tr><tr>{''.join(cells[1:-1])}<td>{site.say('more')}</td></tr>"
    return f"<tr>{cells[0].replace('<td', '<td colspan=9', 1)}</tr><tr>{''.join(cells[1:])}</tr>"


def _header(site: GeneratedSite, labels: list[str], style: str) -> str:
    if style == "two rows" or (style == "bare table" and site.habit("no header", 0.35)):
        return ""
    tag = "th" if style == "table" else "td"
    header = "<tr>" + "".join(f"<{tag}>{label}</{tag}>" for label in labels) + "</tr>"
    return f"<thead>{header}</thead>" if style == "table" and site.habit("thead") else header
