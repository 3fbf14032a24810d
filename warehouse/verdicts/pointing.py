"""What has been pointed at: the log's steps as rows of values, and those as verdicts that teach."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.review import Entry, Item, Point, Record, Verdict
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.workspace import digest


def points_of(log: Sequence[Entry]) -> list[tuple[str, Point]]:
    """Each step with its entry's id, oldest first. Those of a field go when the field is removed."""
    steps: list[tuple[str, Point]] = []
    for entry in log:
        if (edit := entry.field_edit) and edit.removed:
            steps = [step for step in steps if step[1].field != edit.field]
        steps += [(entry.id, point) for point in entry.points]
    return steps


def overruled_sites(log: Sequence[Entry]) -> set[str]:
    """The sites whose pointed rows are not the records that they gave before."""
    return {point.site for _, point in points_of(log) if point.overrules}


def restricted_sites(log: Sequence[Entry], even_untaught: bool = False) -> set[str]:
    """The sites that keep only what was pointed at: as the user said last, or else where that overrules the rest.

    The box may be ticked before anything is pointed at, and does nothing until then.
    """
    taught, overruled = {point.site for _, point in points_of(log)}, overruled_sites(log)
    said: dict[str, bool] = {}
    for entry in log:
        if entry.teaching:
            said = dict.fromkeys(taught, True) if entry.teaching.only else {}
        if entry.restriction:
            said[entry.restriction.site] = entry.restriction.only
    return {site for site in (taught | said.keys() if even_untaught else taught) if said.get(site, site in overruled)}


@dataclass
class PointedRow:
    site: str
    page: str
    number: int
    # By field and child, each text with the entry that pointed at it.
    cells: dict[tuple[str, int | None], dict[str, str]] = field(default_factory=dict)
    extracted: Record | None = None
    is_sole: bool = False
    last_entry: str = ""

    def take(self, entry: str, point: Point, name: str, many: bool) -> None:
        cell, self.last_entry = self.cells.setdefault((name, point.child), {}), entry
        if point.does == "remove":
            cell.pop(point.text, None)
            return
        if point.does == "replace" or not many:
            cell.clear()
        cell[point.text] = entry
        if point.extracted:
            self.extracted, self.is_sole = point.extracted, point.is_sole

    def record(self) -> Record:
        values: dict[str, tuple[str, ...]] = {}
        children: dict[str, dict[int, tuple[str, ...]]] = {}
        for (name, child), texts in self.cells.items():
            if texts and child is None:
                values[name] = tuple(texts)
            elif texts and child is not None:
                children.setdefault(name, {})[child] = tuple(texts)
        return Record(site=self.site, page=self.page, record=self.number, values=values, children=children)


def pointed_pages(log: Sequence[Entry], fields: Fields, site: str) -> dict[str, list[PointedRow]]:
    """By page, the rows that have a value, under the names that their fields have now."""
    renamer, leaves = Renamer(fields), leaf_fields(fields)
    pages: dict[str, dict[int, PointedRow]] = {}
    for entry, point in points_of(log):
        if point.site == site and (name := renamer.name(point.field)) and name in leaves:
            row = pages.setdefault(point.page, {}).setdefault(point.row, PointedRow(site, point.page, point.row))
            row.take(entry, point, name, leaves[name].many)
    filled = {}
    for page, by_number in pages.items():
        if rows := [row for _, row in sorted(by_number.items()) if any(row.cells.values())]:
            claimed = [row.extracted.record for row in rows if row.extracted]
            for row in rows:
                is_plain = row.extracted and claimed.count(row.extracted.record) == 1 and not (row.is_sole and rows[1:])
                row.extracted = renamer.record(row.extracted) if row.extracted and is_plain else None
            filled[page] = rows
    return filled


def pointed_verdicts(row: PointedRow, leaves: Fields) -> Iterator[Verdict]:
    """A verdict for each pointed value. They only teach: a pointed value enters the table through a rule."""
    pointed = row.record()
    known = row.extracted or pointed
    record = known.model_copy(update={"values": pointed.values | known.values, "children": pointed.children})
    for name, child, texts in pointed.cells():
        misread = () if leaves[name].many else [text for text in record.texts(name, child) if text not in texts]
        for value in misread or texts:
            item = Item(
                id="p" + digest(record.site, record.page, pointed.record, name, child, value)[:16],
                queue="teach",
                record=record,
                field=name,
                child=child,
                value=value,
                rule_id=record.rules.get(name),
            )
            yield Verdict(item=item, answer="wrong" if misread else "right", correction=texts if misread else ())
