"""One merge, from the sites' files to the stage's."""

import pyarrow as pa

from untemplate.engine.estimate.coverage import estimate_coverage
from untemplate.engine.merge import Earlier, FactsReading, Pieces, Store, merge_reading, read_facts
from untemplate.schemas.arrow.shared import MEMBERS, RECORD_IDS, RULES
from untemplate.schemas.merge_rule import check_key
from untemplate.schemas.records import ParallelMap
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.facts import last_record_ids
from untemplate.tasks.job import Job
from untemplate.tasks.merge.inputs import MergeInputs
from untemplate.tasks.merge.reviewing import reviewed_facts
from untemplate.tasks.stage import ENTITIES, FORMER_IDS, MERGE_INPUTS, NOTES, UNITS, last_table, units_of
from untemplate.warehouse.cache import Cache, cached_path
from untemplate.warehouse.computed import ComputedColumns
from untemplate.warehouse.streams import keep_pieces, read_pieces
from untemplate.warehouse.verdicts.memory import MEMORY_COLUMN

# Below this many facts, writing the steps' tables to the workspace costs more than making them again.
LEAST_CACHED = 20_000

_UNITS = pa.schema([("field", pa.string()), ("unit", pa.string())])


def merge_results(job: Job, results: list[SiteResult], parallel_map: ParallelMap) -> tuple[dict[str, str], list[str]]:
    """The files of the stage's tables, and those in the cache that are worth keeping."""
    workspace, last = job.workspace, job.previous.tables.get("merge")
    file, links, memory = reviewed_facts(job, results)
    check_key(job.project.merge, job.fields, job.project.file)  # again, for fields that the run discovered
    locales = {name: site.locale for name, site in job.sites.items()}
    inputs = MergeInputs(job.project.merge, locales, links, units_of(workspace, job.previous))
    facts = inputs.facts(workspace, file, results)
    is_cached = facts.count >= LEAST_CACHED
    store = Store(
        Cache(job.location) if is_cached else dict[str, bytes](), job.code, parallel_map if facts.shards > 1 else map
    )

    earlier = None
    if last:
        # After a change of the code or the fields, the last facts are read again, so that their hashes are comparable.
        parts = store.recall("reading", last["facts"], job.fields_digest)
        if parts:
            before = FactsReading.of(store, parts)
        else:
            before = read_facts(store, inputs.facts(workspace, last["facts"], results), job.fields)
        members = read_pieces(workspace, [last["members"]], MEMBERS, MEMBERS.names)
        former = last_table(job, "merge", FORMER_IDS)
        earlier = Earlier(before, members, last_record_ids(job), facts.batches(RECORD_IDS), former)
        store.kept.clear()
    reading = read_facts(store, facts, job.fields, links, earlier and earlier.reading)
    store.remember(reading.parts(store), "reading", file, job.fields_digest)
    rules = workspace.read_tables((result.rules for result in results), RULES)
    merged = merge_reading(store, reading, job.fields, earlier=earlier, links=links, rules=rules, by=inputs.by)

    currencies = {name: merged.units.get(name) for name, field in job.fields.items() if field.type == "money"}
    computed = ComputedColumns(job.project.computed, merged.entities.schema, currencies)
    tables = {
        "members": merged.members,
        ENTITIES: Pieces(computed.schema, computed.added_to(merged.entities.tables)),
        **{f"{ENTITIES}.{name}": rows for name, rows in merged.children.items()},
        "entity_values": merged.values,
        "site_agreement": merged.site_agreement,
        "doubtful": merged.doubtful,
        UNITS: Pieces.of(pa.table([list(merged.units), list(merged.units.values())], schema=_UNITS)),
        FORMER_IDS: Pieces.of(merged.former_ids),
        MERGE_INPUTS: Pieces.of(inputs.as_table().append_column(MEMORY_COLUMN, [[memory.model_dump_json()]])),
    }
    files = {"facts": file} | {name: keep_pieces(workspace, p.schema, p.tables) for name, p in tables.items()}
    files[NOTES] = workspace.keep(pa.concat_tables([merged.notes.whole(), computed.notes()]))
    coverage = estimate_coverage(
        merged.listings, merged.shared_values, merged.near, [result.summary.name for result in results]
    )
    files |= {name: workspace.keep(table) for name, table in coverage.items()}
    return files, sorted(cached_path(name) for name in store.kept if is_cached)
