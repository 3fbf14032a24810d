"""The try command."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from untemplate.cli.output import brief, command, count, say, show_table, suggest
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    from untemplate.engine.learn import Discovery
    from untemplate.schemas.fields import Field
    from untemplate.schemas.records import Page, Seed
    from untemplate.schemas.wrapper import WrapperSpec

# Of each source: enough to learn from, and few enough that nobody waits.
PAGES_TRIED = 40
# What fits a screen. A wider table is shown one record at a time.
ROWS_SHOWN, COLUMNS_SHOWN, RECORDS_SHOWN, LONGEST_SHOWN = 20, 8, 3, 60
_SCRIPTS_HELP = (
    "If a browser shows more than this, scripts build the page. Write a project with `untemplate init` and set "
    "render = true for the site, or give the address of the JSON that the page loads."
)


def try_(
    *sources: str,
    fields: str | None = None,
    seeds: list[Path] | None = None,
    teacher: str | None = None,
    model: str | None = None,
    teacher_key: str | None = None,
) -> int:
    """Print the table that a URL, file or folder holds, at once. Nothing is written.

    Parameters
    ----------
    sources
        A URL, a saved page, or a folder or archive of pages; one for each site.
    fields
        The columns that you want, such as name,price. Give a type or many as in price:money or tags:many.
    seeds
        A table of records that you know, from this site or any other; repeat it for several.
    teacher
        The address of a language model that reads a few pages, such as http://localhost:11434/v1.
    model
        The name of that model.
    teacher_key
        The name of the environment variable that holds its key, if it needs one.
    """
    from untemplate.cli.site_grouping import group_sources
    from untemplate.cli.teacher import show_teachers
    from untemplate.engine.learn import discover_fields
    from untemplate.engine.learn.teacher import propose_fields, teach
    from untemplate.teacher import teacher_from_flags

    if not sources:
        raise InputError("Name a URL, a saved page or a folder, as in: untemplate try https://example.org/product/1")
    declared, known = _wanted(fields, seeds or [])
    tutor = teacher_from_flags(teacher, model, teacher_key)
    sites = {name: _pages(members) for name, members in group_sources(sources, Path("project.toml")).items()}
    tutors = {name: tutor.for_another_site() for name in sites} if tutor else {}
    found = discover_fields(sites, declared or propose_fields((tutors[name], sites[name]) for name in tutors))
    rows = []
    for name, learned in _learn(sites, known, found).items():
        pages = sites[name]
        spec = teach(learned, pages, tutors[name]) if tutors else learned
        own = _records(spec, pages)
        rows += [{"site": name} | record if len(sites) > 1 else record for record in own]
        _report(name, spec, len(own), pages, is_discovered=not found.fields or not declared)
    show_teachers([each.usage for each in tutors.values()])
    if not rows:
        return 3
    _show(rows, [name for name in dict.fromkeys(["site", *found.fields]) if any(name in row for row in rows)])
    given = [
        *(word for path in seeds or () for word in ("--seeds", str(path))),
        *(["--fields", fields] if fields else []),
        *(["--teacher", teacher, "--model", model] if teacher and model else []),
        *(["--teacher-key", teacher_key] if teacher_key else []),
    ]
    suggest([command("init", *given, *sources)])
    return 0


def _wanted(names: str | None, paths: list[Path]) -> tuple[dict[str, "Field"], list["Seed"]]:
    from untemplate.cli.field_list import named_fields
    from untemplate.schemas.project import locate_source
    from untemplate.tasks.inputs import infer_table_fields, read_seeds

    tables = [Path(locate_source(str(path), Path.cwd(), "--seeds")) for path in paths]
    fields = named_fields(names, infer_table_fields(tables))
    return fields, [seed for path in tables for seed in read_seeds(path, fields)]


def _pages(sources: list[str]) -> list["Page"]:
    from untemplate.tasks.fetch.sample import sample_pages

    return [page for source in sources[:PAGES_TRIED] for page in sample_pages(source, PAGES_TRIED)][:PAGES_TRIED]


def _learn(sites: dict[str, list["Page"]], known: list["Seed"], found: "Discovery") -> dict[str, "WrapperSpec"]:
    """Each site alone, and then those that are unsure of fields with the help of the others."""
    from untemplate.engine.learn import Lessons, Options, learn_wrapper
    from untemplate.engine.second_pass import after_second_pass

    def learn(name: str, guides: Sequence["WrapperSpec"] = ()) -> "WrapperSpec":
        lessons = Lessons.of(guides)
        options = Options(is_on_topic=not known, labels=lessons.labels, examples=lessons.examples)
        return learn_wrapper(sites[name], known or found.seeds[name], found.fields, options)

    alone = {name: learn(name) for name in sites}
    return {name: after_second_pass(name, alone, partial(learn, name)) for name in sites}


def _records(spec: "WrapperSpec", pages: list["Page"]) -> list[dict[str, Any]]:
    from untemplate.engine.page.document import BadPage, parse
    from untemplate.engine.wrapper import Extractor
    from untemplate.engine.wrapper.records import as_dict

    extractor, records = Extractor(spec), []
    for page in sorted(pages, key=lambda page: page.name):
        try:
            records += [
                as_dict(record, spec.fields)
                for record in extractor.records(parse(page.body, page.content_type), page.name)
            ]
        except BadPage as reason:
            say(f"{page.name} is skipped: {reason}", "yellow")
    return records


def _report(site: str, spec: "WrapperSpec", records: int, pages: list["Page"], is_discovered: bool) -> None:
    sample = count(len(pages), "page")
    if len(pages) == PAGES_TRIED:
        sample = f"a sample of {sample}"
    if not records:
        why = (
            "Nothing there looks like a record: it has no heading with values beside it, and no list."
            if is_discovered
            else spec.reason
        )
        say(f"{site}: no records in {sample}. {why}", "yellow")
        if any(map(_has_scripts, pages)):
            say(_SCRIPTS_HELP, "yellow", indent=2)
        return
    say(f"{site}: {count(records, 'record')} from {sample}.", "bold")
    for basis, words in {"taught": "The teacher taught these", "meaning": "No known record confirms these"}.items():
        if unsure := {rule.field: rule.confidence for _, rule in reversed(spec.rules) if rule.basis == basis}:
            chances = ", ".join(f"{name} {unsure[name]:.0%}" for name in reversed(unsure))
            say(f"{words}; their chance of being right: {chances}.", "dim", indent=2)
    if spec.missing and not is_discovered:
        say(f"Not found: {', '.join(spec.missing)}.", "yellow", indent=2)


def _has_scripts(page: "Page") -> bool:
    body = page.body if isinstance(page.body, bytes) else page.body.encode(errors="replace")
    return b"<script" in body.lower()


def _show(rows: list[dict[str, Any]], columns: list[str]) -> None:
    def cell(value: Any, longest: int) -> str:
        is_nested = isinstance(value, list) and isinstance(value[0], dict)
        text = brief(json.dumps(value, ensure_ascii=False) if is_nested else value)
        return text if len(text) <= longest else text[: longest - 1] + "…"

    is_wide = len(columns) > COLUMNS_SHOWN or len(rows) == 1
    shown = rows[: RECORDS_SHOWN if is_wide else ROWS_SHOWN]
    if is_wide:
        for row in shown:
            say()
            cells = ([name, cell(row[name], 2 * LONGEST_SHOWN)] for name in columns if name in row)
            show_table(["field", "value"], cells)
    else:
        say()
        show_table(columns, ([cell(row.get(name), LONGEST_SHOWN) for name in columns] for row in shown))
    if len(rows) > len(shown):
        say(f"and {count(len(rows) - len(shown), 'more record')}")
