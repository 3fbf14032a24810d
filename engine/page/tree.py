"""Finding one's way in a tree. Nodes are compared by mem_id, since their == compares markup."""

from collections.abc import Iterable, Iterator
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


def common_ancestor(nodes: Iterable[LexborNode]) -> LexborNode:
    first, *others = nodes
    around = [{node.mem_id for node in lineage(other)} for other in others]
    return next(node for node in lineage(first) if all(node.mem_id in ids for ids in around))


def child_towards(outer: LexborNode, inner: LexborNode) -> LexborNode:
    """The child of outer that holds inner; outer itself if they are one node."""
    found = inner
    for node in lineage(inner):
        if node.mem_id == outer.mem_id:
            break
        found = node
    return found


def siblings(node: LexborNode) -> list[LexborNode]:
    """The elements of the node's parent, the node among them."""
    return [node] if node.parent is None else [child for child in node.parent.iter() if child.is_element_node]


def overlap(one: Node, other: Node) -> bool:
    return contains(one, other) or contains(other, one)
