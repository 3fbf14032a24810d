"""The parameters of a request, be they in its URL or its body."""

import json
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal
from urllib.parse import quote, unquote_plus

from untemplate.engine.crawl.api.rows import Path, leaves, plain
from untemplate.engine.crawl.http.exchange import Request

_PAGE_IN_PATH = re.compile(r"(?<=[/_-])(page[/_-]?)(\d{1,9})(?=[/.]|$)")
_GRAPHQL_ARGUMENT = re.compile(r"(\w+)\s*:\s*\$(\w+)")


@dataclass(frozen=True)
class Parameter:
    place: Literal["path", "query", "form", "json", "variables"]  # the last is GraphQL's, within a URL
    path: Path
    name: str  # in its plain spelling
    value: Any = None


def parameters_of(request: Request) -> list[Parameter]:
    address, _, query = request.url.partition("?")
    found = [Parameter("query", (name,), plain(name), value) for name, value in _pairs(query)]
    if in_path := _PAGE_IN_PATH.search(address):
        found.append(Parameter("path", (), "page", in_path[2]))
    in_query = dict(_pairs(query))
    found += _in_json("variables", _object(in_query.get("variables", "")))
    found += _graphql_variables("variables", (), in_query, _object(in_query.get("variables", "")) or {})
    if (body := _json_body(request)) is not None:
        found += _in_json("json", body)
        if isinstance(body, dict):
            found += _graphql_variables("json", ("variables",), body, body.get("variables") or {})
    elif request.body:
        found += [Parameter("form", (name,), plain(name), value) for name, value in _pairs(request.body.decode())]
    return found


def new_parameter(request: Request, name: str) -> Parameter:
    """One that the request lacks, in the place where its others are."""
    body = _json_body(request)
    if not isinstance(body, dict):
        return Parameter("form" if request.body and body is None else "query", (name,), plain(name))
    return Parameter("json", ("variables", name) if "variables" in body else (name,), plain(name))


def with_value(request: Request, parameter: Parameter, value: str | int) -> Request:
    """All else stays as it was written."""
    address, mark, query = request.url.partition("?")
    if parameter.place == "path":
        return replace(request, url=_PAGE_IN_PATH.sub(lambda found: f"{found[1]}{value}", address, 1) + mark + query)
    if parameter.place == "query":
        return replace(request, url=f"{address}?{_with_pair(query, str(parameter.path[0]), str(value))}")
    if parameter.place == "form":
        form = _with_pair((request.body or b"").decode(), str(parameter.path[0]), str(value))
        return replace(request, body=form.encode())
    if isinstance(parameter.value, str):
        value = str(value)
    elif isinstance(parameter.value, int) and str(value).isdecimal():
        value = int(value)
    if parameter.place == "json":
        return replace(request, body=_with_member(_json_body(request), parameter.path, value).encode())
    variables = _with_member(_object(dict(_pairs(query)).get("variables", "")) or {}, parameter.path, value)
    return replace(request, url=f"{address}?{_with_pair(query, 'variables', variables)}")


def _pairs(query: str) -> list[tuple[str, str]]:
    parts = (part.partition("=") for part in query.split("&") if part)
    return [(unquote_plus(name), unquote_plus(value)) for name, _, value in parts]


def _with_pair(query: str, name: str, value: str) -> str:
    parts = [part for part in query.split("&") if part]
    encoded = quote(value, safe="", errors="replace")
    for index, part in enumerate(parts):
        if unquote_plus(written := part.partition("=")[0]) == name:
            parts[index] = f"{written}={encoded}"
            return "&".join(parts)
    return "&".join([*parts, f"{quote(name, safe='', errors='replace')}={encoded}"])


def _object(text: str | bytes) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def _json_body(request: Request) -> Any:
    return _object(request.body or b"")


def _in_json(place: Literal["json", "variables"], document: Any) -> list[Parameter]:
    return [Parameter(place, path, plain(path[-1]), value) for path, value in leaves(document) if path]


def _graphql_variables(
    place: Literal["json", "variables"], home: Path, members: dict[str, Any], variables: Any
) -> list[Parameter]:
    """In `jobs(after: $where)`, the argument says what the variable is for, even if it has no value yet."""
    query = members.get("query")
    if not isinstance(query, str) or not isinstance(variables, dict):
        return []
    return [
        Parameter(place, (*home, variable), plain(argument), variables.get(variable))
        for argument, variable in _GRAPHQL_ARGUMENT.findall(query)
    ]


def _with_member(document: Any, path: Path, value: str | int) -> str:
    holder = document
    for step, inner in pairwise(path):
        if isinstance(holder, dict) and isinstance(inner, str) and not isinstance(holder.get(step), dict):
            holder[step] = {}
        holder = holder[step]
    holder[path[-1]] = value
    return json.dumps(document, separators=(",", ":"))
