"""Fields as they are typed after --fields: name,price:money,tags:many."""

import re
from collections.abc import Mapping
from typing import get_args

from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, FieldType
from untemplate.schemas.messages import choose_from

# What a name's sense says of its values, for a field that has neither seeds nor a type.
_BY_SENSE = {
    ("quantity", "money"): {"type": "money"},
    ("quantity", "grade"): {"type": "number"},
    ("time", "date", "year"): {"type": "integer"},
    ("time", "date"): {"type": "date"},
    ("identity", "code"): {"type": "id"},
    ("contact", "channel", "telephone"): {"type": "phone"},
    ("contact", "channel", "website"): {"type": "url"},
    ("account", "picture"): {"type": "url"},
}


def named_fields(names: str | None, known: Mapping[str, Field]) -> dict[str, Field]:
    """Those of the seeds keep their types. Without names, they are the fields."""
    if names is None:
        return dict(known)
    taxonomy = Taxonomy()
    fields: dict[str, Field] = {}
    types = [kind for kind in get_args(FieldType) if kind != "records"]
    for entry in filter(str.strip, re.split("[,，、;]", names)):
        name, *options = map(str.strip, re.split("[:：]", entry))
        if stray := next((option for option in options if option not in (*types, "many")), None if name else ""):
            raise InputError(f'--fields: "{stray}" is no type.{choose_from(stray, [*types, "many"])}')
        if not name or name.casefold() in map(str.casefold, (*fields, "entity_id")):
            raise InputError(
                f'--fields: the name "{name}" is empty or taken. Write them as name,price:money,tags:many.'
            )
        if name in known:
            keys = known[name].model_dump()
        elif set(options) - {"many"}:
            keys = {}  # reviews:integer is one number, although its name is plural
        else:
            keys = _guessed(name, taxonomy)
        keys |= dict(("many", True) if option == "many" else ("type", option) for option in options)
        fields[name] = Field.model_validate(keys | {"core": False})
    if not fields:
        raise InputError("--fields is empty. Write the columns that you want, as in --fields name,price.")
    return fields


def _guessed(name: str, taxonomy: Taxonomy) -> dict[str, object]:
    senses, terms = taxonomy.senses(name), list(taxonomy.terms(name))
    typed = (keys for start, keys in _BY_SENSE.items() for sense in senses if sense[: len(start)] == start)
    if keys := next(typed, None) if len(terms) <= 2 else None:
        return dict(keys)
    is_plural = bool(terms) and name.lower().endswith(f"{terms[-1]}s") and not name.lower().endswith("ss")
    return {"many": is_plural and senses[-1][0] != "quantity"}
