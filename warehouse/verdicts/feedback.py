"""What verdicts change in a run: seeds for relearning, mended facts, and links for merging."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from untemplate.schemas.records import REVIEWS, Seed
from untemplate.schemas.review import Record, Verdict
from untemplate.schemas.tables import LINKS
from untemplate.warehouse.database import scratch
from untemplate.warehouse.verdicts.log import entries, standing
from untemplate.warehouse.verdicts.records import Place, find_again, place_of
from untemplate.warehouse.workspace import Workspace


def value_verdicts(workspace: Workspace) -> list[Verdict]:
    return [verdict for verdict in standing(entries(workspace)).values() if not verdict.item.other]


def _last_word(verdicts: Iterable[Verdict]) -> dict[str, dict[str, Verdict]]:
    """One record's verdicts by field and value. A fact can be asked about twice: as a suspect and in the sample."""
    by_field: dict[str, dict[str, Verdict]] = defaultdict(dict)
    for verdict in verdicts:
        by_field[verdict.item.field or ""][verdict.item.value or ""] = verdict
    return by_field


def verdict_seeds(workspace: Workspace, site: str) -> list[Seed]:
    """A seed for each judged record of a site: its corrected and confirmed values, and those rejected."""
    by_record: dict[tuple[Place, str], list[Verdict]] = defaultdict(list)
    for verdict in value_verdicts(workspace):
        record = verdict.item.record
        if record.site == site and verdict.item.rule_id:
            # Two rows of a list page can have had the same number at different times; their names tell them apart.
            name = repr([record.values.get(field) for field in record.core])
            by_record[place_of(record), name].append(verdict)
    judged = [(verdicts[-1].item.record, _last_word(verdicts)) for _, verdicts in sorted(by_record.items())]
    doubted = {
        field
        for _, by_field in judged
        for field, verdicts in by_field.items()
        if any(verdict.answer == "wrong" for verdict in verdicts.values())
    }
    return [_seed(record, by_field, doubted) for record, by_field in judged]


def _seed(record: Record, by_field: dict[str, dict[str, Verdict]], doubted: set[str]) -> Seed:
    # Unjudged values say which row of the page is meant, but must not lend support to a rule in doubt.
    values = {field: texts for field, texts in record.values.items() if field not in doubted}
    rejected = {}
    for field in sorted(doubted & by_field.keys()):
        verdicts = by_field[field].items()
        if wrong := tuple(value for value, verdict in verdicts if verdict.answer == "wrong"):
            rejected[field] = wrong
        right = [text for value, verdict in verdicts for text in (verdict.correction if value in wrong else [value])]
        if right:
            values[field] = tuple(dict.fromkeys(right))
    oddities = [by_field[field][value].item.exceptional for field, wrong in rejected.items() for value in wrong]
    return Seed(values, REVIEWS, record.page, rejected, exceptional=bool(oddities) and all(oddities))


def apply_verdicts(workspace: Workspace, facts: pa.Table) -> pa.Table:
    """The facts without rejected values, and with corrections.

    A correction takes the place of the rejected value, or fills the field if that is now empty. Once the page
    gives some other value, that one stands: a price corrected today must not hide tomorrow's.
    """
    verdicts = value_verdicts(workspace)
    if all(verdict.answer == "right" for verdict in verdicts):
        return facts
    records: dict[Place, Record] = {}
    by_place: dict[Place, list[Verdict]] = defaultdict(list)
    for verdict, now in zip(verdicts, find_again(facts, [v.item.record for v in verdicts]), strict=True):
        if now:
            records[place_of(now)] = now
            by_place[place_of(now)].append(verdict)

    removed, added = [], []
    for place in sorted(by_place):
        for field, by_value in _last_word(by_place[place]).items():
            present = records[place].values.get(field, ())
            wrong = {value: verdict.correction for value, verdict in by_value.items() if verdict.answer == "wrong"}
            where = place._asdict() | {"field": field, "stale": False}
            removed += [where | {"value": value} for value in wrong]
            known = {*present, *wrong}
            for position, value in enumerate(present or wrong):
                for text in wrong.get(value, ()):
                    if text not in known:
                        known.add(text)
                        added.append(where | {"value": text, "rule_id": REVIEWS, "position": position})

    numbered = facts.append_column("n", pa.array(np.arange(len(facts))))
    with scratch(numbered=numbered, removed=pa.Table.from_pylist(removed, facts.schema)) as db:
        query = "SELECT n FROM numbered ANTI JOIN removed USING (site, page, record, field, value) ORDER BY n"
        kept = facts.take(db.sql(query).to_arrow_table()["n"])
    return pa.concat_tables([kept, pa.Table.from_pylist(added, facts.schema)])


def merge_links(workspace: Workspace, facts: pa.Table) -> pa.Table:
    """The pairs called the same or different, at the rows where they stand in `facts`."""
    judged = [(verdict, verdict.item.other) for verdict in standing(entries(workspace)).values() if verdict.item.other]
    now = find_again(facts, [record for verdict, other in judged for record in (verdict.item.record, other)])
    links = {
        tuple(sorted([place_of(left), place_of(right)])): verdict.answer == "same"
        for (verdict, _), left, right in zip(judged, now[::2], now[1::2], strict=True)
        if left and right and left != right
    }
    rows = [dict(zip(LINKS.names, (*left, *right, same), strict=True)) for (left, right), same in links.items()]
    return pa.Table.from_pylist(rows, LINKS)
