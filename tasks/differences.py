"""How a run changes the merged table, entity by entity, and which rules its verdicts change."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from untemplate.engine.tables.sql import identifier
from untemplate.schemas.arrow.shared import FACTS, MEMBERS, RECORD_IDS
from untemplate.schemas.fields import Fields, identifying_fields
from untemplate.schemas.runs import CellChange, Difference, SiteResult
from untemplate.tasks.facts import last_record_ids
from untemplate.tasks.job import Job
from untemplate.warehouse.database import query
from untemplate.warehouse.streams import stream_files, stream_of

# More than anybody reads. The summary counts all changes.
MOST_DIFFERENCES = 500

_RECORD_IDS = pa.schema(map(FACTS.field, RECORD_IDS))


def table_differences(job: Job, db: duckdb.DuckDBPyConnection) -> list[Difference]:
    """`db` is the run's warehouse, with its `changes`. Splits and joins come first, and new entities last."""
    last = job.previous.tables.get("merge", {}).get("members")
    db.register("old_members", stream_files(job.workspace, [last] if last else [], MEMBERS))
    db.register("old_ids", stream_of(last_record_ids(job), _RECORD_IDS))
    rows = query(db, "differences", {"run_id": job.run_id, "most": MOST_DIFFERENCES}).to_pylist()
    names = _names(job, db, [entity for row in rows for entity in (row["entity_id"], *row["others"])])
    return [
        Difference(
            entity_id=row["entity_id"],
            name=names[row["entity_id"]],
            change=row["change"],
            others=tuple(names[other] for other in row["others"]),
            cells=tuple(_cell(cell, job.fields) for cell in row["cells"] if row["change"] != "joined"),
        )
        for row in rows
    ]


def _names(job: Job, db: duckdb.DuckDBPyConnection, ids: list[str]) -> dict[str, str]:
    """What each entity is called now or, if it has no name now, before. Failing both, it goes by its id."""
    names = {entity: entity for entity in ids}
    wanted = "entity_id IN (SELECT unnest($ids::VARCHAR[]))"
    for field in reversed(identifying_fields(job.fields)):
        before = f"SELECT entity_id, old_value FROM changes WHERE run_id = $run AND field = $field AND {wanted}"
        now = f"SELECT entity_id, {identifier(field)}::VARCHAR FROM {identifier(job.project.entity)} WHERE {wanted}"
        found = db.execute(before, {"run": job.run_id, "field": field, "ids": ids}).fetchall()
        names |= {entity: name for entity, name in found + db.execute(now, {"ids": ids}).fetchall() if name}
    return names


def _cell(cell: dict[str, Any], fields: Fields) -> CellChange:
    """Of a list of children, only those that differ are shown, unless just their order does."""
    field = fields.get(cell["field"])
    if field is None or field.type != "records":
        return CellChange(**cell)
    old, new = ([_child(child) for child in json.loads(cell[side] or "[]")] for side in ("old", "new"))
    if sorted(old) != sorted(new):
        old, new = _without(old, new), _without(new, old)
    return CellChange(field=cell["field"], old=" | ".join(old) or None, new=" | ".join(new) or None)


def _child(child: dict[str, object]) -> str:
    values = (value if isinstance(value, list) else [value] for value in child.values() if value is not None)
    return ", ".join(str(text) for texts in values for text in texts)


def _without(texts: list[str], others: list[str]) -> list[str]:
    rest = list(texts)
    for other in others:
        if other in rest:
            rest.remove(other)
    return rest


def rule_notes(job: Job, results: Sequence[SiteResult]) -> Iterator[str]:
    """A sentence for each rule that is another since the site was learned again for its verdicts."""
    for result in results:
        last = job.previous.sites.get(result.summary.name)
        if last is None or last.verdicts == result.verdicts or last.rules == result.rules:
            continue
        old, new = _descriptions(job, last), _descriptions(job, result)
        for name, declared in job.fields.items():
            for alias in declared.aliases:
                if alias in old and alias not in new and name not in old:
                    old[name] = old.pop(alias)
                    yield f'{result.summary.name}, "{alias}": it is now called "{name}".'
        for field in sorted(old.keys() | new.keys()):
            if old[field] != new[field]:
                was, now = ("; ".join(sorted(rules[field])) for rules in (old, new))
                yield f'{result.summary.name}, "{field}": {_rule_change(was, now)}'


def _rule_change(was: str, now: str) -> str:
    if not was:
        return f"verdicts taught a rule: {now}"
    if not now:
        return f"verdicts removed the rule: {was}"
    return f"verdicts changed the rule from “{was.rstrip('.')}” to “{now.rstrip('.')}”."


def _descriptions(job: Job, result: SiteResult) -> dict[str, set[str]]:
    found = defaultdict(set)
    for rule in job.workspace.read_table(result.rules).to_pylist():
        found[rule["field"]].add(rule["description"])
    return found
