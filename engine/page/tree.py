"""Finding one's way in a tree. Nodes are compared by mem_id, since their == compares markup."""

from collections.abc import Iterator
from typing import Any, TypeVar

from selectolax.lexbor import LexborNode

from untemplate.engine.page.data.nodes import DataNode

Node = LexborNode | DataNode
"""A place on a page: in its markup, or in the data that it embeds."""

SameNode = TypeVar("SameNode", bound=Node)


def lineage(node: SameNode) -> Iterator[SameNode]:
    """The node and the elements around it, innermost first."""
    current: Any = node
    while current is not None and not current.is_document_node:
        yield current
        current = current.parent


def element_of(node: SameNode) -> SameNode:
    parent: Any = node.parent
    return parent if node.is_text_node and parent is not None else node


def contains(outer: Node, inner: Node) -> bool:
    wanted = outer.mem_id
    return any(node.mem_id == wanted for node in lineage(inner))


def overlap(one: Node, other: Node) -> bool:
    return contains(one, other) or contains(other, one)
