"""Traps that chance sets too seldom for the trees to learn them. Each fixes a few of a generated site's habits."""

from collections.abc import Callable
from typing import Any, NamedTuple

from training.generated.subjects import NUMBER_KINDS, Attribute, Subject

Test = Callable[[Subject], bool]


class Trap(NamedTuple):
    settings: tuple[str, ...]
    form: str
    habits: dict[str, Any]  # a list stands for any one of its items
    suits: Test = bool
    pages: tuple[int, ...] = (2, 3, 3, 5)  # of a site of detail pages
    asked: tuple[str, ...] = ()  # attributes that the project is sure to have


def _has(test: Callable[[Attribute], bool], least: int = 1) -> Test:
    return lambda subject: sum(map(test, subject.attributes[1:])) >= least


def _has_children(subject: Subject) -> bool:
    return subject.children is not None


_PRICED = _has(lambda attribute: attribute.name == "price")
_CODED = _has(lambda attribute: attribute.name == "sku")
_DATED = _has(lambda attribute: attribute.kind in ("date", "datetime"))
_COUNTED = _has(lambda attribute: attribute.kind in NUMBER_KINDS, 3)
_WITH_LIST = _has(lambda attribute: attribute.many and not attribute.is_long)
_WITH_TEXT = _has(lambda attribute: attribute.kind == "long")
_WITH_BODY = _has(lambda attribute: attribute.kind in ("body", "paragraphs"))
_WITH_PEOPLE = _has(lambda attribute: attribute.is_person, 2)
_WITH_PHONE = _has(lambda attribute: attribute.kind == "phone")
_WIDE = _has(bool, 8)

_COPIED, _ELSEWHERE, _DISCOVERY = ("copied",), ("elsewhere",), ("discovery",)
_SEEDED, _UNSEEN = ("copied", "elsewhere"), ("unseen", "named")
_PLAIN_ROWS = {"adverts": False, "second line": False}
_FEW = (1, 1, 2, 3)

