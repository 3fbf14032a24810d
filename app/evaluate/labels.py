"""A table of true values, long or wide, as records by page."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from untemplate.engine.tables import read_table
from untemplate.engine.tables.values import as_texts, match_columns
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields, core_fields
from untemplate.schemas.messages import choose_from

MERGED = "(merged)"
"""The site of labels that name no page. Their core value stands in for the page."""

Record = dict[str, list[str]]
Pages = dict[tuple[str, str], list[Record]]
Cell = tuple[str, str, object, str, str | None]  # site, page, record, field, value

_PLACE = {"site": Field(), "page": Field(aliases=("url", "file")), "record": Field()}
_LONG = _PLACE | {"field": Field(), "value": Field()}

log = logging.getLogger(__name__)


def by_page(cells: Iterable[Cell]) -> Pages:
    """An empty value still puts its field in the record: it says that the page has none."""
    pages: dict[tuple[str, str], dict[object, Record]] = defaultdict(dict)
    for site, page, record, field, value in cells:
        pages[site, page].setdefault(record, {}).setdefault(field, []).extend(filter(None, [value]))
    return {place: list(records.values()) for place, records in pages.items()}


def read_labels(path: Path, fields: Fields, sites: list[str]) -> Pages:
    header = read_table(path).column_names
    is_long = {"field", "value"} <= match_columns(header, _LONG).keys() - fields.keys()
    places = {name: column for name, column in _PLACE.items() if name not in fields}
    rows = read_table(path, _LONG if is_long else {**fields, **places}).to_pylist()
    if not rows:
        raise InputError(f"{path} has a header but no labels. Add a row for each record that you checked.")
    if not is_long and not rows[0].keys() & fields.keys():
        raise InputError(f"{path}: no column is one of the fields {', '.join(fields)}. Rename the columns.")
    if is_long:
        names = sorted({row["field"] or "" for row in rows})
        known = {name: field for name in names for field in match_columns([name], fields)}
        for name in names:
            if name not in known:
                log.warning('%s: the run has no field "%s".%s', path, name, choose_from(name, list(fields)))
    cells: list[Cell] = []
    for number, row in enumerate(rows):
        place = _place(f"{path}, label {number + 1}", row, fields, sites, is_long or "page" in row.keys() & places)
        values = {known.get(row["field"], row["field"] or ""): row["value"]} if is_long else row
        for name, text in values.items():
            if is_long or name in fields:
                texts = as_texts(text, name in fields and fields[name].many)
                cells += [(*place, row.get("record") if is_long else number, name, each) for each in texts or [None]]
    return by_page(cells)


def _place(where: str, row: dict[str, Any], fields: Fields, sites: list[str], has_page: bool) -> tuple[str, str]:
    if not has_page:
        if not row.get(core := core_fields(fields)[0]):
            raise InputError(f'{where} has neither a page nor a value for "{core}". Give one, to find the record by.')
        return MERGED, as_texts(row[core], fields[core].many)[0]
    if not (site := row.get("site") or (sites[0] if len(sites) == 1 else None)) or not row.get("page"):
        raise InputError(f"{where} needs a site and a page, as the table `pages` has them.")
    if site not in sites:
        raise InputError(f'{where}: the run has no site "{site}".{choose_from(site, sites)}')
    return site, row["page"]
