"""Stand-ins for the built-in functions that serialisers write data with."""

import base64
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from untemplate.engine.page.data.references import as_moment
from untemplate.engine.page.replies import DECODER


def _map(pairs: Any = ()) -> dict[str, object]:
    return {key: value for key, value in pairs if isinstance(key, str)}


def _assign(target: Any, *others: Any) -> object:
    for other in others:
        if isinstance(target, dict) and isinstance(other, dict):
            target.update(other)
    return target


# A wrong argument raises an error, which the caller takes for no value.
BUILT_IN: dict[str, Callable[..., object]] = {
    "JSON.parse": lambda text, *_: DECODER.decode(text),
    "decodeURIComponent": unquote,
    "atob": lambda text: base64.b64decode(text).decode(),
    "Date": lambda moment: as_moment(moment) or moment,
    "Map": _map,
    "Set": lambda items=None: items if isinstance(items, list) else [],
    "Array": lambda *items: list(items) if len(items) > 1 else [],
    "Object.create": lambda *_: {},
    "Object.assign": _assign,
    **dict.fromkeys(["Object", "Object.freeze", "URL", "BigInt"], lambda value: value),
}
