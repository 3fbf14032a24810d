"""How the tables and columns in a target must change, decided before anything does."""

from collections.abc import Sequence

from untemplate.tasks.deliver.database import Database, Plan, TableChange
from untemplate.tasks.deliver.errors import DeliveryError
from untemplate.tasks.deliver.marks import Owner, TargetColumn
from untemplate.tasks.deliver.tables import ENTITY_ID, PublishedTable, table_id


def find_columns(database: Database, table: PublishedTable) -> dict[str, TargetColumn]:
    """The table's columns in the target, if it is there. Raises DeliveryError if untemplate did not create it."""
    for name in (table.name, *table.columns):
        database.check_name(name)
    found = database.columns(table.name)
    if found and not _was_made_as(found, table.id):
        raise DeliveryError(
            f'"{table.name}" exists there, and untemplate did not create it. Rename it, or the project\'s entity. '
            + _how_to_mark(database, table, ENTITY_ID)
        )
    if not database.ignores_case:
        return found
    spellings = {name.lower(): name for name in table.columns}
    return {spellings.get(name.lower(), name): column for name, column in found.items()}


def make_plan(database: Database, tables: Sequence[PublishedTable], owner: Owner) -> Plan:
    changes = [_change(database, table) for table in tables]
    dropped, emptied = [], []
    for name, columns in _former_child_tables(database, tables).items():
        retired = f'The table "{name}" is no longer a field.'
        if added := [column for column in columns if not columns[column].table_id]:
            database.notes.append(f'{retired} It stays there as it was, for your column "{added[0]}".')
        elif keys := database.foreign_keys_to(name):  # emptying it could cascade
            database.notes.append(f'{retired} It stays there as it was, for the foreign key of "{keys[0].table}".')
        elif dependents := database.dependents(name, None):
            database.notes.append(f"{retired} It stays there, empty, for the {dependents[0]}.")
            emptied.append(name)
        else:
            dropped.append(name)
    return Plan(changes, dropped, emptied, owner)


def _change(database: Database, table: PublishedTable) -> TableChange:
    if not (found := find_columns(database, table)):
        return TableChange(table, found)
    retyped, dropped, emptied = [], [], []
    for name, column in found.items():
        if name in table.columns:
            if not column.table_id:
                raise DeliveryError(
                    f'someone added the column "{name}" to "{table.name}" there, and a field now has that name. '
                    f"Rename the field, or rename or drop the column. {_how_to_mark(database, table, name)}"
                )
            if column.type != database.column_type(table, name):
                retyped.append(name)
        elif column.table_id:
            if dependents := database.dependents(table.name, name):
                database.notes.append(
                    f'The column "{name}" of "{table.name}" is no longer a field. '
                    f"It stays there, empty, for the {dependents[0]}."
                )
                emptied.append(name)
            else:
                dropped.append(name)
    added = [name for name in table.columns if name not in found]
    return TableChange(table, found, added, retyped, dropped, emptied)


def _former_child_tables(database: Database, tables: Sequence[PublishedTable]) -> dict[str, dict[str, TargetColumn]]:
    """Those of fields that the project no longer has, with their columns."""
    entity, current = tables[0].name, {table.id for table in tables}
    former = {}
    for name in database.table_names():
        if name.casefold().startswith(f"{entity}_".casefold()):
            child = table_id(entity, name[len(entity) + 1 :])
            if child not in current and _was_made_as(columns := database.columns(name), child):
                former[name] = columns
    return former


def _how_to_mark(database: Database, table: PublishedTable, column: str) -> str:
    """COMMENT ON, and MODIFY in MySQL, replace a column's comment, and with it the mark."""
    return f'If it only lost its mark, put "{database.mark(table, column)}" back into the comment of "{column}"'


def _was_made_as(columns: dict[str, TargetColumn], expected_id: str) -> bool:
    return ENTITY_ID in columns and columns[ENTITY_ID].table_id == expected_id
