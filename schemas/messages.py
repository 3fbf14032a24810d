"""What is wrong in a project file, in the words of the person who typed it."""

import json
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from untemplate.schemas.targets import without_passwords

_EXPECTED = {
    "string_type": "text in quotes",
    "path_type": "a path in quotes",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "tuple_type": 'a list, such as ["a", "b"]',
    "dict_type": "a table, such as { key = value }",
    "model_type": "a table, such as { key = value }",
}
_SECRET_KEY = re.compile(r"api[_-]?key|authorization|cookies?", re.IGNORECASE)


def without_secrets(text: str) -> str:
    """For a message that quotes the project file. The text may be malformed, so all after a secret's key is cut."""
    if key := _SECRET_KEY.search(text):
        return f"{without_passwords(text[: key.end()])} ..."
    return without_passwords(text)


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_case = {each.casefold(): each for each in sorted(known)}
    close = get_close_matches(name.casefold(), by_case, n=1)
    return by_case[close[0]] if close else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no known name is near."""
    return f' Did you mean "{close}"?' if (close := nearest(name, known)) else ""


def choose_from(name: str, known: Sequence[str]) -> str:
    """A sentence to append to a message: the nearest known name, or else all of them."""
    return did_you_mean(name, known) or (f" Choose from: {', '.join(known)}." if known else "")


def describe_problems(error: ValidationError, model: type[BaseModel]) -> list[str]:
    problems = error.errors()
    # A misspelt key is one mistake, though it is both unknown and missing.
    misspelt = {
        (*place, nearest(str(key), _keys_at(model, place)))
        for *place, key in (problem["loc"] for problem in problems if problem["type"] == "extra_forbidden")
    }
    shown = [problem for problem in problems if problem["type"] != "missing" or problem["loc"] not in misspelt]
    return [_describe(problem, model) for problem in shown]


def _describe(problem: ErrorDetails, model: type[BaseModel]) -> str:
    path, kind, given = problem["loc"], problem["type"], problem["input"]
    if kind == "value_error":
        reason = str(problem["ctx"]["error"]).rstrip(".")
        return f"{_place(path)} {reason}.".lstrip()
    *parent, key = path
    inside = f" in {_place(parent)}" if parent else ""
    if kind == "extra_forbidden":
        if parent and key in model.model_fields:
            return f'unknown key "{key}"{inside}. Move it to the top of the file, above the first [table].'
        return f'unknown key "{key}"{inside}.{choose_from(str(key), _keys_at(model, parent))}'
    if kind == "missing":
        mend = "Add a [[sites]] table with a name and a source" if key == "sites" else f'Add {key} = "..."'
        return f'the key "{key}" is missing{inside}. {mend}.'
    if not parent and key in ("sites", "checks", "targets"):
        return f"start each of the {key} with a line [[{key}]], in double brackets."
    shown = without_secrets(json.dumps(given, ensure_ascii=False, default=str))[:80]
    if path[0] != "fields" and _SECRET_KEY.search(_place(path)):
        shown = "of the wrong kind"
    if parent == ["fields"] and kind == "model_type":
        return f'[fields] {key} is {shown}. Write it as {key} = {{ type = "text" }}.'
    expected = _EXPECTED.get(kind)
    return f"{_place(path)} is {shown}. " + (f"Make it {expected}." if expected else f"{problem['msg']}.")


def _place(path: Sequence[str | int]) -> str:
    match path:
        case ["fields", *rest] if rest:
            return "[fields] " + ".".join(map(str, rest))
        case ["sites" | "checks" | "targets" as section, int(index), *rest]:
            return f"[[{section}]] number {index + 1}" + "".join(f", {key}" for key in rest[:2] if isinstance(key, str))
        case _:
            return ".".join(key for key in path if isinstance(key, str))


def _keys_at(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    """The keys allowed at a place."""
    steps = iter(path)
    for key in steps:
        annotation: Any = model.model_fields[str(key)].annotation
        if inner := get_args(annotation):  # a list or a table of models: the next step picks one
            next(steps, None)
        model = next(each for each in inner or [annotation] if isinstance(each, type) and issubclass(each, BaseModel))
    return list(model.model_fields)
