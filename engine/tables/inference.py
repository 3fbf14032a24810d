"""Fields from example rows."""

from collections.abc import Mapping, Sequence

from untemplate.engine.tables.column_types import AGREEMENT, infer_type, unit_in_name
from untemplate.engine.tables.values import as_texts, holds_children, is_list
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import CHILD_TABLE_COLUMNS, Field, naming_fields

__all__ = ["infer_fields", "infer_type"]


def infer_fields(rows: Sequence[Mapping[str, object]]) -> dict[str, Field]:
    """A field for each key that some row fills. It is many-valued if some row gives it a list.

    Lists of dicts give a records field.
    """
    columns: dict[str, list[object]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(str(name), []).append(value)
    filled = {name: texts for name, cells in columns.items() if (texts := list(filter(None, map(as_texts, cells))))}
    filled.pop("entity_id", None)  # an export, used as seeds
    fields = {
        name: _records_field(name, columns[name])
        if any(map(holds_children, columns[name]))
        else _field(name, [text for texts in cells for text in texts], any(map(is_list, columns[name])))
        for name, cells in filled.items()
    }
    filled = {name: cells for name, cells in filled.items() if fields[name].type != "records"}
    # The first field is core by default, which suits neither a table's own row numbers nor a column with gaps.
    fullest = max(map(len, filled.values()), default=0)
    suited = [name for name, cells in filled.items() if len(cells) >= AGREEMENT * fullest and not _numbers_rows(name)]
    # Marking a field narrows what counts as a record, so another of the record's names stays unmarked.
    first = next(iter(filled), "")
    if suited and suited[0] != first and (_numbers_rows(first) or suited[0] not in naming_fields(fields)):
        fields[suited[0]] = fields[suited[0]].model_copy(update={"core": True})
    return fields


def _field(name: str, texts: Sequence[str], many: bool) -> Field:
    type = infer_type(name, texts)
    if type in ("number", "integer") and (unit := unit_in_name(name)):
        return Field(type="number", many=many, unit=unit)
    return Field(type=type, many=many)


def _records_field(name: str, cells: list[object]) -> Field:
    children = [
        child for cell in cells if isinstance(cell, list | tuple) for child in cell if isinstance(child, Mapping)
    ]
    for child in children:
        if inner := next((key for key, value in child.items() if holds_children(value)), None):
            raise InputError(
                f'"{name}.{inner}" holds records, but records nest only one level deep. '
                "Give it as a list of texts, or declare the fields without it."
            )
    fields: dict[str, Field] = {}
    for key, field in infer_fields(children).items():
        if key.casefold() in CHILD_TABLE_COLUMNS:  # a footballer's position is not the child's place in its list
            key, field = f"{name}_{key}", field.model_copy(update={"aliases": (key,)})
        if key.strip() and key.casefold() not in map(str.casefold, fields):
            fields[key] = field
    return Field(type="records", fields=fields) if fields else Field(many=True)


def _numbers_rows(name: str) -> bool:
    return name.strip().lower() in ("id", "#", "no", "no.", "index", "row", "序号")
