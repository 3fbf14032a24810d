"""Labelled folders as records of subjects, for fitting and measuring the merger.

A folder holds examples.json, or a project file with truth.csv, or a project file whose sites are tables. With
matches.csv (site, record, entity), it also says which records of its tables are one thing.
"""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from untemplate.engine.tables import table_facts
from untemplate.engine.tables.inference import infer_fields
from untemplate.engine.values.folding import key
from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.fields import Field, core_fields
from untemplate.schemas.project import load_project

POOLED_BELOW = 100  # records of the largest site

LabelledRecord = dict[str, list[str]]
Sites = Mapping[str, Sequence[LabelledRecord]]
Place = tuple[str, int]  # a site and a row


class MergeSubject(NamedTuple):
    name: str
    fields: dict[str, Field]
    sites: dict[str, list[LabelledRecord]]
    entities: dict[Place, str]  # empty unless matches are labelled

    def distinct_records(self) -> list[LabelledRecord]:
        """Records of different things: no two share a label or a name.

        Sites name one thing in many ways, so without labels only the largest counts. Sites that give just a few records
        each are pooled, without records whose names hold, or are held by, that of another site's record.
        """
        largest = max(self.sites, key=lambda site: len(self.sites[site]))
        is_pooled = len(self.sites[largest]) < POOLED_BELOW
        field, seen, found = core_fields(self.fields)[0], set[object](), []
        elsewhere: list[str] = []
        for site in self.sites if is_pooled or self.entities else [largest]:
            names = [key(record.get(field, [""])[0]) for record in self.sites[site]]
            for row, (name, record) in enumerate(zip(names, self.sites[site], strict=True)):
                marks = {name, (self.entities.get((site, row), (site, row)),)}
                if name and seen.isdisjoint(marks) and not any(name in other or other in name for other in elsewhere):
                    found.append(record)
                seen |= marks
            if is_pooled:
                elsewhere += filter(None, names)
        return found


def facts_of(sites: Sites) -> pa.Table:
    rows = [
        {"site": site, "page": "table", "record": row, "field": name, "value": value, "position": position}
        for site, records in sites.items()
        for row, record in enumerate(records)
        for name, values in record.items()
        for position, value in enumerate(values)
    ]
    return pa.Table.from_pylist(rows, FACTS)


def read_subjects(folders: Iterable[Path]) -> Iterator[MergeSubject]:
    for folder in folders:
        if (folder / "examples.json").exists():
            yield from _from_examples(folder)
        else:
            yield _from_project(folder)


def _from_examples(folder: Path) -> Iterator[MergeSubject]:
    """Without fields for all its sites, each site is a subject of its own."""
    spec = json.loads((folder / "examples.json").read_text(encoding="utf-8"))
    sites = {
        task["site"]: [_flat(record) for records in (task["seeds"], *task["truth"].values()) for record in records]
        for task in spec["sites"]
    }
    if spec.get("fields"):
        yield MergeSubject(folder.name, _declared(spec["fields"]), sites, {})
        return
    for task in spec["sites"]:
        records = sites[task["site"]]
        cells = [{name: values[0] for name, values in record.items()} for record in records]
        fields = _declared(task["fields"]) if task.get("fields") else infer_fields(cells)
        yield MergeSubject(f"{folder.name}/{task['site']}", fields, {task["site"]: records}, {})


def _declared(fields: dict[str, Any]) -> dict[str, Field]:
    return {name: Field(**settings) for name, settings in fields.items() if "fields" not in settings}


def _flat(record: dict[str, Any]) -> LabelledRecord:
    """Without children."""
    lists = {name: value if isinstance(value, list) else [value] for name, value in record.items()}
    return {name: values for name, values in lists.items() if values and all(isinstance(v, str) for v in values)}


def _from_project(folder: Path) -> MergeSubject:
    project = load_project(min(folder.glob("*.toml")))
    if (folder / "truth.csv").exists():
        facts = _rows(folder / "truth.csv")
    else:
        tables = (table_facts(site.name, site.source[0], project.fields) for site in project.sites)
        facts = [row for table in tables for row in table.to_pylist()]
    records: dict[str, dict[tuple[str, int], LabelledRecord]] = {}
    for fact in facts:
        record = records.setdefault(fact["site"], {}).setdefault((fact["page"], int(fact["record"])), {})
        if fact["value"]:
            record.setdefault(fact["field"], []).append(fact["value"])
    sites = {site: [found[place] for place in sorted(found)] for site, found in records.items()}
    labels = _rows(folder / "matches.csv") if (folder / "matches.csv").exists() else []
    entities = {(row["site"], int(row["record"])): row["entity"] for row in labels}
    return MergeSubject(folder.name, dict(project.fields), sites, entities)


def _rows(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))
