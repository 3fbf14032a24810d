"""Whether a sheet's row is news, or meets another verdict that came in since the sheet went out."""

from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cache
from typing import NamedTuple

from untemplate.schemas.errors import InputError
from untemplate.schemas.review import Entry, Item, Verdict
from untemplate.warehouse.verdicts.log import in_force, standing
from untemplate.warehouse.verdicts.records import ids_of
from untemplate.warehouse.verdicts.sheets.handout import point_in_log
from untemplate.warehouse.verdicts.wording import verdict_in_words


class Ruling(NamedTuple):
    is_stored: bool
    conflict: str | None = None


def agree(one: Verdict | None, other: Verdict | None) -> bool:
    return bool(one and other and (one.answer, one.correction) == (other.answer, other.correction))


def _subject(item: Item) -> object:
    """One value can be asked about under several ids: in the sample, as a suspect and in the table."""
    if item.record.id is None:
        return item.id
    if item.other:
        return frozenset((record.site, record.id) for record in (item.record, item.other))
    return item.record.site, ids_of(item), item.field, item.value


def _refused(verdict: Verdict, stays: Verdict) -> Ruling:
    return Ruling(False, f"The sheet has: {verdict_in_words(verdict)}. This one stays: {verdict_in_words(stays)}.")


class SheetHistory:
    """The verdicts that stand now, those that stood at an export, and those that came back in it."""

    def __init__(self, log: Sequence[Entry]) -> None:
        self.log, self._in_force = log, in_force(log)
        self._now = standing(self._in_force)
        self._ends = {point_in_log(None): 0} | {point_in_log(entry): n for n, entry in enumerate(log, 1)}
        self._last_on = {_subject(verdict.item): verdict for verdict in self._now.values()}
        self.exported, self._came_back = cache(self._exported), cache(self._came_back_in)

    def _exported(self, export: str | None) -> dict[str, Verdict]:
        if export is None:
            return self._now
        if (end := self._ends.get(export.partition("/")[0])) is None:
            raise InputError(
                "Its export cell is not as it was exported. If the correction holds a comma, put quotes around it."
            )
        return standing(in_force(self.log[:end]))

    def _came_back_in(self, export: str) -> dict[str, list[Verdict]]:
        found = defaultdict(list)
        for verdict in (verdict for entry in self._in_force if entry.sheet == export for verdict in entry.verdicts):
            found[verdict.item.id].append(verdict)
        return dict(found)

    def ruling(self, verdict: Verdict, export: str | None, filled: Set[str]) -> Ruling:
        """`filled` are all the items that the sheet has a verdict on."""
        name = verdict.item.id
        now = self._now.get(name)
        if agree(verdict, now):
            return Ruling(False)
        if export is None:  # a row that repeats an overruled verdict may never have been touched
            earlier = (each for entry in self.log for each in entry.verdicts if each.item.id == name)
            return _refused(verdict, now) if now and any(agree(verdict, each) for each in earlier) else Ruling(True)

        then, came_back = self.exported(export), self._came_back(export)
        is_from_this_export = now is not None and now in came_back.get(name, ())
        if agree(verdict, then.get(name)):  # once the row has come back changed, this may be an untouched copy
            return _refused(verdict, now) if now and is_from_this_export else Ruling(False)
        rival = self._last_on.get(_subject(verdict.item))
        if rival is None or agree(verdict, rival) or agree(rival, then.get(rival.item.id)):
            return Ruling(True)
        # Two people may have filled in copies of one file. A sheet that was mended still has all its earlier rows.
        is_mended = is_from_this_export and rival is now and came_back.keys() <= filled
        if not is_mended or any(agree(verdict, earlier) for earlier in came_back[name]):
            return _refused(verdict, rival)
        words = f"The sheet came back before with: {verdict_in_words(rival)}. Now it has: {verdict_in_words(verdict)}."
        return Ruling(True, f"{words} That replaces it.")
