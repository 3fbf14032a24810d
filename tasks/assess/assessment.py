"""The review tables of one run."""

from collections.abc import Container, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import pyarrow as pa

from untemplate.engine.estimate.quality import quality
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.review import REVIEWS, Record, Verdict
from untemplate.tasks.assess.sample import draw_number, draw_sample
from untemplate.tasks.assess.suspects import find_suspects
from untemplate.warehouse.verdicts.log import entries, standing
from untemplate.warehouse.verdicts.records import find_again
from untemplate.warehouse.workspace import Workspace

if TYPE_CHECKING:  # slow to import
    from untemplate.engine.match import Merged


def assess(
    workspace: Workspace, facts: pa.Table, rules: pa.Table, merged: "Merged", fields: Fields, *, redraw: bool = False
) -> dict[str, pa.Table]:
    """review_sample, reviews, quality and suspects.

    `facts` are as extracted, before `apply_verdicts`: with the rejected values gone, the sample would lose exactly
    its errors.
    """
    log = entries(workspace)
    verdicts = standing(log)
    judged = list(zip(verdicts.values(), find_again(facts, [v.item.record for v in verdicts.values()]), strict=True))
    by_meaning = [rule["rule_id"] for rule in rules.to_pylist() if rule["basis"] == "meaning"]
    sample = draw_sample(facts, core_fields(fields), draw_number(workspace, redraw), judged, by_meaning)
    times = {verdict.item.id: entry.at for entry in log for verdict in entry.verdicts}
    reviews = _reviews(facts, judged, times, set(sample["item_id"].to_pylist()))
    return {
        "review_sample": sample,
        "reviews": reviews,
        "quality": quality(sample, verdicts),
        "suspects": find_suspects(facts, by_meaning, merged, fields, reviews),
    }


def _reviews(
    facts: pa.Table,
    judged: Sequence[tuple[Verdict, Record | None]],
    times: dict[str, datetime],
    sampled: Container[str],
) -> pa.Table:
    others = iter(find_again(facts, [verdict.item.other for verdict, _ in judged if verdict.item.other]))
    rows = []
    for verdict, now in judged:
        item = verdict.item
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
        }
        if item.other:
            other = next(others)
            row |= {"other_site": item.other.site, "other_page": item.other.page}
            row["other_record"] = other and other.record
        rows.append(row)
    return pa.Table.from_pylist(rows, REVIEWS)
