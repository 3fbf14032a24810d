"""Features of names: whether the markup and the words around a value name the field, and the record's other fields."""

from collections.abc import Iterable

from untemplate.engine.learn.features.feature import EITHER, FALLS, RISES, UNKNOWN, Feature
from untemplate.engine.learn.features.name_reader import PURELY, SAID, SPELT, Source
from untemplate.engine.learn.features.values import RowValues
from untemplate.engine.learn.seeds.meaning import NARROWER
from untemplate.engine.template.slots import is_written_as_label

# A block that names this share of the fields is the record's own.
MOST_FIELDS = 2 / 3


def _from(source: Source, row: int = SAID, direction: int = RISES) -> Feature[RowValues]:
    name = f"name: {source.name.lower()}{' purely' if row == PURELY else ''}"
    return Feature(name, lambda values: values.names.table[source, row, values.field.at], direction)


def _best(values: RowValues) -> float:
    return values.names.best[values.field.at]


def _family(values: RowValues) -> float:
    return values.field.names.family(values.element, values.outline, values.field.at)


def _best_other(values: RowValues, by_field: Iterable[float]) -> float:
    others = list(by_field)
    del others[values.field.at]
    return float(max(others, default=0.0))


def _own_heading(values: RowValues) -> float:
    said = float(values.names.table[Source.HEADING, SAID, values.field.at])
    return said if said and values.element.is_under_its_heading else 0.0


def _is_a_name(values: RowValues) -> float:
    """A form's label or a menu's entry is a field's name, and no value."""
    own = values.names.table[Source.VALUE]
    return float(max((own[SAID] * own[PURELY]).tolist()))


def _is_called_so(values: RowValues) -> float:
    """Whether a label, a column's header or a meta tag has the field's very name and little else."""
    table, at = values.names.table, values.field.at
    is_written = is_written_as_label(values.before) or values.text != values.whole
    sources = [Source.COLUMN, Source.LABEL] if is_written else [Source.COLUMN]
    if values.element.tag == "meta" and not values.field.profile.is_core:
        sources.append(Source.DECLARED)
    return any(table[source, SAID, at] > NARROWER and table[source, PURELY, at] >= 1 / 2 for source in sources)


NAMES: list[Feature[RowValues]] = [
    Feature("name: best", _best, RISES, compared=True),
    *map(_from, (Source.DECLARED, Source.OWN, Source.LABEL, Source.COLUMN, Source.HINT, Source.FORMAT)),
    *(_from(source, SAID, EITHER) for source in (Source.NEAR, Source.FAR, Source.HEADING, Source.AFTER, Source.VALUE)),
    *(_from(source, PURELY) for source in (Source.DECLARED, Source.OWN, Source.LABEL)),
    _from(Source.NEAR, PURELY, EITHER),
    Feature("name: spelt alike", lambda v: v.names.table[: Source.VALUE, SPELT, v.field.at].max(), RISES),
    Feature("name: called so", _is_called_so, RISES, least_weight=0.7),
    Feature("name: own heading", _own_heading, RISES),
    Feature("name: family", _family, RISES, compared=True),
    Feature("name: in its family", lambda values: _family(values) * _best(values), RISES, compared=True),
    Feature("name: another field's", lambda values: _best_other(values, values.names.best)),
    Feature("name: better for another field", lambda v: max(0, _best_other(v, v.names.best) - _best(v)), FALLS),
    Feature("name: another field's around", lambda v: _best_other(v, v.names.table[Source.NEAR, SAID].tolist())),
    Feature("name: of something else", lambda values: values.names.is_otherwise, FALLS),
    Feature("name: is a field's name", _is_a_name, FALLS),
]


def _named_within(height: int) -> Feature[RowValues]:
    return Feature(
        f"nearness: fields named {height} up",
        lambda values: values.field.names.company(values.element, values.outline, height),
        compared=height != 2,
    )


def _others_within(name: str, height: int) -> Feature[RowValues]:
    def share(values: RowValues) -> float:
        blocks = [above for above in values.lineage[: height + 1] if above.is_block]
        return values.field.others_within(values.page, blocks[-1]) if blocks else 0.0

    return Feature(f"nearness: other fields {name}", share)


def _size_of_record(values: RowValues) -> float:
    if not values.is_shown:
        return UNKNOWN
    names, outline = values.field.names, values.outline
    block = next((above for above in values.element.lineage() if names.company(above, outline, 0) > MOST_FIELDS), None)
    return block.length / max(1, outline.length) if block else 1.0


NEARNESS: list[Feature[RowValues]] = [
    *map(_named_within, (1, 2, 4)),
    _others_within("within", 0),
    _others_within("beside", 1),
    _others_within("near", 3),
    _others_within("around", 6),
    Feature("nearness: size of the record's block", _size_of_record),
]
