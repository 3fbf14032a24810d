"""Verdicts that are made from the merged table. They are not a random sample, so they stay out of the error rate."""

from collections.abc import Iterator
from typing import Literal

import duckdb

from untemplate.review.desk import Desk
from untemplate.review.table import members_of, merged_row, name_of, records_at
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Strict
from untemplate.schemas.review import Action, Entry, Item, Record, Verdict
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.records import Place, place_of
from untemplate.warehouse.workspace import digest


class EditTarget(Strict):
    """A record of the published facts, or one of its children, cells or values."""

    site: str
    page: str
    record: int
    field: str | None = None
    child: int | None = None
    position: int | None = None  # of the value in its cell

    @property
    def place(self) -> Place:
        return Place(self.site, self.page, self.record)


class Edit(Strict):
    stamp: str  # of the warehouse that the user was looking at: row numbers mean nothing in another
    action: Action
    targets: tuple[EditTarget, ...] = ()
    text: str = ""  # the right value; a correction without one removes the value
    entity: str = ""  # to split the targets from, or to join
    other: str = ""  # to join it with


def item_at(record: Record, target: EditTarget, *identity: object) -> Item:
    value = None
    if target.position is not None:
        value = dict(enumerate(record.texts(target.field or "", target.child))).get(target.position)
        if value is None:
            raise InputError("That value is no longer in the table. Search for it again.")
    name = "t" + digest(record.model_dump(), target.field, target.child, value, identity)[:16]
    fact = {"field": target.field, "child": target.child, "value": value}
    return Item(
        id=name, queue="table", record=record, rule_id=record.rules.get(target.field or ""), exceptional=True, **fact
    )


def _pair(one: Record, other: Record, answer: Literal["same", "different"]) -> Verdict:
    name = "t" + digest(sorted([one.model_dump_json(), other.model_dump_json()]))[:16]
    return Verdict(item=Item(id=name, queue="table", record=one, other=other), answer=answer)


def _on_values(desk: Desk, db: duckdb.DuckDBPyConnection, edit: Edit) -> Iterator[Verdict]:
    queues = desk.published().queues
    site = edit.targets[0].site if edit.targets else None  # the text means one value, whichever sites it goes to
    for target, record in zip(edit.targets, records_at(desk, db, [t.place for t in edit.targets]), strict=True):
        if edit.action == "junk":
            if target.field and target.child not in record.children_of(target.field):
                raise InputError(f"The record has no such child in {target.field}.")
            yield queues.verdict(item_at(record, target), "junk")
        elif target.field not in queues.fields:
            raise InputError(f'The table has no field "{target.field}".')
        elif edit.action == "fill":
            yield queues.verdict(item_at(record, target, edit.text), "missed", edit.text, site)
        elif (item := item_at(record, target)).value != edit.text.strip():  # another site may spell it so already
            yield queues.verdict(item, "wrong", edit.text, site)


def _split(desk: Desk, db: duckdb.DuckDBPyConnection, edit: Edit) -> list[Verdict]:
    records = records_at(desk, db, members_of(db, edit.entity))
    places = {target.place for target in edit.targets}
    leaving, staying = ([r for r in records if (place_of(r) in places) == side] for side in (True, False))
    if not leaving or not staying:
        raise InputError("To split an entity, choose some of its records, but not all.")
    apart = [_pair(leaver, other, "different") for leaver in leaving for other in staying]
    return apart + [_pair(other, leaving[0], "same") for other in leaving[1:]]


def _join(desk: Desk, db: duckdb.DuckDBPyConnection, edit: Edit) -> list[Verdict]:
    if edit.entity == edit.other:
        raise InputError("Choose another entity to join this one with.")
    ours, theirs = (records_at(desk, db, members_of(db, entity)) for entity in (edit.entity, edit.other))
    # Each record is tied to the other side, or merging could leave it behind. An earlier split is overruled too.
    standing = log.standing(log.entries(desk.workspace)).values()
    parted = [(v.item.record, v.item.other) for v in standing if v.item.other and v.answer == "different"]
    pages = {frozenset((record.site, record.page) for record in pair) for pair in parted}
    ids = {frozenset((record.site, record.id) for record in pair) for pair in parted}
    return [
        _pair(own, other, "same")
        for own in ours
        for other in theirs
        if own is ours[0]
        or other is theirs[0]
        or {(own.site, own.id), (other.site, other.id)} in ids
        or {(own.site, own.page), (other.site, other.page)} in pages
    ]


def record_edit(desk: Desk, edit: Edit) -> Entry:
    with desk.newest.connect() as db:
        if edit.stamp != desk.published().stamp:
            raise InputError("A run has published a new table since. Look at the entity again, and repeat this.")
        make = {"split": _split, "join": _join}.get(edit.action)
        verdicts = make(desk, db, edit) if make else list(_on_values(desk, db, edit))
        if not verdicts:
            raise InputError("That is the value already.")
        own = "SELECT entity_id FROM members WHERE site = ? AND page = ? AND record = ?"
        ((first,),) = db.execute(own, place_of(verdicts[0].item.record)).fetchall()
        entities = [first, edit.other] if edit.action == "join" else [first]
        names = tuple(name_of(desk, merged_row(desk, db, entity)) for entity in entities)
    return desk.record(verdicts, action=edit.action, entities=names)
