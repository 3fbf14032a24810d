"""Traps that chance sets too seldom for the trees to learn them. Each fixes a few of a generated site's habits."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fitting.subjects import Subject


class Trap(NamedTuple):
    settings: tuple[str, ...] = ()
    form: str = ""
    habits: dict[str, Any] = {}
    suits: Callable[[Subject], bool] = bool


def _has_price(subject: Subject) -> bool:
    return any(a.type == "money" for a in subject.attributes)


def _has_list(subject: Subject) -> bool:
    return any(a.many and not a.is_long for a in subject.attributes)


_SEEDED, _PLAIN_ROWS = ("copied", "copied", "elsewhere"), {"adverts": False, "second line": False}
TRAPS = [
    # The other shop's prices are nearer to the former price than to the one that is charged.
    Trap(
        ("elsewhere",),
        "detail",
        {"sale": True, "sales": 1, "discount": 1.15, "own prices": (1.03, 1.16), "price among facts": False},
        _has_price,
    ),
    Trap(_SEEDED, "detail", {"first only": True, "first values only": True}, _has_list),
    Trap(("elsewhere",), "detail", {"bilingual": True, "heading": "{}"}),
    # Error pages have the box of related records too, and those records are seeds.
    Trap(("copied",), "detail", {"related": True, "more seeds": True, "other pages": True}),
    Trap(_SEEDED, "list", {"list style": "bare table", "no header": False} | _PLAIN_ROWS),
    Trap(_SEEDED, "list", {"named linkrow": True, "unlinked": True}),
    Trap(_SEEDED, "list", {"list style": "cards", "opening": True}),
    Trap(_SEEDED, "list", {"list style": "items", "menu in main": True} | _PLAIN_ROWS),
]
