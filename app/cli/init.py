"""The init command."""

from pathlib import Path

from untemplate.cli.output import DEFAULT_PROJECT, command, count, say, show_table, suggest, type_in_words
from untemplate.cli.query import Switch
from untemplate.schemas.errors import InputError


def init(
    *sources: str,
    seeds: list[Path] | None = None,
    fields: str | None = None,
    entity: str | None = None,
    teacher: str | None = None,
    model: str | None = None,
    teacher_key: str | None = None,
    project: Path = DEFAULT_PROJECT,
    force: Switch = False,
) -> None:
    """Write a commented project file from sources and a table of records that you know.

    Parameters
    ----------
    sources
        One for each site: a folder or archive of pages, a start URL, a text file of URLs, or a table of records.
        Pages that are named one by one, as with pages/*.html, make one site for each folder.
    seeds
        A table of known records; repeat it for several. Without one, fields are proposed from the pages.
    fields
        The columns that you want, such as name,price:money,tags:many.
    entity
        What one record is, such as book. It names the merged table.
    teacher
        The address of a language model that reads a few pages, such as http://localhost:11434/v1.
    model
        The name of that model.
    teacher_key
        The name of the environment variable that holds its key, if it needs one.
    project
        The file to write.
    force
        Replace the file if it exists.
    """
    from untemplate.cli.draft import draft_project
    from untemplate.cli.teacher import show_teachers
    from untemplate.engine.tables import is_table
    from untemplate.schemas.project import is_url
    from untemplate.teacher import teacher_from_flags

    project = project / DEFAULT_PROJECT if project.is_dir() else project
    if project.exists() and not force:
        raise InputError(f"{project} exists already. Add --force to replace it, or name another file with --project.")
    if not sources:
        raise InputError(
            "Name at least one source, as in: untemplate init --seeds seeds.csv pages/ https://example.org/"
        )
    if not seeds and is_table(sources[0]) and not all(map(is_table, sources)):
        seeds, sources = [Path(sources[0])], sources[1:]
        say(f"Taking {seeds[0]} as the seeds.")
    tutor = teacher_from_flags(teacher, model, teacher_key)
    draft = draft_project(project, sources, seeds or [], entity, fields, tutor)
    if tutor and tutor.usage.requests:
        show_teachers([tutor.usage])
    try:
        project.parent.mkdir(parents=True, exist_ok=True)
        project.write_text(draft.text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{project} cannot be written: {error.strerror}. Name another with --project.") from None
    if draft.fields:
        cells = (
            [name, type_in_words(field.type, field.many), draft.examples.get(name)]
            for name, field in draft.fields.items()
        )
        show_table(["field", "type", "example"], cells)
    say(f"\nWrote {project} with {count(draft.sites, 'site')} and {count(len(draft.fields), 'field')}. Look it over.")
    run = ["run", *([] if project == DEFAULT_PROJECT else [str(project)])]
    sample_first = [command(*run, "--sample", "100")] if any(map(is_url, sources)) else []
    suggest([*sample_first, command(*run)])
