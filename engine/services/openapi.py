"""The operations of an OpenAPI 3 or Swagger 2 file. A $ref is followed only within the file."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

import yaml

from untemplate.engine.services.operations import BadDescription, Operation, Parameter, flattened

METHODS = ("get", "post", "put", "patch", "delete", "query")
# The YAML library crashes on nesting some hundred times as deep.
MAX_DEPTH = 200
# A $ref or a YAML merge may lead to another, or to itself.
MOST_REFERENCES = 20
# A schema may be made of others, or of itself.
MOST_PARTS = 60

_INNER_SCHEMAS = ("items", "additionalProperties", "unevaluatedProperties", "then", "else")
_LISTS_OF_SCHEMAS = ("allOf", "oneOf", "anyOf", "prefixItems", "items")

Object = dict[str, Any]
Member = tuple[str, Any]  # a name, and its schema or its parameter object


def openapi_operations(body: bytes, source: str) -> list[Operation]:
    root = _load(body)
    if not isinstance(root, dict) or not ({"openapi", "swagger"} & root.keys()):
        raise BadDescription('not OpenAPI: it has no "openapi" or "swagger" key')
    document, found = _Document(root), []
    requests, responses = _Messages(document, absent="readOnly"), _Messages(document, absent="writeOnly")
    info = document.resolved(root.get("info"))
    for path, item in document.resolved(root.get("paths")).items():
        item = document.resolved(item)
        for method in (method for method in METHODS if method in item):
            operation = document.resolved(item[method])
            about = [operation.get("summary"), operation.get("description")]
            if not any(about):
                about = [item.get("summary"), item.get("description") or info.get("description")]
            description = " ".join(filter(None, map(_text, [*about, operation.get("operationId")])))
            inputs = flattened(requests.inputs(item, operation), requests.read)
            outputs = flattened(responses.outputs(operation), responses.read)
            name = f"{method.upper()} {path}"
            found.append(Operation(source, name, _text(info.get("title")), description, inputs, outputs))
    if not found:
        raise BadDescription('no operation is defined under "paths"')
    return found


def _load(body: bytes) -> object:
    try:
        if body.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
            return json.loads(body)
        steps = (
            isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            for event in yaml.parse(body, yaml.CBaseLoader)
        )
        if any(depth > MAX_DEPTH for depth in accumulate(steps)):
            raise BadDescription(f"nested more than {MAX_DEPTH} levels deep")
        # This loader keeps everything as text, so a parameter named `no` does not become False.
        return yaml.load(body, yaml.CBaseLoader)
    except (ValueError, yaml.YAMLError) as error:
        raise BadDescription(f"not valid JSON or YAML: {_text(str(error))}") from None


class _Document:
    def __init__(self, root: Object) -> None:
        self._root = root

    def resolved(self, node: Any) -> Object:
        """The object with what it refers to filled in. Anything else is empty, so a slip costs only that part."""
        found: Object = {}
        pending = [node]
        for _ in range(MOST_REFERENCES):
            if pending and isinstance(node := pending.pop(0), dict):
                found = node | found
                merged = node.get("<<")
                pending += (
                    merged if isinstance(merged, list) else filter(None, [merged, self._target(node.get("$ref"))])
                )
        return found

    def _target(self, reference: object) -> object:
        if not isinstance(reference, str) or not reference.startswith("#/"):
            return None
        node: object = self._root
        for step in unquote(reference).split("/")[1:]:
            children = {str(at): each for at, each in enumerate(node)} if isinstance(node, list) else node
            node = children.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(children, dict) else None
        return node


class _Messages:
    """What goes one way. A property that is marked as `absent`, such as readOnly in a request, does not."""

    def __init__(self, document: _Document, absent: str) -> None:
        self._resolved, self._absent = document.resolved, absent

    def inputs(self, item: Object, operation: Object) -> Iterator[Member]:
        given = map(self._resolved, (*_list(item.get("parameters")), *_list(operation.get("parameters"))))
        # An operation's parameter replaces the path's of the same name and place.
        for parameter in {(_text(each.get("name")), _text(each.get("in"))): each for each in given}.values():
            if parameter.get("in") == "body":
                yield from self._payload(parameter)
            elif parameter.get("name") and parameter.get("in") not in ("header", "cookie"):
                yield _text(parameter["name"]), parameter
        yield from self._payload(operation.get("requestBody"))

    def outputs(self, operation: Object) -> Iterator[Member]:
        responses = self._resolved(operation.get("responses"))
        for status in [status for status in responses if status.startswith("2")] or ["default"]:
            yield from self._payload(responses.get(status))

    def _payload(self, message: Any) -> list[Member]:
        """A body has no name of its own, so its properties are the parameters, with the name of its schema."""
        found: dict[str, Any] = {}
        for schema in self._schemas(self._resolved(message))[:MOST_REFERENCES]:
            parameter, members = self.read(("", schema))
            named: Member = parameter.label, {}
            for name, member in [named, *members]:
                if name and not found.get(name):
                    found[name] = member
        return list(found.items())

    def _schemas(self, message: Object) -> list[Any]:
        """Its own schema, and that of each of its media types."""
        media = map(self._resolved, self._resolved(message.get("content")).values())
        return [each[key] for each in (message, *media) for key in ("schema", "itemSchema") if key in each]

    def _parts(self, schema: Any) -> Iterator[Object]:
        """A schema, those that it combines, and those of its items or of its values if it is a list or a map."""
        pending = [schema]
        for _ in range(MOST_PARTS):
            if not pending:
                return
            yield (part := self._resolved(pending.pop(0)))
            pending += self._schemas(part)
            pending += [part[key] for key in _INNER_SCHEMAS if isinstance(part.get(key), dict)]
            pending += [each for key in _LISTS_OF_SCHEMAS for each in _list(part.get(key))]
            pending += self._resolved(part.get("patternProperties")).values()

    def _is_absent(self, schema: Any) -> bool:
        own = self._resolved(schema)
        parts = [own, *map(self._resolved, _list(own.get("allOf")))]
        return any(str(part.get(self._absent)).lower() == "true" for part in parts)  # YAML is loaded as text

    def read(self, member: Member) -> tuple[Parameter, list[Member]]:
        name, schema = member
        label = ""
        members: list[Member] = []
        for part in self._parts(schema):
            label = label or _text(part.get("$ref")).rpartition("/")[2]
            members += self._resolved(part.get("properties")).items()
        absent = {inner for inner, member_schema in members if self._is_absent(member_schema)}
        parameter = Parameter(name, label, _text(self._resolved(schema).get("description")))
        return parameter, [member for member in members if member[0] not in absent]


def _text(value: object) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
