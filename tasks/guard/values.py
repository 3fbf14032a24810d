"""Which of the values that a run changes or no longer gives are to be held: by their causes, and then by shares."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from untemplate.engine.identity import is_volatile
from untemplate.engine.values.folding import words
from untemplate.schemas.guard import JUMP, is_most, is_nearly_all
from untemplate.schemas.runs import Example, SymptomKind
from untemplate.tasks.guard.causes import Causes, ratio_of
from untemplate.tasks.guard.comparison import Change
from untemplate.tasks.guard.night import Finding, Night

LONGEST_EXAMPLE = 200


class ValueChanges:
    def __init__(self, night: Night, husks: Collection[int]) -> None:
        self.night, self.comparison = night, night.comparison
        self.by_field: dict[str, list[Change]] = defaultdict(list)
        for change in self.comparison.changes:
            if change.record.id not in husks:
                self.by_field[change.field].append(change)
        losses = [change for changes in self.by_field.values() for change in changes if change.gone]
        self._cause = Causes(night, losses).of

    def unexplained_blanks(self, name: str) -> list[Change]:
        return [
            change
            for change in self.by_field[name]
            if change.gone and change.is_emptied and self._cause(change) is None
        ]

    def unexplained(self, name: str) -> list[Change]:
        return [change for change in self.by_field[name] if change.gone and self._cause(change) != "sold out"]

    def refilled(self, name: str) -> int:
        """How many values have come back. One that was only left out by a hold makes up for no loss."""
        filled = [change.record.id for change in self.by_field[name] if not change.old and not change.is_emptied]
        return len(set(filled) - self.night.newcomers)

    def findings(self, name: str, leaving: int, unseen: int) -> Iterator[Finding]:
        """The gravest first. The counts are of the field's values in records that are let go, and that are held.

        Those that are held say nothing of the field, so they must not dilute what the others say.
        """
        seen = min(self.night.size(name), self.comparison.sizes.get((None, name), 0) - unseen)
        changes = [change for change in self.by_field[name] if change.gone]
        changed = [change for change in changes if not change.is_emptied]
        by_cause = defaultdict(list)
        for change in changes:
            by_cause[self._cause(change)].append(change)
        if moved := by_cause["moved"]:
            along = self.night.is_excess(len(moved), seen, name)
            finding = self._finding("moved", "holds what another field held in {}", moved, along=along)
            yield replace(finding, is_proven=True, is_relative=True)
        yield from self._column_findings(name, changed, seen)
        if still := list(filter(self._is_still_implausible, changes)):
            yield replace(self._finding("implausible", "is still implausible or missing in {}", still), is_proven=True)
        yield from self._share_findings(name, changed, leaving, seen)
        if misread := by_cause["misread"] + by_cause["displaced"]:
            kind: SymptomKind = "empty" if all(change.is_emptied for change in misread) else "changed"
            finding = self._finding(kind, "is no longer read rightly in {}", misread)
            yield replace(finding, is_proven=True, is_relative=not by_cause["misread"])
        sold_out = by_cause["sold out"]
        if len(sold_out) >= self.comparison.few and is_nearly_all(len(sold_out), self.night.size(name)):
            yield self._finding("empty", "is said to be sold out or withdrawn in {}", sold_out)
        doubtful = by_cause["shifted"] + by_cause["reduced"]
        if len(doubtful) >= self.comparison.few and is_most(len(doubtful), len(changed)):
            what = "has changed in {}, and holds what another field held or left its old value on the page"
            yield self._finding("shifted", what, doubtful, holds=False)
        relearned = [change for change in changed if change.has_new_rule and self._cause(change) != "edited"]
        if self.night.is_excess(len(relearned), self.night.size(name), name):
            yield self._finding("varied", "is read from a new place, and has changed in {}", relearned, holds=False)

    def _is_still_implausible(self, change: Change) -> bool:
        """A value that was refused is no better because fewer records are left to show it, or because it is gone."""
        hold = self.night.held.get((change.record.id, change.field))
        if hold is None or hold.kind != "implausible":
            return False
        return self._cause(change) is None if change.is_emptied else hold.refused == _shown(change.new)

    def _column_findings(self, name: str, changed: Sequence[Change], size: int) -> Iterator[Finding]:
        """Values may each change in any way, but not all in the same one."""
        field = self.comparison.leaves[name]

        def is_widespread(changes: Sequence[Change]) -> bool:
            if len(changes) < self.comparison.few or not is_most(len(changes), len(changed)):
                return False
            if not is_volatile(field):
                return True
            # Many counts drop to 0 and many dates become today's, but prices have no such habit.
            if field.type == "money":
                return self.night.is_excess(len(changes), size, name)
            return is_nearly_all(len(changes), size)

        if field.type in ("money", "number", "integer"):
            ratios = [(change, ratio) for change in changed if (ratio := ratio_of(change)) is not None]
            larger = [change for change, ratio in ratios if ratio >= JUMP]
            smaller = [change for change, ratio in ratios if ratio <= 1 / JUMP]
            for what, jumped in (("is many times as large in {}", larger), ("is many times as small in {}", smaller)):
                if is_widespread(jumped):
                    finding = self._finding("implausible", what, jumped, along=True)
                    # A true change on the same night may hide the jump.
                    yield replace(finding, along=[*finding.along, *(change.record.id for change in changed)])
        for commonest, _ in Counter(change.new for change in changed).most_common(1):
            same = [change for change in changed if change.new == commonest]
            is_varied = len({change.old for change in same}) >= max(self.comparison.few, 2)
            if (is_varied and is_widespread(same)) or self._are_masked_names(same):
                yield self._finding("implausible", "has become one and the same in {}", same)

    def _are_masked_names(self, same: Sequence[Change]) -> bool:
        """Names tell records apart, so two that are lost to the same words are enough."""
        name = same[0].field
        is_text_name = name in self.comparison.names and not is_volatile(self.comparison.leaves[name])
        return is_text_name and len(_wholly_replaced(same)) > 1

    def _share_findings(self, name: str, changed: Sequence[Change], leaving: int, seen: int) -> Iterator[Finding]:
        """The last defence: more values went or changed, with no reason given, than a site is likely to edit."""
        night, size = self.night, self.night.size(name)
        blanks, counted = self.unexplained_blanks(name), list(filter(self._counts, changed))
        # A newcomer's last value is no better than tonight's, so a few of them do not tip the scales.
        settled = [change for change in counted if change.record.id not in night.newcomers]
        if not night.is_excess(len(counted) - len(settled), size, name):
            counted = settled
        earlier, net = night.shortfall(name), len(blanks) - self.refilled(name)
        # Where a rule has failed on many pages, it is the likely reason on the others too.
        unread = [change for change in self.by_field[name] if change.is_emptied and self._cause(change) == "misread"]
        if blanks and (excess := self._excess(name, blanks + unread, seen, blank=True)):
            yield self._finding("empty", "is now empty in {}", blanks, excess)
        elif net > 0 and night.is_excess(earlier + net, size + earlier, name, blank=True):
            yield self._finding("empty", f"is now empty in {{}}, after {earlier:,} in the runs before", blanks)
        both = sum(change.amount for change in (*counted, *blanks))
        if excess := self._excess(name, counted, seen):
            yield self._finding("changed", "has changed in {}", counted, excess, along=True)
        elif counted and both >= self.comparison.few and night.is_excess(both + leaving, size, name):
            yield self._finding("changed", "is lost or changed in {}", counted + blanks, along=True)

    def _counts(self, change: Change) -> bool:
        """A number may change on its page, but not because it is now read elsewhere."""
        night = self.night
        if not is_volatile(self.comparison.leaves[change.field]) or self._cause(change) in ("shifted", "moved"):
            return True
        if self._cause(change) in ("edited", "relearned"):
            return False
        hold = night.held.get((change.record.id, change.field))
        if hold and hold.kind == "changed" and (change.has_moved or hold.refused == _shown(change.new)):
            return True
        is_same_page = change.record.page == change.record.old_page and change.record.page in night.unchanged
        return is_same_page or (change.has_new_rule and not night.healing)

    def _excess(
        self, name: str, changes: Sequence[Change], seen: int, *, blank: bool = False
    ) -> tuple[str | None] | None:
        """The site, as None, or else a template, in which these are more than the allowed share."""
        amounts: dict[str | None, float] = defaultdict(float, {None: 0})
        for change in changes:
            amounts[None] += change.amount
            amounts[change.record.old_template] += change.amount
        for template, amount in amounts.items():
            if self.night.is_excess(amount, min(seen, self.night.size(name, template)), name, blank=blank):
                return (template,)
        return None

    def first_values(self, name: str) -> list[int]:
        """The records that have the field and no last good value of it: new ones, and those that lacked it."""
        filled = [change.record.id for change in self.by_field[name] if change.new and not change.old]
        return [*(record.id for record in self.comparison.arrived if name in record.fields), *filled]

    def _finding(
        self,
        kind: SymptomKind,
        what: str,
        changes: Sequence[Change],
        scope: tuple[str | None] = (None,),
        *,
        holds: bool = True,
        along: bool = False,
    ) -> Finding:
        """A value that is refused in one record is refused in all.

        With `along`, the rule itself is in doubt, so all values that have no last good ones are left out.
        """
        name, (template,) = changes[0].field, scope
        refused = {change.new for change in changes if not change.is_emptied}
        others = [change.record.id for change in self.by_field[name] if change.gone and change.new in refused]
        if along:
            others += self.first_values(name)
        elif refused:
            firsts = self.comparison.new_values(self.first_values(name))
            others += [record_id for record_id, values in firsts.items() if values[name] in refused]
        return Finding(kind, what, examples_of(changes), self.night.size(name, template), name, template, holds, others)


def _wholly_replaced(changes: Sequence[Change]) -> set[tuple[str, ...]]:
    """The old texts of which the new ones keep no word."""
    return {change.old for change in changes if set(words(change.old[0])).isdisjoint(words(change.new[0]))}


def examples_of(changes: Iterable[Change]) -> dict[int, Example]:
    return {
        change.record.id: Example.model_construct(
            page=change.record.page, old=_shown(change.old), new=_shown(change.new)
        )
        for change in changes
    }


def _shown(texts: Sequence[str]) -> str | None:
    return "|".join(texts)[:LONGEST_EXAMPLE] or None
