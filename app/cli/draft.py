"""The text of a new project file."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from heapq import nsmallest
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from untemplate.cli.field_list import named_fields
from untemplate.cli.output import DEFAULT_OUT, brief, printable
from untemplate.cli.site_grouping import group_sources
from untemplate.engine.learn import discover_fields
from untemplate.engine.learn.teacher import Teacher, propose_fields
from untemplate.engine.tables import is_table, read_table
from untemplate.engine.tables.values import SEPARATOR
from untemplate.engine.wrapper.pin_text import toml, toml_key
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, core_fields
from untemplate.schemas.project import WAREHOUSE_TABLES, is_url, locate_source
from untemplate.schemas.records import Page
from untemplate.tasks.fetch.sample import sample_pages
from untemplate.tasks.fetch.sources import check_source, is_url_list
from untemplate.tasks.inputs import infer_table_fields
from untemplate.warehouse.pages import sample_rank

DEFAULT_ENTITY = "item"
LONGEST_EXAMPLE = 50
# Of each site: more pages than discovery looks at.
PAGES_KEPT = 400

_FIELDS_HELP = """
# type: text, id, number, integer, money, boolean, date, datetime, duration, phone or url;
#   or records, a list of parts that have fields of their own.
# core: no record without it (by default, any name or id will do).
# many: a list, with | between values in a table cell.
# aliases: other names of its column.   prose: the value stands in running text.
# unit: of a number, such as "kg"; values in other units are converted.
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
    sites: int


def draft_project(
    file: Path,
    sources: Sequence[str],
    seeds: Sequence[Path],
    entity: str | None,
    names: str | None = None,
    teacher: Teacher | None = None,
) -> Draft:
    if entity is not None and (not entity.strip() or entity.strip().lower() in WAREHOUSE_TABLES):
        raise InputError(f'--entity "{entity}" is empty or names another table in the warehouse. Choose another.')
    sites = group_sources(sources, file)
    located = list(chain.from_iterable(sites.values()))
    known = [Path(locate_source(str(path), Path.cwd(), "--seeds")) for path in seeds]
    for source in located:
        if not is_table(source):
            check_source(source)
    tables = known or [Path(source) for source in located if is_table(source)]
    fields, examples = _from_tables(tables) if tables else ({}, {}) if names else _from_pages(sites, teacher)
    fields = named_fields(names, fields)

    def near(source: str | Path) -> str:
        return toml(str(source) if is_url(str(source)) else Path(os.path.relpath(source, file.parent)).as_posix())

    def one_or_more(paths: Sequence[str | Path]) -> str:
        return near(paths[0]) if len(paths) == 1 else f"[{', '.join(map(near, paths))}]"

    lines = [f"entity = {toml(entity or DEFAULT_ENTITY)}  # what one record is; it names the merged table"]
    if known:
        lines.append(f"seeds = {one_or_more(known)}  # records that you know; paths are relative to this file")
    else:
        lines.append('# seeds = "seeds.csv"  # records that you know, if you have any')
    lines.append(_merge_line(fields, [Path(source) for source in located if is_table(source)] or known))
    if teacher:
        lines += _teacher_lines(teacher)
    lines.append(_FIELDS_HELP)
    lines += [_field_line(name, field, examples.get(name)) for name, field in fields.items()]
    if not fields:
        lines.append("# While this is empty, a run discovers the fields.")
    first = next(iter(core_fields(fields)), "title")
    for name, members in sites.items():
        lines += ["", "[[sites]]", f"name = {toml(name)}", f"source = {one_or_more(members)}"]
        if is_url(members[0]):
            lines.append(_CRAWL_HELP)
        if not is_table(members[0]):
            lines.append(f'# pin.{toml_key(first)} = "h1"  # a CSS selector, to overrule what is learned')
    lines.append(_CHECKS_HELP.format(field=toml(first)))
    return Draft("\n".join(lines) + "\n", fields, examples, len(sites))


def _merge_line(fields: dict[str, Field], tables: Sequence[Path]) -> str:
    """A key is only proposed: with it, records that lack the key would never merge."""
    from untemplate.engine.merge.proposal import propose_key

    sources = [read_table(path, fields).to_pydict() for path in tables if any(f.type == "id" for f in fields.values())]
    if key := propose_key(fields, sources):
        return (
            f"# merge = [{toml(key)}]  # it looks like a key; with this line, records merge if and only if it is equal"
        )
    return '# merge = "never"  # or a list of the fields that make two records the same; by default, all are weighed'


def _teacher_lines(teacher: Teacher) -> list[str]:
    settings = teacher.settings.model_dump(exclude_defaults=True)
    heading = "[teacher]  # it is sent the text of a few pages of each site; teacher = false exempts a site"
    return ["", heading, *(f"{key} = {toml(value)}" for key, value in settings.items())]


def _from_tables(paths: Sequence[Path]) -> tuple[dict[str, Field], dict[str, str]]:
    fields = infer_table_fields(paths)
    table = read_table(paths[0], fields)
    return fields, {name: value.as_py() for name in table.column_names for value in table[name].drop_null()[:1]}


def _from_pages(sites: Mapping[str, Sequence[str]], teacher: Teacher | None) -> tuple[dict[str, Field], dict[str, str]]:
    """Fields proposed from saved pages. Sites on the web wait for the run."""
    saved = {name: sources for name, sources in sites.items() if not is_url(sources[0]) and not is_url_list(sources[0])}
    samples = {name: _sample(sources) for name, sources in saved.items()}
    proposed = propose_fields((teacher, pages) for pages in samples.values()) if teacher else {}
    found = discover_fields(samples, proposed, ())
    examples: dict[str, str] = {}
    for seed in chain.from_iterable(found.seeds.values()):
        shown = {name: SEPARATOR.join(values) for name, values in seed.values.items()}
        shown |= {
            name: json.dumps(children[:1], ensure_ascii=False) for name, children in seed.children.items() if children
        }
        examples = shown | examples
    return found.fields, examples


def _sample(sources: Sequence[str]) -> list[Page]:
    """In the order in which a run reads them, so that it finds the same fields."""
    pages: list[Page] = []
    for source in nsmallest(PAGES_KEPT, sources, key=lambda source: sample_rank(Path(source).name)):
        with suppress(InputError):  # it gives no page, and the run says why
            pages += sample_pages(source, PAGES_KEPT, DEFAULT_OUT)
    return pages


def _field_line(name: str, field: Field, example: str | None) -> str:
    comment = f"  # {printable(brief(example))[:LONGEST_EXAMPLE]}" if example else ""
    return _declaration(name, field) + comment


def _declaration(name: str, field: Field) -> str:
    settings = f'type = "{field.type}"'
    if field.unit:
        settings += f", unit = {toml(field.unit)}"
    for key, is_set in {"core": field.core, "many": field.many, "prose": field.prose}.items():
        if is_set:
            settings += f", {key} = true"
    if field.aliases:
        settings += f", aliases = [{', '.join(map(toml, field.aliases))}]"
    if field.fields:
        children = (_declaration(inner, child) for inner, child in field.fields.items())
        settings += f", fields = {{ {', '.join(children)} }}"
    return f"{toml_key(name)} = {{ {settings} }}"
