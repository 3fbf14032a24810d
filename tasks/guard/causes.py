"""Why a value is gone or different, as far as its page and its record say."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from math import log
from statistics import median
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.evidence.amounts import names_currency
from untemplate.engine.evidence.notices import says_fault, says_nothing
from untemplate.engine.evidence.page import Area
from untemplate.engine.evidence.prices import current_prices
from untemplate.engine.identity import is_volatile
from untemplate.engine.page.view import PageView
from untemplate.engine.values import parse_number, typed_key
from untemplate.engine.values.folding import key
from untemplate.schemas.guard import JUMP, is_most
from untemplate.schemas.records import Values
from untemplate.tasks.guard.comparison import EXAMINED, Change
from untemplate.tasks.guard.night import Night
from untemplate.warehouse.verdicts import disputes

Cause = Literal[
    "misread",  # the page or the new value shows an error, or a value that is now missing still stands on the page
    "displaced",  # another value is read, although the old one still stands on the page
    "moved",  # the new value is one that another field had, or another field has the old text
    "shifted",  # one of these, but for a number, where it also happens when nothing is wrong
    "reduced",  # the price is lower, and the old one still stands on the page with nothing to mark it
    "edited",  # it is read from a new place, but the old rule reads the same, so it is the page that changed
    "relearned",  # it is read from a new place, and the old rule finds nothing, as after a redesign
    "sold out",  # the page says why the value is gone
]


class Causes:
    def __init__(self, night: Night, changes: Sequence[Change]) -> None:
        self.night, self.comparison = night, night.comparison
        self._read_as_before = lru_cache(1)(self._read_with_last_wrapper)  # a list's rows ask in turn
        self._usual_price = cache(self._median_price)
        self._had_placeholder = cache(self._has_placeholder)
        self._found: dict[tuple[int, str], Cause] = {}
        self._ask_pages(changes)
        self._doubt_notices([change for change in changes if self.of(change) == "sold out"])

    def of(self, change: Change) -> Cause | None:
        return self._found.get((change.record.id, change.field))

    def _ask_pages(self, changes: Sequence[Change]) -> None:
        """Another value from an unchanged page comes of a seed, a pin or an upgrade, and may be the better one.

        No value at all is never better, unless reviewers have rejected some.
        """
        night = self.night
        disputed = disputes(night.job.main_workspace, night.site, self.comparison.fields).fields if changes else set()
        by_page, reread = defaultdict(list), []
        # Should there be too many pages to read, changed numbers are the least likely to be a fault.
        leaves = self.comparison.leaves
        for change in sorted(changes, key=lambda change: not change.is_emptied and is_volatile(leaves[change.field])):
            if change.record.page not in night.unchanged or (change.is_emptied and change.field not in disputed):
                by_page[change.record.page].append(change)
            elif change.has_moved and change.field not in disputed:
                reread.append(change)
        self._judge_new_rules(reread)
        ids = [change.record.id for page in list(by_page)[:EXAMINED] for change in by_page[page]]
        old, new = self.comparison.old_values(ids), self.comparison.new_values(ids)
        for page, evidence in self.night.evidence(list(by_page)):
            for change in by_page[page]:
                record_id = change.record.id
                area = evidence.around(self.comparison.name_of(new[record_id]))
                judge = self._why_emptied if change.is_emptied else self._why_changed
                cause = judge(change, area, old[record_id], new[record_id])
                if cause is None and change.has_new_rule and not change.is_emptied:
                    cause = self._why_read_elsewhere(change, area, self._read_as_before(evidence.view, page))
                if cause:
                    self._found[record_id, change.field] = cause

    def _doubt_notices(self, changes: Sequence[Change]) -> None:
        """Selling out takes the price. It explains another number's loss only if such numbers go with the price."""
        prices = {name for name, field in self.comparison.leaves.items() if field.type == "money"}
        others = [change for change in changes if change.field not in prices]
        if not others:
            return
        old = self.comparison.old_values({change.record.id for change in changes})
        lost = Counter(change.field for change in others)
        had = Counter(name for values in old.values() for name in values)
        for change in others:
            is_priced = any((change.record.old_template, name) in self.comparison.sizes for name in prices)
            was_sold_out = is_priced and prices.isdisjoint(self.comparison.filled_fields(old[change.record.id]))
            if was_sold_out or not is_most(lost[change.field], had[change.field]):
                del self._found[change.record.id, change.field]

    def _judge_new_rules(self, changes: Sequence[Change]) -> None:
        """On an unchanged page a repair has nothing to mend, and no rule is better for reading another field."""
        old = self.comparison.old_values([change.record.id for change in changes[:EXAMINED]])
        for change in changes:
            novel = [text for text in change.new if text not in change.old]
            is_text = not is_volatile(self.comparison.leaves[change.field])
            if is_text and change.is_telling and _in_other_field(novel, change.field, old.get(change.record.id, {})):
                self._found[change.record.id, change.field] = "moved"
            elif self.night.is_repair:
                self._found[change.record.id, change.field] = "displaced"

    def _read_with_last_wrapper(self, view: PageView, page: str) -> dict[str, set[str]]:
        """By field, the texts that the last run would have published."""
        last = self.night.last
        texts: dict[str, set[str]] = defaultdict(set)
        records = self.night.last_extractor.records(view.tree, page) if last.wrapper else []
        prices = current_prices(view, records, self.comparison.fields) if last.current_prices else {}
        for number, record in enumerate(records):
            for name, values in record.items():
                texts[name].update(prices.get((number, name, value.child), value.text) for value in values)
        return texts

    def _why_read_elsewhere(self, change: Change, area: Area, as_before: Mapping[str, set[str]]) -> Cause | None:
        field = self.comparison.leaves[change.field]
        old_keys = {typed_key(text, field.type) for text in as_before.get(change.field, ())} - {""}
        if old_keys >= {typed_key(text, field.type) for text in change.new}:
            return "edited"
        # Two columns of like numbers may have swapped, or one may have taken the other's values. No page can tell.
        elsewhere = {text for name, texts in as_before.items() if name != change.field for text in texts}
        outlines = set(map(outline, as_before.get(change.field, ())))
        if elsewhere.issuperset(change.new) and outlines.intersection(map(outline, change.new)):
            return "shifted"
        is_gone = all(area.standing(text, field) in (None, "former") for text in change.gone)
        is_old_rule_lost = not old_keys or self.night.was_hidden(change.record.id)
        return "relearned" if is_gone and is_old_rule_lost and self.night.last.wrapper else None

    def _is_more_usual(self, change: Change) -> bool:
        """Whether the price has come down to the site's others, as when cents are no longer taken for dollars."""
        usual = self._usual_price(change.field)
        old, new = (abs(float(parse_number(texts[0], is_money=True) or 0)) for texts in (change.old, change.new))
        return bool(usual) and 0 < new < old and abs(log(new / usual)) < abs(log(old / usual))

    def _median_price(self, name: str) -> float:
        texts = self.comparison.last.facts.filter(pc.field("field") == name)["value"][:EXAMINED].to_pylist()
        return median([abs(float(amount)) for text in texts if (amount := parse_number(text, is_money=True))] or [0])

    def _has_placeholder(self, name: str) -> bool:
        is_newcomer = pc.field("record_id").isin(pa.array(self.night.newcomers, pa.int64()))
        texts = pc.unique(self.comparison.last.facts.filter((pc.field("field") == name) & ~is_newcomer)["value"])
        return any(map(says_nothing, texts[:EXAMINED].to_pylist()))

    def _is_novel_placeholder(self, change: Change, area: Area) -> bool:
        """Such as "N/A" or a price of 0, where the site has shown none. A count may well drop to 0."""
        field = self.comparison.leaves[change.field]
        if (is_volatile(field) and field.type != "money") or not all(map(says_nothing, change.new)):
            return False
        return not (self._had_placeholder(change.field) or area.says_sold_out)

    @cached_property
    def _lost_rules(self) -> set[str]:
        """The fields that had a rule, and have none in any template now."""
        had, has = (set(side.rules["field"].to_pylist()) for side in (self.comparison.last, self.comparison.now))
        return had - has

    def _why_emptied(self, change: Change, area: Area, old: Values, new: Values) -> Cause | None:
        field = self.comparison.leaves[change.field]
        if any(map(says_fault, change.new)) or change.field == self.comparison.names[0]:
            return "misread"
        # A list price rightly becomes the price when a sale ends, but no price becomes a weight.
        of_its_type = {name: texts for name, texts in new.items() if self.comparison.leaves[name].type == field.type}
        is_unread = change.is_telling and not _in_other_field(change.gone, change.field, of_its_type)
        standing = {area.standing(text, field) for text in change.gone} if is_unread else set()
        if standing & {"alone", "within"}:
            return "misread"
        if is_volatile(field) and (area.says_sold_out or area.says_withdrawn):
            return "sold out"
        # A page that keeps its heading and loses most else is an error page, whatever its words.
        lost = len(old.keys() - new.keys())
        is_hollow = lost > 1 and is_most(lost, len(old) - 1) and not area.says_sold_out
        if is_hollow or change.field in self._lost_rules:
            return "misread"
        if field.type != "money":
            return None
        # A price may move and change on one night.
        known = [text for name, texts in new.items() for text in texts if name in of_its_type or texts == old.get(name)]
        has_successor = names_currency(change.gone[0]) and area.only_value_like(change.gone[0], field, known)
        return "misread" if "former" in standing or has_successor else None

    def _why_changed(self, change: Change, area: Area, old: Values, new: Values) -> Cause | None:
        field = self.comparison.leaves[change.field]
        novel = [text for text in change.new if text not in change.old]
        is_read_elsewhere = _in_other_field(change.gone, change.field, new)
        if _in_other_field(novel, change.field, old):
            # A price may return to the list price, but a new rule that gives an id for a weight has missed its place.
            either, leaves = {**old, **new}, self.comparison.leaves
            of_other_types = {name: texts for name, texts in either.items() if leaves[name].type != field.type}
            is_astray = change.has_new_rule and _in_other_field(novel, change.field, of_other_types)
            is_moved = change.is_telling and (is_read_elsewhere or not is_volatile(field))
            return "moved" if is_moved or is_astray else "shifted"
        if not is_volatile(field) and any(map(says_fault, novel)) and not any(map(says_fault, change.old)):
            return "misread"
        if self._is_novel_placeholder(change, area):
            return "misread"
        if field.type == "money" and _has_slipped(change) and not self._is_more_usual(change):
            return "misread"
        if not change.is_telling:
            return None
        if is_read_elsewhere:
            return None if is_volatile(field) else "moved"
        if all(area.standing(text, field) != "alone" for text in change.gone):
            return None
        if not is_volatile(field):
            return "displaced"
        ratio = ratio_of(change)
        return "reduced" if field.type == "money" and ratio is not None and 1 / JUMP < ratio < 1 else "shifted"


def _in_other_field(texts: Iterable[str], name: str, record: Values) -> bool:
    keys = set(map(key, texts))
    return any(other != name and keys.intersection(map(key, values)) for other, values in record.items())


def outline(text: str) -> str:
    """How a text is written: "Page 12.50" is "a 99.99"."""
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text))


def ratio_of(change: Change) -> float | None:
    old, new = (parse_number(texts[0], is_money=True) for texts in (change.old, change.new))
    return float(new / old) if old and new is not None else None


def _has_slipped(change: Change) -> bool:
    """Whether the price has lost or gained a decimal point, as when cents are taken for dollars."""
    old, new = ("".join(filter(str.isdigit, texts[0])) for texts in (change.old, change.new))
    return old == new or ratio_of(change) in (100, 1 / 100)
