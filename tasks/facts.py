"""A site's facts from the last run, and the fields that facts belong to."""

from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.identity import with_ids
from untemplate.schemas.arrow.shared import FACTS, RECORD_IDS, conformed
from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.guard import NEWCOMERS
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.job import Job
from untemplate.warehouse.streams import schema_of


def leaves_of(names: Iterable[str], fields: Fields) -> list[str]:
    """What these fields are called in facts: `cast` is `cast.name` and `cast.roles`."""
    return list(leaf_fields({name: fields[name] for name in names}))


def fields_of(leaves: Collection[str | None], fields: Fields) -> list[str]:
    """The project's fields that any of these names in facts belongs to."""
    return [name for name in fields if any(leaf in leaves for leaf in (name, *leaves_of([name], fields)))]


def renamings(old_names: Collection[str], fields: Fields) -> dict[str, str]:
    """The new name for each old one that is now a field's alias."""
    leaves, renamed = leaf_fields(fields), {}
    for name, field in fields.items():
        outer = (name, *field.aliases)
        spellings = {name: outer} | {
            f"{name}.{inner}": tuple(f"{parent}.{other}" for parent in outer for other in (inner, *child.aliases))
            for inner, child in field.fields.items()
        }
        for new, olds in spellings.items():
            old = next((old for old in olds if old in old_names), new)
            if old not in leaves and old not in fields:
                renamed[old] = new
    return renamed


def last_facts(job: Job, last: SiteResult) -> pa.Table:
    """Under today's names, and without the fields that the project no longer has."""
    facts = conformed(job.workspace.read_table(last.facts), FACTS)
    names = pc.unique(facts["field"])
    if renamed := renamings(names.to_pylist(), job.fields):
        new_names = pa.array([renamed.get(name, name) for name in names.to_pylist()], pa.string())
        column = new_names.take(pc.index_in(facts["field"], names))
        facts = facts.set_column(FACTS.get_field_index("field"), "field", column)
    facts = facts.filter(pc.is_in(facts["field"], pa.array(leaf_fields(job.fields), pa.string())))
    return with_ids(facts, job.fields)


def newcomers_of(job: Job, last: SiteResult) -> pa.Array:
    """The ids of the records that have arrived since the site's trouble began."""
    return job.workspace.read_tables(list(filter(None, [last.newcomers])), NEWCOMERS)["record_id"].combine_chunks()


def last_record_ids(job: Job) -> Iterator[pa.Table]:
    """Which record stood at each place in the last run, site by site."""
    for last in job.previous.sites.values():
        if "record_id" in schema_of(job.workspace, last.facts).names:
            yield job.workspace.read_table(last.facts, RECORD_IDS)
        else:
            yield last_facts(job, last).select(RECORD_IDS)


def touched_pages(pages: pa.Table, last_pages: pa.Table) -> pa.Array:
    """The stored pages that are new or changed since they were last read well."""
    trusted = last_pages.filter(~pc.field("status").isin(["stale", "withheld"]))
    known = set(zip(trusted["page"].to_pylist(), trusted["digest"].to_pylist(), strict=True))
    versions = zip(pages["page"].to_pylist(), pages["digest"].to_pylist(), strict=True)
    return pa.array([page for page, digest in versions if digest and (page, digest) not in known], pa.large_string())
