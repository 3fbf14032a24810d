"""The comments that say, in the target itself, which columns untemplate fills and for which project.

A comment goes wherever its table goes, and is gone when the table is dropped. Users may write around a mark.
"""

import re
from typing import NamedTuple

_COLUMN_MARK = re.compile(r"Filled by untemplate \[(?P<table>\w+) (?P<type>[^/]+?)\]\.")
_OWNER_MARK = re.compile(r"Owner \[([\w-]+) (\w+) (\w+) (\w+) ([\w ]+)\]\.")


class TargetColumn(NamedTuple):
    """As it is in the target."""

    comment: str
    is_computed: bool

    @property
    def table_id(self) -> str | None:
        """None if someone else added the column."""
        mark = _COLUMN_MARK.search(self.comment)
        return mark["table"] if mark else None

    @property
    def type(self) -> str | None:
        mark = _COLUMN_MARK.search(self.comment)
        return mark["type"] if mark else None


class Owner(NamedTuple):
    """A project. Any one thing about it may change, so it is known by digests of several."""

    name: str  # what `owner` in [[targets]] claims
    workspace: str
    file: str
    definition: str  # all of its sites and fields
    sites: tuple[str, ...]  # some of them, one by one


def with_column_mark(comment: str, table_id: str, column_type: str) -> str:
    return _with_mark(comment, _COLUMN_MARK, f"Filled by untemplate [{table_id} {column_type}].")


def with_owner_mark(comment: str, owner: Owner) -> str:
    words = (owner.name, owner.workspace, owner.file, owner.definition, *owner.sites)
    return _with_mark(comment, _OWNER_MARK, f"Owner [{' '.join(words)}].")


def owner_in(comment: str) -> Owner | None:
    if not (mark := _OWNER_MARK.search(comment)):
        return None
    name, workspace, file, definition, sites = mark.groups()
    return Owner(name, workspace, file, definition, tuple(sites.split()))


def _with_mark(comment: str, old: re.Pattern[str], new: str) -> str:
    return old.sub(new, comment) if old.search(comment) else f"{comment.strip()} {new}".strip()
