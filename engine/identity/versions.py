"""One run's records, or its children, as a few numbers each."""

import math
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, best, combine, group_sums, hash_strings, label, number
from untemplate.engine.identity.likeness import Version


class Versions:
    """Records and children are paired alike, each in its scope: a record's is its site, and a child's its record."""

    def __init__(self, facts: pa.Table, steady_fields: Collection[str], of_children: bool) -> None:
        self.facts = facts = facts.filter(pc.is_valid(facts["child"])) if of_children else facts
        scope = hash_strings(facts["site"])
        if of_children:
            parents = pc.replace_substring_regex(facts["field"], r"\..*", "")
            scope = combine(scope, facts["record_id"].to_numpy(), hash_strings(parents))
        page = scope if of_children else combine(scope, hash_strings(facts["page"]))
        row = facts["child" if of_children else "record"].to_numpy()
        self._of_children = of_children
        self._cells = combine(scope, hash_strings(facts["field"]), hash_strings(facts["value"]))

        self.owner = number(page, row)  # for each fact, its version
        firsts = best(self.owner)
        self.scope, self.page, self.row = scope[firsts], page[firsts], row[firsts]
        self.ids = facts["child_id" if of_children else "record_id"].fill_null(-1).to_numpy()[firsts]
        # Hashes of all of a version's values, and of those that seldom change.
        is_steady = np.asarray(pc.is_in(facts["field"], pa.array(steady_fields, pa.string())))
        self.whole, steady = self._sums(self._cells), self._sums(self._cells * is_steady)
        self.steady = np.where(steady != 0, steady, self.whole)

    def __len__(self) -> int:
        return len(self.row)

    def _sums(self, hashes: Array) -> Array:
        sums = np.zeros(len(self), np.uint64)
        np.add.at(sums, self.owner, hashes)
        return sums

    @cached_property
    def _holders(self) -> Array:
        """For each fact, how many versions of its scope have its value in its field."""
        cell = label(self._cells)
        is_first = np.zeros(len(cell))
        is_first[best(number(cell, self.owner))] = 1
        return group_sums(cell, is_first)

    def spelt_out(self, wanted: Array) -> dict[int, dict[int, Version]]:
        """These versions with their values, by scope and then by number."""
        is_wanted = np.isin(self.owner, wanted)
        facts = self.facts.select(["page", "field", "value"]).filter(is_wanted)
        sizes, rows = group_sums(label(self.scope)), group_sums(label(self.page))
        is_alone, among = rows == 1, np.where(rows == 1, sizes, rows)
        columns = [self.owner[is_wanted].tolist(), self._holders[is_wanted].tolist(), *facts.to_pydict().values()]
        scopes: dict[int, dict[int, Version]] = defaultdict(dict)
        for at, holders, page, field, value in sorted(zip(*columns, strict=True)):
            versions = scopes[int(self.scope[at])]
            if at not in versions:
                place = "" if self._of_children else page, int(self.row[at])
                versions[at] = Version(*place, bool(is_alone[at]), int(among[at]))
            versions[at].values.setdefault(field, {})[value] = 1 - math.log(holders) / math.log(sizes[at] + 1)
        return scopes
