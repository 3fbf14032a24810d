"""Traps that chance sets too seldom for the trees to learn them. Each fixes a few of a generated site's habits."""

from collections.abc import Callable
from typing import Any, NamedTuple

from training.generated.subjects import Subject


class Trap(NamedTuple):
    settings: tuple[str, ...] = ()
    form: str = ""
    habits: dict[str, Any] = {}
    suits: Callable[[Subject], bool] = bool
    pages: tuple[int, ...] = (3, 6, 10)  # of a site of detail pages
    asked: tuple[str, ...] = ()  # fields that the project is sure to have


def _has_price(subject: Subject) -> bool:
    return any(a.type == "money" for a in subject.attributes)


def _has_sku(subject: Subject) -> bool:
    return any(a.name == "sku" for a in subject.attributes)


def _has_list(subject: Subject) -> bool:
    return any(a.many and not a.is_long for a in subject.attributes)


_SEEDED, _PLAIN_ROWS = ("copied", "copied", "elsewhere"), {"adverts": False, "second line": False}
_UNSEEN = ("unseen", "unseen", "unseen", "named")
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
    # The seeds have a field that the site lacks, and its menu has some of that field's values.
    Trap(("copied", "elsewhere"), "detail", {"shows": 0.5, "knows more": True}),
    Trap(_SEEDED, "list", {"list style": "cards", "labelled rows": True} | _PLAIN_ROWS),
    Trap(_SEEDED, "list", {"list style": "two rows", "even rows": True}),
    Trap(("discovery",), "list", {"list style": "table", "shared cell": True, "rank": True}),
    Trap(("discovery",), "detail", {"split": 1}),
    Trap(("copied", "elsewhere"), "detail", {"shows": 0.5, "knows more": True, "comments": True}),
    Trap(
        ("copied",), "detail", {"shows": 0.4, "knows more": True, "comments": True, "stock phrases": True, "seeds": 5}
    ),
    Trap(("elsewhere",), "detail", {"bilingual": True, "heading": "{}", "same names": True}),
    Trap(("copied",), "detail", {"two templates": True, "seeds": 8}, pages=(8, 12)),
    Trap(_SEEDED, "list", {"list style": "cards", "adverts": True}),
    Trap(("discovery",), "detail", {"style": "breaks", "split": 0, "json": False}, _has_list),
    # Some records have nothing but their names.
    Trap(_SEEDED, "list", {"list style": "cards", "gaps": 1, "lists": 0.3}),
    Trap(_SEEDED, "list", {"list style": "cards", "opening": True, "opening apart": True}),
    *(
        Trap(_UNSEEN, "detail", habits, _has_price, (1, 1, 2, 3), ("price",))
        for habits in ({"sale": True}, {"foreign labels": True})
    ),
    # Shops whose codes are unlike any other shop's.
    *(
        Trap(_UNSEEN, "detail", {"own codes": True} | habits, _has_sku, (1, 1, 2, 3), ("price", "sku"))
        for habits in ({}, {"json": False}, {"json": False}, {"related": True}, {"shows": 0.5})
    ),
]
