"""Search forms that have only menus: which of their options to choose."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod
from urllib.parse import parse_qsl, urlencode

from selectolax.lexbor import LexborNode

from untemplate.engine.crawl.forms.form_data import kind_of, option_value

Menus = dict[str, list[str]]
"""The values of each menu's options, by the menu's name."""

# What a query through menus starts with, where others have a keyword.
MENU_QUERY = "menus:"
MOST_QUERIES = 10_000
# If none of this many further combinations of options brings anything new, the rest are not tried.
FRUITLESS_COMBINATIONS = 30

# Such a menu changes how records are shown, and not which.
_SETTING = re.compile(
    r"(?<![a-z])(sort|order|lang|locale|currenc|theme|skin|view|display|limit|rows|qty|quantity|rating|vote|poll)"
    r"(uage|y|by|ing)?(?![a-z])|per.?page|page.?size",
    re.IGNORECASE,
)
_ANY = re.compile(r"\W*(all|any|alle|tous|toutes|todos|全部|所有|不限)(\s.*|\W*)|", re.IGNORECASE)


def read_menus(controls: Sequence[LexborNode]) -> Menus:
    """Drop-down lists and groups of radio buttons. An option that means "any" comes first."""
    found: dict[str, dict[str, bool]] = {}
    for control in controls:
        name = control.attrs.get("name")
        if not name or _SETTING.search(name):
            continue
        if kind_of(control) == "select":
            for option in control.css("option:not([disabled])"):
                value = option_value(option)
                found.setdefault(name, {})[value] = not value or bool(_ANY.fullmatch(option.text(strip=True)))
        elif kind_of(control) == "radio":
            value = control.attrs.get("value") or ""
            found.setdefault(name, {})[value] = bool(_ANY.fullmatch(value))
    return {
        name: sorted(values, key=lambda value: not values[value]) for name, values in found.items() if len(values) > 1
    }


def options_in(query: str) -> dict[str, str]:
    return dict(parse_qsl(query.removeprefix(MENU_QUERY), keep_blank_values=True))


class MenuQueries:
    """Each option is chosen once, with the other menus at their first. If that means "any", all is reached.

    Where each menu must be set, or results are capped, other combinations follow. If one pays, all are asked.
    """

    def __init__(self, menus: Menus, earlier: Sequence[str]) -> None:
        """`earlier` are the last crawl's queries, which are repeated so that what they found is found again."""
        self._menus = menus
        first = {name: values[0] for name, values in menus.items()}
        singles = [_query(first | {name: value}) for name, values in menus.items() for value in values]
        self._singles = len(set(singles))
        self._planned = dict.fromkeys([*singles, *filter(self._is_on_offer, earlier)])
        self._queries = islice(self._all_queries(), MOST_QUERIES)
        self._found: set[str] = set()
        self._combinations_pay = False
        self.asked = 0
        self.is_over = False
        self.combinations = prod(map(len, menus.values()))

    def choose(self) -> str | None:
        query = next(self._queries, None)
        self.is_over = query is None
        self.asked += query is not None
        return query

    def settle(self, returned: set[str]) -> None:
        """`returned` names the records and links of the last query's results."""
        if self.asked > self._singles and not returned <= self._found:
            self._combinations_pay = True
        self._found |= returned

    def _is_on_offer(self, query: str) -> bool:
        chosen = options_in(query)
        return chosen.keys() == self._menus.keys() and all(chosen[name] in self._menus[name] for name in chosen)

    def _all_queries(self) -> Iterator[str]:
        yield from self._planned
        for values in self._shuffled_combinations():
            if self.asked >= len(self._planned) + FRUITLESS_COMBINATIONS and not self._combinations_pay:
                return
            if (query := _query(dict(zip(self._menus, values, strict=True)))) not in self._planned:
                yield query

    def _shuffled_combinations(self) -> list[tuple[str, ...]]:
        """So that a run of fruitless ones speaks for the rest. The order is the same in each crawl."""
        dice, menus = random.Random(0), self._menus.values()
        if self.combinations <= MOST_QUERIES:
            return dice.sample(list(product(*menus)), self.combinations)
        return list(dict.fromkeys(tuple(map(dice.choice, menus)) for _ in range(MOST_QUERIES)))


def _query(chosen: dict[str, str]) -> str:
    return MENU_QUERY + urlencode(chosen)
