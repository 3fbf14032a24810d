"""Teaching by pointing. Each click adds one small entry to the log."""

import threading
from collections.abc import Sequence

from untemplate.engine.tables.inference import infer_type
from untemplate.engine.values.folding import key
from untemplate.review.desk import Desk
from untemplate.review.table import records_at
from untemplate.review.teach import clicks
from untemplate.review.teach.site_pages import SitePages
from untemplate.review.teach.taught import NextFields
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import FieldType, Strict
from untemplate.schemas.review import Declaration, Entry, FieldEdit, Point, Record, Restriction, parent_of
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.pointing import PointedRow, overruled_sites, pointed_pages
from untemplate.warehouse.verdicts.records import Place, value_pairs


class Naming(Strict):
    """What the form for a new field said."""

    type: FieldType | None = None  # guessed from the value
    many: bool = False


class Pointing(Strict):
    site: str
    page: str
    row: int = 0
    field: str
    text: str
    naming: Naming | None = None
    starts_child: bool = False


class Unpointing(Strict):
    site: str
    page: str
    row: int
    field: str
    child: int | None = None
    text: str


class Tutor:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.workspace = desk, desk.workspace
        self._lock = threading.Lock()  # a step depends on those before it

    def _rows(self, fields: NextFields, site: str, page: str) -> dict[int, PointedRow]:
        rows = pointed_pages(log.entries(self.workspace), fields.fields, site).get(page, [])
        return {row.number: row for row in rows}

    def point(self, pointing: Pointing) -> Entry:
        site, page, name, text = pointing.site, pointing.page, pointing.field, pointing.text
        if not key(text) or key(text) not in key(clicks.all_text(SitePages(self.desk, site).shown(page).tree)):
            raise InputError(f"“{text[:80]}” is not a value on this page. Give it as the page spells it.")
        with self._lock:
            fields = NextFields(self.workspace)
            declares, edit = _definition(fields, pointing)
            many = bool(pointing.naming and pointing.naming.many) or (
                name in fields.leaves and fields.leaves[name].many
            )
            rows = self._rows(fields, site, page)
            row = rows.setdefault(pointing.row, PointedRow(site, page, pointing.row))
            is_inner = "." in name and name not in fields.fields
            point = Point(
                site=site,
                page=page,
                row=pointing.row,
                field=fields.taught[name].key if name in fields.taught else name,
                child=_child_for(row.record(), name, many, pointing.starts_child) if is_inner else None,
                text=text,
                does="add" if many else "replace",
                declares=declares,
            )
            row.take("", point, name, many)
            return log.append(self.workspace, points=(self._placed(point, row.record(), len(rows)),), field_edit=edit)

    def _placed(self, point: Point, row: Record, rows: int) -> Point:
        """With what the last run gave for its row. `rows` is how many are pointed at on the page."""
        site, page = point.site, point.page
        with self.desk.newest.connect() as db:
            query = "SELECT site, page, record FROM members WHERE site = ? AND page = ? ORDER BY record"
            published = records_at(self.desk, db, [Place(*at) for at in db.execute(query, [site, page]).fetchall()])
            digest = db.execute("SELECT digest FROM pages WHERE site = ? AND page = ?", [site, page]).fetchone()
        is_sole = len(published) == rows == 1
        gave_nothing = not self.desk.published().site(site)["records"]
        is_overruled = site in overruled_sites(log.entries(self.workspace))
        known = {
            "extracted": published[0] if is_sole else _only_match(row, published) if published[1:] else None,
            "is_sole": is_sole,
            "overrules": is_overruled or gave_nothing or len(published) == 1 < rows,
            "digest": digest[0] if digest else None,
        }
        return point.model_copy(update=known)

    def unpoint(self, step: Unpointing) -> Entry:
        with self._lock:
            fields = NextFields(self.workspace)
            row = self._rows(fields, step.site, step.page).get(step.row)
            if row is None or step.text not in row.cells.get((step.field, step.child), ()):
                raise InputError("That value is no longer pointed at.")
            name = fields.taught[step.field].key if step.field in fields.taught else step.field
            return log.append(self.workspace, points=(Point(**dict(step) | {"field": name}, does="remove"),))

    def edit_field(self, edit: FieldEdit) -> Entry:
        with self._lock:
            NextFields(self.workspace).check_edit(edit)
            return log.append(self.workspace, field_edit=edit)

    def restrict(self, restriction: Restriction) -> Entry:
        SitePages(self.desk, restriction.site)
        return log.append(self.workspace, restriction=restriction)


def _definition(fields: NextFields, pointing: Pointing) -> tuple[Declaration | None, FieldEdit | None]:
    """What the pointing declares of its field and, if it names a taught field again, what it changes."""
    name, naming = pointing.field, pointing.naming
    if naming and naming.type == "records":
        raise InputError("To make a list of children, name a field such as cast.name.")
    if name not in fields.leaves:
        if naming is None:
            raise InputError(f'There is no field "{name}". Reload the page.')
        fields.check_new_name(name)
        type = naming.type or infer_type(name, [pointing.text])
        return Declaration(type=type, many=naming.many, rank=fields.next_rank), None
    field, taught = fields.leaves[name], fields.taught.get(name)
    many = True if naming and naming.many and not field.many else None
    new_type = naming.type if naming and naming.type != field.type else None
    if not (many or new_type):
        return (taught.declared if taught else None), None
    if taught is None:
        holds = "one value" if many else f"the type {field.type}"
        raise InputError(f'The project’s field "{name}" has {holds}. Change that in the project file, or name another.')
    return taught.declared, FieldEdit(field=taught.key, many=many, type=new_type)


def _child_for(row: Record, name: str, many: bool, starts_child: bool) -> int:
    """The last child, unless that has its value already."""
    last = max(row.children_of(parent_of(name)), default=-1)
    return last + 1 if last < 0 or starts_child or (row.texts(name, last) and not many) else last


def _only_match(pointed: Record, published: Sequence[Record]) -> Record | None:
    """By their texts alone, as a discovered field may hold what is pointed at under another name."""
    wanted = {text for _, text in value_pairs(pointed.values)}
    shared = [len(wanted & {text for _, text in value_pairs(record.values)}) for record in published]
    most = max(shared, default=0)
    return published[shared.index(most)] if most and shared.count(most) == 1 else None
