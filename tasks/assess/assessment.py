"""The review tables of one run."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from datetime import datetime

import duckdb
import pyarrow as pa

from untemplate.engine.estimate.quality import quality
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.review import REVIEWS, Record, Verdict
from untemplate.tasks.assess.effects import MergedRecords
from untemplate.tasks.assess.sample import draw_number, draw_sample
from untemplate.tasks.assess.suspects import find_suspects
from untemplate.warehouse.verdicts.current import Renamer, remembered
from untemplate.warehouse.verdicts.log import entries, standing
from untemplate.warehouse.verdicts.memory import Memory
from untemplate.warehouse.verdicts.records import find_again
from untemplate.warehouse.workspace import Workspace

log = logging.getLogger(__name__)


def assess(
    workspace: Workspace,
    db: duckdb.DuckDBPyConnection,
    rules: pa.Table,
    fields: Fields,
    memory: Memory | None = None,
    *,
    redraw: bool = False,
) -> dict[str, pa.Table]:
    """review_sample, reviews, quality and suspects, from the database's `facts` and the merge stage's tables.

    `facts` are as extracted, before `apply_verdicts`: with the rejected values gone, the sample would lose exactly
    its errors. `memory` is what the merge made of the verdicts.
    """
    in_force, renamer = entries(workspace), Renamer(fields)
    stored = standing(in_force)
    _warn_of_lost_fields(stored.values(), renamer)
    memory = memory or Memory()
    verdicts = remembered(renamer.verdicts(stored.values()), memory)
    judged = list(zip(verdicts, find_again(db, [verdict.item.record for verdict in verdicts]), strict=True))
    least_sure_first = rules.sort_by([("confidence", "ascending"), ("rule_id", "ascending")]).to_pylist()
    by_meaning = [rule["rule_id"] for rule in least_sure_first if rule["basis"] == "meaning"]
    sampled = [v.item.field or "" for entry in in_force for v in entry.verdicts if v.item.queue == "sample"]
    drawn_as = {name: old for old in reversed(sampled) if (name := renamer.name(old))}
    sample = draw_sample(db, core_fields(fields), draw_number(workspace, redraw), judged, by_meaning, drawn_as)
    times = {verdict.item.id: entry.at for entry in in_force for verdict in entry.verdicts}
    reviews = _reviews(db, judged, times, set(sample["item_id"].to_pylist()), memory)
    return {
        "review_sample": sample,
        "reviews": reviews,
        "quality": quality(sample, stored),
        "suspects": find_suspects(db, by_meaning, fields, reviews),
    }


def _warn_of_lost_fields(verdicts: Iterable[Verdict], renamer: Renamer) -> None:
    lost = Counter(field for verdict in verdicts if (field := verdict.item.field) and not renamer.name(field))
    for field, count in lost.items():
        log.warning(
            'The project has no field "%s", so the verdicts on it (%d) have no effect. '
            "If you renamed the field, list its old name in its aliases.",
            *(field, count),
        )


def _reviews(
    db: duckdb.DuckDBPyConnection,
    judged: Sequence[tuple[Verdict, Record | None]],
    times: dict[str, datetime],
    sampled: Container[str],
    memory: Memory,
) -> pa.Table:
    found = find_again(db, [verdict.item.other for verdict, _ in judged if verdict.item.other])
    merged = MergedRecords(db, filter(None, [*found, *(now for verdict, now in judged if not verdict.is_confirmation)]))
    others, rows = iter(found), []
    for verdict, now in judged:
        item, outcome = verdict.item, memory.outcomes.get(verdict.key)
        other = next(others) if item.other else None
        row = {
            "item_id": item.id,
            "reviewed_at": times[item.id],
            "queue": item.queue,
            "site": item.record.site,
            "page": item.record.page,
            "record": now and now.record,
            "field": item.field,
            "value": item.value,
            "rule_id": item.rule_id,
            "verdict": verdict.answer,
            "correction": "|".join(verdict.correction) or None,
            "in_estimate": item.id in sampled,
            "effect": outcome and merged.effect(verdict, outcome.effect, now, other),
        }
        if item.other:
            row |= {"other_site": item.other.site, "other_page": item.other.page}
            row["other_record"] = other and other.record
        rows.append(row)
    return pa.Table.from_pylist(rows, REVIEWS)
