"""What forms, WSDL and OpenAPI have in common: an operation with inputs and outputs."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

Node = TypeVar("Node")

# Types refer to each other without end, and what lies deeper says little about the operation.
DEEPEST_PARAMETER = 2
MOST_PARAMETERS = 200


class BadDescription(Exception):
    """A file that describes no service. Its text is the reason."""


class Parameter(NamedTuple):
    name: str
    label: str = ""  # another name for it: its type's, or the label of a form's control
    description: str = ""
    depth: int = 0  # 1 for a part of a parameter, and so on


class Operation(NamedTuple):
    source: str
    name: str
    service: str
    description: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]


def flattened(top: Iterable[Node], read: Callable[[Node], tuple[Parameter, Iterable[Node]]]) -> tuple[Parameter, ...]:
    """Parameters and then their parts. `read` gives a node's parameter and the nodes of its parts."""
    found: list[Parameter] = []
    pending = deque((node, 0) for node in top)
    while pending and len(found) < MOST_PARAMETERS:
        node, depth = pending.popleft()
        parameter, parts = read(node)
        found.append(parameter._replace(depth=depth))
        if depth < DEEPEST_PARAMETER and len(found) + len(pending) < MOST_PARAMETERS:
            pending += ((part, depth + 1) for part in parts)
    return tuple(dict.fromkeys(found))
