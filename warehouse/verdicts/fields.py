"""Taught fields. Each has a name, a type, an order and so on of its own, whatever becomes of its pointed values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from untemplate.schemas.fields import Field, Fields, core_fields
from untemplate.schemas.review import Declaration, Entry, FieldEdit
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.verdicts.log import in_force, whole_log
from untemplate.warehouse.verdicts.pointing import points_of
from untemplate.warehouse.workspace import Workspace


@dataclass(frozen=True)
class TaughtField:
    key: str  # its first name, which the log knows it by
    name: str  # as in `facts`: a child's is like cast.name
    declared: Declaration
    field: Field

    @property
    def parent(self) -> str:
        """Empty for a field of the record itself."""
        return self.name.rpartition(".")[0]


def taught_in(log: Sequence[Entry]) -> list[TaughtField]:
    """The taught fields of a whole log, in their order."""
    entries = in_force(log)
    declared = {point.field: point.declares for _, point in points_of(entries) if point.declares}
    taught = {
        key: TaughtField(key, key, declaration, Field(type=declaration.type, many=declaration.many))
        for key, declaration in sorted(declared.items(), key=lambda pair: pair[1].rank)
    }
    edits: list[FieldEdit] = []
    for edit in filter(None, (entry.field_edit for entry in entries)):
        edits = [earlier for earlier in edits if earlier.field != edit.field] if edit.removed else [*edits, edit]
    for edit in edits:
        if edit.field in taught:
            taught = _edited(taught, edit)
    # Verdicts and history may know a field by any name that it has had, an undone one too.
    renamings = [entry.field_edit for entry in log if entry.field_edit and entry.field_edit.name]
    return [
        _with_aliases(own, [edit.name or "" for edit in renamings if edit.field == key]) for key, own in taught.items()
    ]


def _edited(taught: dict[str, TaughtField], edit: FieldEdit) -> dict[str, TaughtField]:
    own, taught = taught[edit.field], dict(taught)
    if edit.core:  # it moves here
        for key, other in taught.items():
            if other.parent == own.parent:
                taught[key] = replace(other, field=other.field.model_copy(update={"core": False}))
    changes = edit.model_dump(include={"type", "many", "core"}, exclude_none=True)
    taught[edit.field] = replace(own, name=edit.name or own.name, field=own.field.model_copy(update=changes))
    return {key: taught[key] for key in (*(edit.order or ()), *taught) if key in taught}


def _with_aliases(taught: TaughtField, names: list[str]) -> TaughtField:
    former = (name.rpartition(".")[2] for name in dict.fromkeys([taught.key, *names]) if name != taught.name)
    return replace(taught, field=taught.field.model_copy(update={"aliases": tuple(former)}))


def with_taught(fields: Fields, taught: Sequence[TaughtField]) -> dict[str, Field]:
    """The fields, and then the taught ones that they lack."""
    renamer = Renamer(fields)
    new = [own for own in taught if not (fields and renamer.name(own.name))]
    grown = dict(fields)
    for own in new:
        if not own.parent:
            grown.setdefault(own.name, own.field)
            continue
        outer, inner = renamer.name(own.parent) or own.parent, own.name.partition(".")[2]
        parent = grown.get(outer, Field(type="records", fields={inner: own.field}))
        if parent.type == "records":
            grown[outer] = parent.model_copy(update={"fields": parent.fields | {inner: own.field}})
    for name, field in grown.items():
        if field.fields:
            firsts = [own for own in new if own.parent and (renamer.name(own.parent) or own.parent) == name]
            inner_fields = _with_core(field.fields, fields[name].fields if name in fields else {}, firsts)
            grown[name] = field.model_copy(update={"fields": inner_fields})
    return _with_core(grown, fields, [own for own in new if not own.parent])


def _with_core(grown: Fields, given: Fields, taught: Sequence[TaughtField]) -> dict[str, Field]:
    """An unmarked core is the first field. It is marked where a taught field would otherwise displace it."""
    core = core_fields(given)
    if not core and taught and not any(own.field.core for own in taught):
        core = [min(taught, key=lambda own: own.declared.rank).name.rpartition(".")[2]]
    if set(core) <= set(core_fields(grown)):
        return dict(grown)
    return {name: field.model_copy(update={"core": True}) if name in core else field for name, field in grown.items()}


def taught_fields(workspace: Workspace, fields: Fields) -> dict[str, Field]:
    """A project's fields, with those that were named by pointing."""
    return with_taught(fields, taught_in(whole_log(workspace)))
