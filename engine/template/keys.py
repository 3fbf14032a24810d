"""A page's data in the terms of markup, so that one idea of a slot and of a repeat serves both."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from untemplate.engine.page.data.nodes import CELL, DataNode, step_class, step_name

# The tags of an item in a list of lists, and of a record that is listed under its id.
CELL_TAG, ANY_KEY = f"j-{step_class(CELL)}", "j-*"

_has_digit = re.compile(r"\d").search


def as_markup(node: DataNode, is_entry: bool) -> tuple[str, Mapping[str, str]]:
    """A tag and attributes: `k` is what the value is called, and `t` what else it goes by."""
    if is_entry and node.parent is not None:
        return ANY_KEY, _entry_attributes(node.key, node.types, node.parent.key)
    return _markup(node.key, node.types, bool(node.types) and node.is_leaf)


@lru_cache(maxsize=1 << 16)
def _markup(key: str, types: tuple[str, ...], is_labelled: bool) -> tuple[str, Mapping[str, str]]:
    attributes = {"k": step_name(key), "class": " ".join(map(step_class, (key, *types)))}
    if is_labelled:
        attributes |= {"k": step_name(types[0]), "t": step_name(key)}
    elif types:
        attributes["t"] = " ".join(map(step_name, types))
    return f"j-{step_class(key)}", attributes


def _entry_attributes(key: str, types: tuple[str, ...], outer_key: str) -> Mapping[str, str]:
    """An entry is called as the object that lists it, since its own key differs from the next one's."""
    return {**_markup(key, types, False)[1], "k": step_name(outer_key)}


def entries(node: DataNode) -> Sequence[DataNode]:
    """The members of an object that lists records by their ids. Any other object has none."""
    members, listed = node.children, node.value
    if not isinstance(listed, dict):
        return ()
    for member in members:
        record = member.value
        if not isinstance(record, dict) or id(listed.get(member.key)) != id(record):
            return ()  # it is no object, or is an item of a list
        if member.key not in record.values() and not (len(members) > 1 and _has_digit(member.key)):
            return ()
    return members
