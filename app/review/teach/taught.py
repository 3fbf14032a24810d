"""The fields as the next run will have them, and changes to those that were taught."""

from contextlib import suppress

from untemplate.engine.values.folding import key
from untemplate.review.published import Json
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import CHILD_TABLE_COLUMNS, Field, Fields, core_fields, leaf_fields
from untemplate.schemas.project import load_project
from untemplate.schemas.review import FieldEdit
from untemplate.schemas.runs import State
from untemplate.tasks.teaching import taught_table
from untemplate.warehouse import Workspace
from untemplate.warehouse.state import load_state, read_wrapper
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.verdicts.fields import TaughtField, taught_in, with_taught
from untemplate.warehouse.verdicts.log import whole_log
from untemplate.warehouse.workspace import digest

LONGEST_NAME = 60


class NextFields:
    def __init__(self, workspace: Workspace) -> None:
        state, whole = load_state(workspace), whole_log(workspace)
        declared = _declared_in_project(state)
        taught = taught_in(whole)
        if state.discovered:
            given: Fields = state.discovered.fields
            self.is_discovered = not declared and state.discovered.declared in ("", digest([]))
            self.fields = taught_table(workspace, workspace, state.discovered, not self.is_discovered).fields
        else:
            named = {point.field for entry in whole for point in entry.points if point.declares}
            named |= {edit.name for entry in whole if (edit := entry.field_edit) and edit.name}
            given = _without(_of_last_run(workspace, state), named - leaf_fields(declared).keys())
            self.is_discovered, self.fields = False, with_taught(given, taught)
        self._discovered = given if self.is_discovered else {}
        self.leaves = leaf_fields(self.fields)
        self.taught = {own.name: own for own in taught if own.name in self.leaves.keys() - leaf_fields(given).keys()}
        self.next_rank = 1 + max((own.declared.rank for own in taught), default=-1)

    def described(self) -> list[Json]:
        core = core_fields(self.fields)
        core += [f"{name}.{inner}" for name, field in self.fields.items() for inner in core_fields(field.fields)]
        return [
            {
                "name": name,
                "type": field.type,
                "many": field.many,
                "core": name in core,
                "inner": name not in self.fields,
                "key": self.taught[name].key if name in self.taught else None,
                "discovered": self.is_discovered and name not in self.taught,
                "replaces": next((alias for alias in field.aliases if alias in self._discovered), None),
            }
            for name, field in self.leaves.items()
        ]

    def check_new_name(self, name: str, renamed: TaughtField | None = None) -> None:
        parts = name.split(".")
        if len(parts) > 2 or not all(key(part) and part == part.strip() and part.isprintable() for part in parts):
            raise InputError(
                f'"{name}" is not a usable name. Write one such as price, or cast.name for a child’s field.'
            )
        if len(name) > LONGEST_NAME:
            raise InputError(f"A field’s name has at most {LONGEST_NAME} characters.")
        reserved = CHILD_TABLE_COLUMNS if parts[1:] else ("entity_id",)
        if any(part.casefold() in reserved for part in parts):
            raise InputError(f'The table uses "{name}" for a column of its own. Choose another name.')
        if not self.fields:
            return
        renamer = Renamer(self.fields)
        if (known := renamer.name(name)) and not (renamed and known == renamed.name):
            raise InputError(f'There is a field "{known}" already. Choose it, or another name.')
        if parts[1:] and (outer := renamer.name(parts[0])) and (outer != parts[0] or not self.fields[outer].fields):
            raise InputError(f'"{parts[0]}" is taken by the field "{outer}". Choose another name before the dot.')

    def check_edit(self, edit: FieldEdit) -> None:
        own = next((own for own in self.taught.values() if own.key == edit.field), None)
        if own is None:
            raise InputError(f'"{edit.field}" is not a taught field. Change a declared one in the project file.')
        if edit == FieldEdit(field=edit.field) or edit.name == own.name:
            raise InputError("That changes nothing.")
        if edit.type == "records":
            raise InputError("To make a list of children, name a field such as cast.name.")
        if edit.name is not None:
            self.check_new_name(edit.name, own)
            if edit.name.rpartition(".")[0] != own.parent:
                raise InputError("A new name must keep the part before the dot. To move a field, point at it anew.")
        if edit.core is False and not own.field.core:
            raise InputError("A record needs a core field. Make another field core instead.")


def _declared_in_project(state: State) -> Fields:
    with suppress(InputError):  # the workspace may have been moved away from its project
        if state.project:
            return load_project(state.project).fields
    return {}


def _of_last_run(workspace: Workspace, state: State) -> Fields:
    """A state of format 1 has no fields, but its wrappers do."""
    wrappers = (read_wrapper(workspace, site.wrapper).fields for site in state.sites.values())
    return state.fields or next(filter(None, wrappers), {})


def _without(fields: Fields, leaves: set[str]) -> dict[str, Field]:
    kept = {}
    for name, field in fields.items():
        inner = {own: leaf for own, leaf in field.fields.items() if f"{name}.{own}" not in leaves}
        if name not in leaves and (inner or not field.fields):
            kept[name] = field.model_copy(update={"fields": inner})
    return kept
