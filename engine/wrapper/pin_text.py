"""A rule as a pin, in the TOML of the project file."""

import json
import re
from typing import Any

from untemplate.schemas.wrapper import PARTS, Locator, Rows


def as_pin(place: Locator | Rows, many: bool = False) -> str:
    """The TOML that pins just this. A many-valued field's pin takes every match unless it says otherwise."""
    return toml(_pin_keys(place, many))


def _pin_keys(place: Locator | Rows, many: bool = False) -> str | dict[str, Any]:
    keys = place.model_dump(exclude_defaults=True)
    if isinstance(place, Locator):
        path, read = place.reading
        keys |= {
            "path": path,
            "read": read if read != "text" else None,
            "nth": place.nth if place.nth != 1 - many else None,
            "append": [_pin_keys(part) for part in place.append] or None,
        }
        keys |= {name: _pin_keys(part) for name in PARTS if (part := getattr(place, name))}
    keys = {key: value for key, value in keys.items() if value is not None}
    return place.css if keys.keys() == {"css"} else keys


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml_key(key)} = {toml(inner)}" for key, inner in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml, value))}]"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml(name)
