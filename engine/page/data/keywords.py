"""The keys that say what an object is, and are not simply its members: JSON-LD's keywords, and a label's."""

from collections.abc import Iterable
from typing import Any

from untemplate.engine.page.data.references import containers
from untemplate.engine.page.text import LONGEST_LABEL

# An object with one of these stands for that key's value.
WRAPPING_KEYS = ("@value", "@list", "@set")
LABELLED_KEYS = ("value", "values")
# A text that starts so may be JSON in its turn.
JSON_STARTS = ("{", "[")

_LABEL_KEYS = ("label", "name", "key", "title")


def types_of(members: dict[str, Any]) -> list[str]:
    kind = members.get("@type")
    if isinstance(kind, str):
        return [kind.rpartition("/")[2]]
    if isinstance(kind, list):
        return [name.rpartition("/")[2] for name in dict.fromkeys(name for name in kind if isinstance(name, str))]
    return []


def reference_in(members: dict[str, Any]) -> str | None:
    """The @id of the object that this one merely refers to."""
    name = members.get("@id") if len(members) <= 2 else None
    return name if isinstance(name, str) else None


def definitions(documents: Iterable[object]) -> dict[str, dict[str, Any]]:
    """The fullest object of each @id."""
    defined: dict[str, dict[str, Any]] = {}
    for document in documents:
        for value in containers(document):
            name = value["@id"] if type(value) is dict and "@id" in value else None
            if isinstance(name, str) and len(value) > len(defined.get(name, ())):
                defined[name] = value
    return defined


def label_in(pair: dict[str, Any]) -> str:
    """In {"name": "Weight", "value": "2 kg"}, the value goes by the name too, as it would by its key."""
    label = next((pair[key] for key in _LABEL_KEYS if isinstance(pair.get(key), str)), "")
    return label.strip(" :：") if len(label) <= LONGEST_LABEL and any(map(str.isalpha, label)) else ""
