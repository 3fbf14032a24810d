"""The text of a new project file."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import nsmallest
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from untemplate.cli.output import DEFAULT_OUT, brief, printable
from untemplate.engine.tables import is_table, read_table
from untemplate.engine.tables.values import SEPARATOR
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, core_fields
from untemplate.schemas.project import WAREHOUSE_TABLES, is_url, locate_source
from untemplate.schemas.records import Page
from untemplate.tasks.fetch.sources import READ_ERRORS, check_source, is_url_list, list_files, read_file
from untemplate.tasks.inputs import infer_table_fields
from untemplate.warehouse.pages import sample_rank

DEFAULT_ENTITY = "item"
LONGEST_EXAMPLE = 50
# Of each source: a few seconds of reading, and more pages than discovery looks at.
PAGES_SCANNED, PAGES_KEPT = 5000, 400

_FIELDS_HELP = """
# type: text, id, number, money, date, phone or url.   core: every record has it.
# many: a list, with | between values in a table cell.   aliases: other names of its column.
[fields]"""
_CRAWL_HELP = """rate = 1  # requests a second
# include = ["/products/"]  # follow only addresses that match
# max_pages = 5000"""
_CHECKS_HELP = """
# Checks run on each publish and raise alerts. For example:
# [[checks]]
# name = "sites disagree"
# disagree = {field}"""


class Draft(NamedTuple):
    text: str
    fields: dict[str, Field]
    examples: dict[str, str]


def draft_project(file: Path, sources: Sequence[str], seeds: Sequence[Path], entity: str | None) -> Draft:
    if entity is not None and (not entity.strip() or entity.strip().lower() in WAREHOUSE_TABLES):
        raise InputError(f'--entity "{entity}" is empty or names another table in the warehouse. Choose another.')
    located = [locate_source(source, Path.cwd(), "source") for source in sources]
    known = [Path(locate_source(str(path), Path.cwd(), "--seeds")) for path in seeds]
    for source in located:
        if not is_table(source):
            check_source(source)
    tables = known or [Path(source) for source in located if is_table(source)]
    sites = dict(zip(_site_names(located), located, strict=True))
    fields, examples = _from_tables(tables) if tables else _from_pages(sites)

    def near(source: str | Path) -> str:
        return _string(str(source) if is_url(str(source)) else Path(os.path.relpath(source, file.parent)).as_posix())

    lines = [f"entity = {_string(entity or DEFAULT_ENTITY)}  # what one record is; it names the merged table"]
    if known:
        paths = near(known[0]) if len(known) == 1 else f"[{', '.join(map(near, known))}]"
        lines.append(f"seeds = {paths}  # records that you know; paths are relative to this file")
    else:
        lines.append('# seeds = "seeds.csv"  # records that you know, if you have any')
    lines.append(_FIELDS_HELP)
    lines += [
        _field_line(name, field, name in core_fields(fields), examples.get(name)) for name, field in fields.items()
    ]
    if not fields:
        lines.append("# While this is empty, a run discovers the fields.")
    first = next(iter(fields), "title")
    for name, source in sites.items():
        lines += ["", "[[sites]]", f"name = {_string(name)}", f"source = {near(source)}"]
        if is_url(source):
            lines.append(_CRAWL_HELP)
        if not is_table(source):
            lines.append(f'# pin.{_key(first)} = "h1"  # a CSS selector, to overrule what is learned')
    lines.append(_CHECKS_HELP.format(field=_string(first)))
    return Draft("\n".join(lines) + "\n", fields, examples)


def _from_tables(paths: Sequence[Path]) -> tuple[dict[str, Field], dict[str, str]]:
    fields = infer_table_fields(paths)
    table = read_table(paths[0], fields)
    return fields, {name: value.as_py() for name in table.column_names for value in table[name].drop_null()[:1]}


def _from_pages(sites: Mapping[str, str]) -> tuple[dict[str, Field], dict[str, str]]:
    """Fields proposed from saved pages. Sites on the web wait for the run."""
    from untemplate.engine.induce.discover import discover_fields

    saved = {name: source for name, source in sites.items() if not is_url(source) and not is_url_list(source)}
    found = discover_fields({name: _sample(source) for name, source in saved.items()}, declared={})
    examples: dict[str, str] = {}
    for seed in chain.from_iterable(found.seeds.values()):
        examples = {name: SEPARATOR.join(values) for name, values in seed.values.items()} | examples
    return found.fields, examples


def _sample(source: str) -> list[Page]:
    """In the order in which a run reads them, so that it finds the same fields."""

    def pages() -> Iterator[Page]:
        for file in list_files(source, exclude=DEFAULT_OUT):
            with suppress(*READ_ERRORS):  # the run lists a damaged file
                yield from (Page(raw.name, raw.body, raw.content_type) for raw in read_file(file) if not raw.status)

    return nsmallest(PAGES_KEPT, islice(pages(), PAGES_SCANNED), key=lambda page: sample_rank(page.name))


def _field_line(name: str, field: Field, is_core: bool, example: str | None) -> str:
    settings = f'type = "{field.type}"' + ", core = true" * is_core + ", many = true" * field.many
    if field.aliases:
        settings += f", aliases = [{', '.join(map(_string, field.aliases))}]"
    return f"{_key(name)} = {{ {settings} }}" + (
        f"  # {printable(brief(example))[:LONGEST_EXAMPLE]}" if example else ""
    )


def _site_names(sources: Sequence[str]) -> list[str]:
    names: dict[str, str] = {}
    for source in sources:
        if is_url(source):
            base = (urlsplit(source).hostname or "").removeprefix("www.")
        else:
            base = Path(source).name if Path(source).is_dir() else re.sub(r"\.(tar|warc)$", "", Path(source).stem)
        name, number = base or "site", 1
        while name.casefold() in names:
            name = f"{base}-{(number := number + 1)}"
        names[name.casefold()] = name
    return list(names.values())


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)