_SEEDS_MISLEAD = [
    # The other shop's prices are nearer to the former price than to the one that is charged.
    Trap(
        _ELSEWHERE,
        "detail",
        {"sale": True, "sales": 1, "discount": 1.15, "own prices": (1.03, 1.16)}
        | {"price among facts": False, "own numbers": False, "same country": True},
        _PRICED,
        asked=("price",),
    ),
    Trap(_SEEDED, "detail", {"first values only": True}, _WITH_LIST),
    Trap(_ELSEWHERE, "detail", {"bilingual": True, "heading": "plain"}),
    Trap(_ELSEWHERE, "detail", {"bilingual": True, "heading": "plain", "same names": True}),
    # Error pages have the box of related records too, and those records are seeds.
    Trap(_COPIED, "detail", {"related": True, "more seeds": True, "other pages": 1}),
    # The seeds have a field that the site lacks, and its menu or comments have some of that field's values.
    Trap(_SEEDED, "detail", {"shows": 0.5, "knows more": True}),
    Trap(_SEEDED, "detail", {"shows": 0.5, "knows more": True, "comments": True}),
    Trap(
        _COPIED,
        "detail",
        {"shows": 0.4, "knows more": True, "comments": True, "stock phrases": True, "seeds": 5},
        _WITH_TEXT,
    ),
    Trap(_COPIED, "detail", {"two templates": True, "seeds": 8}, pages=(6, 8)),
    # The seeds say more than the site does, or have another site's numbers.
    Trap(_SEEDED, "detail", {"year only": True, "longer names": True, "shows": 1}, _DATED),
    Trap(_ELSEWHERE, "detail", {"own numbers": True}, _COUNTED),
    Trap(_SEEDED + _UNSEEN, "detail", {"style": ["credits", "run-on"], "early": 0, "shows": 1}, _WITH_PEOPLE),
]
_LISTS = [
    Trap(_SEEDED + _UNSEEN, "list", {"list style": "bare table", "no header": False} | _PLAIN_ROWS),
    Trap(_SEEDED, "list", {"linked names row": True, "unlinked": True}),
    Trap(_SEEDED, "list", {"list style": "cards", "opening": True}),
    Trap(_SEEDED + _UNSEEN, "list", {"list style": "cards", "opening": True, "opening apart": True}),
    Trap(_SEEDED + _UNSEEN, "list", {"list style": "items", "menu in main": True} | _PLAIN_ROWS),
    Trap(_SEEDED, "list", {"list style": "cards", "labelled rows": True} | _PLAIN_ROWS),
    Trap(_SEEDED, "list", {"list style": "two rows", "even rows": True}),
    Trap(_SEEDED, "list", {"list style": "cards", "adverts": True}),
    # Some records have nothing but their names.
    Trap(_SEEDED, "list", {"list style": "cards", "gaps": 1, "lists": 0.3}),
    Trap(_SEEDED, "list", {"list style": ["table", "bare table", "items"], "stripes": True, "shaded seeds": True}),
    Trap(_UNSEEN, "list", {"filter form": True}),
]
_CHILDREN = [
    # The director heads the cast, and is no part of it.
    Trap(
        _SEEDED,
        "detail",
        {"children": True, "leader first": True, "later children": False, "opening": False, "shows": 1, "asks": 1},
        lambda subject: subject.leader is not None,
    ),
    Trap(_SEEDED + _UNSEEN, "detail", {"children": True, "twin list": True}, _has_children),
    Trap(_SEEDED, "detail", {"children": True, "other list": True, "child style": "table"}, _has_children),
    Trap(_COPIED, "detail", {"children": True, "opening": True, "opening apart": True}, _has_children),
]
_NO_SEED_ON_SITE = [
    Trap(_UNSEEN, "detail", {"sale": True}, _PRICED, _FEW, ("price",)),
    Trap(_UNSEEN, "detail", {"foreign labels": True}, _PRICED, _FEW, ("price",)),
    Trap(_UNSEEN, "detail", {"instalment": True, "price among facts": False}, _PRICED, _FEW, ("price",)),
    # Shops whose codes are unlike any other shop's.
    *(
        Trap(_UNSEEN, "detail", {"own codes": True} | habits, _CODED, _FEW, ("price", "sku"))
        for habits in ({}, {"json": False}, {"related": True}, {"shows": 0.5})
    ),
    # The page is the record, though a long list on it looks like records too.
    Trap(_UNSEEN + _DISCOVERY, "detail", {"related": True, "most related": 12}, bool, _FEW),
    Trap(_UNSEEN + _DISCOVERY, "detail", {"comments": True, "most comments": 12}, bool, _FEW),
    # The site lacks many of the fields, and something else on it looks like them.
    Trap(_UNSEEN, "detail", {"trackers": True, "shows": 0.5, "asks": 1}, _COUNTED, _FEW),
    Trap(_UNSEEN, "detail", {"filter form": True, "fields in menus": True, "shows": 0.5, "asks": 1}, bool, _FEW),
    Trap(_UNSEEN, "detail", {"today": True, "modified": True, "comments": True, "shows": 0.6}, _DATED, _FEW),
    Trap(_UNSEEN, "detail", {"own contacts": True, "shows": 0.6, "asks": 1}, _WITH_PHONE, _FEW),
    Trap(_UNSEEN, "detail", {"shows": 0.25, "asks": 1}, _WIDE, _FEW),
    Trap(_UNSEEN, "detail", {"style": ["strip", "icons", "label after", "one line"]}, _COUNTED, _FEW),
    Trap(_UNSEEN + _COPIED, "detail", {"interrupted": True, "shows": 1}, _WITH_BODY, _FEW, ("body", "paragraphs")),
]
_NO_FIELDS = [
    Trap(_DISCOVERY, "list", {"list style": "table", "shared cell": True, "rank": True}),
    Trap(_DISCOVERY, "detail", {"early": 1, "early style": "by"}),
    Trap(_DISCOVERY, "detail", {"style": "breaks", "early": 0, "json": False}, _WITH_LIST),
]
# No other place on these sites has the value whole.
_ONLY_PIECES = {"json": False, "json-ld": False, "meta fields": False, "open graph": False, "price property": False}
_ONLY_PIECES |= {"year only": False, "above": False, "spans": False, "shows": 1, "lists": 1, "asks": 1, "untyped": 0}
_ONLY_PIECES |= {"seeds": [1, 3, 3, 6], "empty seed columns": 0}


def _in_pieces(way: str, form: str, suits: Test) -> Trap:
    """Only cents can be joined without seeds from the site."""
    settings = _SEEDED + _UNSEEN if way == "cents" else _COPIED
    return Trap(settings, form, _ONLY_PIECES | {"pieces": way, "cents": True}, suits, (3, 5))


_PIECES = [
    _in_pieces("cents", "detail", _PRICED),
    _in_pieces("cents", "list", _PRICED),
    _in_pieces("scale", "detail", _PRICED),
    _in_pieces("icons", "detail", _has(lambda attribute: attribute.name == "rating")),
    _in_pieces("ticks", "detail", _has(lambda attribute: attribute.kind == "boolean")),
    _in_pieces("day apart", "detail", _has(lambda attribute: attribute.kind == "date")),
    _in_pieces("month above", "list", _has(lambda attribute: attribute.kind == "date")),
    _in_pieces("time apart", "list", _has(lambda attribute: attribute.kind == "datetime")),
]
TRAPS = [*_SEEDS_MISLEAD, *_PIECES, *_LISTS, *_CHILDREN, *_NO_SEED_ON_SITE, *_NO_FIELDS]
