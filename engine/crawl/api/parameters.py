"""The parameters of a request, be they in its URL or its body."""

import json
import re
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from operator import getitem
from typing import Any, Literal
from urllib.parse import quote, unquote_plus

from untemplate.engine.crawl.api.rows import Path, leaves, plain
from untemplate.engine.crawl.http.exchange import PageRequest

_PAGE_IN_PATH = re.compile(r"(?<=[/_-])(page[/_-]?)(\d{1,9})(?=[/.]|$)")
_GRAPHQL_ARGUMENT = re.compile(r"(\w+)\s*:\s*\$(\w+)")
_GRAPHQL_LITERAL = re.compile(r'(?<![$\w])(first|after|offset|skip|page)\s*:\s*(\d+|null|"(?:[^"\\]|\\.)*")')

# Beside the plain places: GraphQL's variables within a URL, an argument written into a GraphQL query, and a form
# within a text of a JSON body.
Place = Literal["path", "query", "form", "json", "variables", "argument", "inner form"]


@dataclass(frozen=True)
class ApiParameter:
    place: Place
    path: Path
    name: str  # in its plain spelling
    value: Any = None


def parameters_of(request: PageRequest) -> list[ApiParameter]:
    address, _, query = request.url.partition("?")
    found = [ApiParameter("query", (name,), plain(name), value) for name, value in _pairs(query)]
    if in_path := _PAGE_IN_PATH.search(address):
        found.append(ApiParameter("path", (), "page", in_path[2]))
    in_query = dict(_pairs(query))
    found += _in_json("variables", _object(in_query.get("variables", "")))
    found += _graphql_variables("variables", (), in_query, _object(in_query.get("variables", "")) or {})
    if (body := _json_body(request)) is not None:
        found += _in_json("json", body)
        if isinstance(body, dict):
            found += _graphql_variables("json", ("variables",), body, body.get("variables") or {})
            found += _graphql_arguments(body.get("query"), found)
        for path, text in leaves(body):
            if path[-1] == "params" and isinstance(text, str):
                found += [ApiParameter("inner form", (*path, name), plain(name), value) for name, value in _pairs(text)]
    elif request.body:
        found += [ApiParameter("form", (name,), plain(name), value) for name, value in _pairs(request.body.decode())]
    return found


def new_parameter(request: PageRequest, name: str) -> ApiParameter:
    """One that the request lacks, in the place where its others are."""
    body = _json_body(request)
    if not isinstance(body, dict):
        return ApiParameter("form" if request.body and body is None else "query", (name,), plain(name))
    return ApiParameter("json", ("variables", name) if "variables" in body else (name,), plain(name))


def with_value(request: PageRequest, parameter: ApiParameter, value: str | int) -> PageRequest:
    """All else stays as it was written."""
    address, mark, query = request.url.partition("?")
    if parameter.place == "path":
        return replace(request, url=_PAGE_IN_PATH.sub(lambda found: f"{found[1]}{value}", address, 1) + mark + query)
    if parameter.place == "query":
        return replace(request, url=f"{address}?{_with_pair(query, str(parameter.path[0]), str(value))}")
    if parameter.place == "form":
        form = _with_pair((request.body or b"").decode(), str(parameter.path[0]), str(value))
        return replace(request, body=form.encode())
    body = _json_body(request)
    if parameter.place == "inner form":
        *home, name = parameter.path
        inner = _with_pair(reduce(getitem, home, body), str(name), str(value))
        return replace(request, body=_with_member(body, tuple(home), inner).encode())
    if parameter.place == "argument":
        rewritten = _with_argument(body["query"], parameter.name, value)
        return replace(request, body=_with_member(body, ("query",), rewritten).encode())
    if isinstance(parameter.value, str):
        value = str(value)
    elif isinstance(parameter.value, int) and str(value).isdecimal():
        value = int(value)
    if parameter.place == "json":
        return replace(request, body=_with_member(body, parameter.path, value).encode())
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


def _json_body(request: PageRequest) -> Any:
    return _object(request.body or b"")


def _in_json(place: Literal["json", "variables"], document: Any) -> list[ApiParameter]:
    return [ApiParameter(place, path, plain(path[-1]), value) for path, value in leaves(document) if path]


def _graphql_variables(
    place: Literal["json", "variables"], home: Path, members: dict[str, Any], variables: Any
) -> list[ApiParameter]:
    """In `jobs(after: $where)`, the argument says what the variable is for, even if it has no value yet."""
    query = members.get("query")
    if not isinstance(query, str) or not isinstance(variables, dict):
        return []
    return [
        ApiParameter(place, (*home, variable), plain(argument), variables.get(variable))
        for argument, variable in _GRAPHQL_ARGUMENT.findall(query)
    ]


def _graphql_arguments(query: Any, known: list[ApiParameter]) -> list[ApiParameter]:
    """Of the outermost list. Where it takes `first`, it takes `after` too."""
    literals: dict[str, str] = {}
    for name, literal in _GRAPHQL_LITERAL.findall(query if isinstance(query, str) else ""):
        literals.setdefault(name, literal)
    if "first" in literals and not any(parameter.name == "after" for parameter in known):
        literals.setdefault("after", "null")
    return [ApiParameter("argument", (name,), name, literal) for name, literal in literals.items()]


def _with_argument(query: str, name: str, value: str | int) -> str:
    argument = f"{name}: {json.dumps(value)}"
    literals = list(_GRAPHQL_LITERAL.finditer(query))
    if own := next((found for found in literals if found[1] == name), None):
        return query[: own.start()] + argument + query[own.end() :]
    end = next(found.end() for found in literals if found[1] == "first")
    return f"{query[:end]}, {argument}{query[end:]}"


def _with_member(document: Any, path: Path, value: str | int) -> str:
    holder = document
    for step, inner in pairwise(path):
        if isinstance(holder, dict) and isinstance(inner, str) and not isinstance(holder.get(step), dict):
            holder[step] = {}
        holder = holder[step]
    holder[path[-1]] = value
    return json.dumps(document, separators=(",", ":"))
