"""What ids say. An equal id joins two records and a different one parts them, unless it shows itself to be no id.

It does so in three ways. A placeholder, such as "n/a", counts as no value. A code that a source gives to different
things, such as a postcode, parts records but joins none. Two sites' own counters say nothing about each other.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, best, combine, distinct, group_sums, hash_strings, number, pack
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.pairs import Pairs
from untemplate.engine.merge.match.profiles import ProfileColumn, Profiles
from untemplate.engine.merge.store import Store

# The keys of what sites write where they have no id.
FILLER = (
    "^(?:na|none|null|nil|nan|unknown|tb[acd]|pending|missing|not(?:available|applicable)|doesnotapply"
    "|no(?:id|isbn|sku|code)|暂?无|未知|不详|待定)$"
)
_DUMMY = "^(?:0+|9{4,}|x{3,}|0?123456(?:78|789|7890))$"
# Codes that many things have by their nature. On a few records the data cannot show it.
is_shared_by_nature = re.compile(
    r"(?<![a-z])(?:zip(?:code)?|post(?:al)?[ _-]?code|postal|plz|issn)(?![a-z])|邮编|郵編|邮政|郵便", re.IGNORECASE
).search
# A value that a source has under this many names may be a placeholder.
PLACEHOLDER_NAMES = 3
# A column in which more than this share of a source's records have a code that other things have too is no id there.
MOST_SHARED = 0.1
# Ids look counted if they are numbers this short, or if a source's are usually no further apart than this.
COUNTER_DIGITS, COUNTER_STEP = 3, 10
# An id of this many characters is hardly ever equal by chance.
LONG_ID = 7
# The log odds that equal ids mean one thing, before any other field is looked at.
LONG_ODDS, SHORT_ODDS, COUNTED_ODDS = 8, 2, -3
# Two sources' ids are proven unrelated below these odds, or if the odds are against them after this many pairs.
UNRELATED_ODDS, UNRELATED_PAIRS = -6, 4
# A source seldom lists a thing under two names, so other fields must give this much evidence that it does.
RENAMED_WITHIN = 5
# Each holder of an id is compared with this many others. The rest are joined through those.
NEIGHBOURS = 3


def read_ids(store: Store, file: str) -> dict[str, pa.Table]:
    """Each value in a shard's cells: its row, its hash, its length, and the number in which it ends, or -1."""
    cells = store.get(file)
    lists = pc.split_pattern(cells["words"].combine_chunks(), "\n")
    values = lists.flatten()
    is_value = pc.invert(pc.match_substring_regex(values, f"^$|{FILLER}|{_DUMMY}"))
    values = values.filter(is_value)
    digits = pc.struct_field(pc.extract_regex(values, "(?P<digits>[0-9]{1,15})$"), "digits")
    columns = {
        "row": pc.list_parent_indices(lists).filter(is_value),
        "value": hash_strings(values),
        "length": pc.utf8_length(values),
        "ending": digits.cast(pa.int64()).fill_null(-1),
    }
    return {"ids": pa.table(columns), "size": pa.table({"rows": [len(cells)]})}


class IdColumn:
    """One id field. `holder` and `value` have a row for each value of each profile, sorted by value and source."""

    def __init__(self, profiles: Profiles, place: int) -> None:
        self.place, self.source, column = place, profiles.source, profiles.columns[place]
        holder, value, length, ending = _values(profiles, column)
        kept = np.flatnonzero(~_is_placeholder(self.source[holder], value, _name_hashes(profiles)[holder]))
        kept = kept[np.lexsort((holder[kept], value[kept]))]
        self.holder, self.value = holder[kept], value[kept]
        self.has_id = np.zeros(len(profiles), bool)
        self.has_id[self.holder] = True
        self.may_join = self.has_id & (not is_shared_by_nature(column.name))

        sources = int(self.source.max(initial=-1)) + 1
        own = _odds_by_look(self.source[self.holder], length[kept], ending[kept], sources)
        self.odds = np.maximum.outer(own, own)  # for each two sources: that an equal id means one thing
        self.is_confirmed = np.eye(sources, dtype=bool)  # they are seen to use the same ids
        self.is_unrelated = np.zeros((sources, sources), bool)

    def equal_pairs(self) -> Array:
        """Pairs of profiles that share a value, packed."""
        holder, value = (column[self.may_join[self.holder]] for column in (self.holder, self.value))
        steps = range(1, NEIGHBOURS + 1)
        return np.concatenate([pack(holder[:-step], holder[step:])[value[:-step] == value[step:]] for step in steps])

    def judge(self, pairs: Pairs, evidence: Array, columns: Sequence[ProfileColumn], name: int | None) -> None:
        """Decide from the pairs with an equal id, and from the model's `evidence` on their other fields."""
        rows = np.flatnonzero((pairs.levels[self.place] == Level.EQUAL) & self._both(self.may_join, pairs))
        pairs, evidence = pairs[rows], evidence[:, rows]
        others = [place for place, column in enumerate(columns) if place != self.place and _is_witness(column)]
        texts = [place for place in others if columns[place].field.type == "text"]
        plain = evidence[[place for place in others if place not in texts]].sum(0)

        within = self.source[pairs.left] == self.source[pairs.right]
        is_two_things = within & (plain < RENAMED_WITHIN)
        if name is not None:
            is_two_things &= pairs.levels[name] > Level.SIMILAR
        else:
            is_two_things &= plain < 0
        self._set_aside(pairs.left[is_two_things])
        self._judge_across(pairs, plain, evidence[texts])

    def _judge_across(self, pairs: Pairs, plain: Array, by_text: Array) -> None:
        """`plain` is the evidence of all fields that no language changes, and `by_text` that of each text field."""
        across = (self.source[pairs.left] != self.source[pairs.right]) & self._both(self.may_join, pairs)
        sources = self.source[pairs.left[across]], self.source[pairs.right[across]]

        def total(weights: Array) -> Array:
            sums = np.zeros(self.odds.shape)
            np.add.at(sums, sources, weights[across])
            return np.asarray(sums + sums.T)

        self.odds = self.odds + total(plain)
        for evidence in by_text:
            # As likely as not, the sources word this field differently. Then that it differs says nothing.
            self.odds += np.logaddexp(total(evidence), 0) - np.log(2)
        met = total(np.ones(len(pairs)))
        self.is_confirmed |= (met > 0) & (self.odds > 0)
        self.is_unrelated = self.odds < np.where(met >= UNRELATED_PAIRS, 0, UNRELATED_ODDS)
        np.fill_diagonal(self.odds, LONG_ODDS)  # within a source, `may_join` has decided

    def says(self, pairs: Pairs) -> tuple[Array, Array, Array]:
        """Whether the id counts for each pair at all, whether it joins the pair, and whether it differs."""
        sources, level = (self.source[pairs.left], self.source[pairs.right]), pairs.levels[self.place]
        is_equal, is_trusted = level == Level.EQUAL, self.odds[sources] > 0
        counts = self._both(self.has_id, pairs) & ~self.is_unrelated[sources]
        counts &= ~is_equal | is_trusted | ~self._both(self.may_join, pairs)
        return counts, counts & is_equal & self._both(self.may_join, pairs), counts & ~is_equal

    def values_of(self, profiles: Array) -> list[set[tuple[int, int]]]:
        """The source and the hash of each id of these profiles."""
        found: dict[int, set[tuple[int, int]]] = {profile: set() for profile in profiles.tolist()}
        rows = np.isin(self.holder, profiles)
        for holder, value in zip(self.holder[rows].tolist(), self.value[rows].tolist(), strict=True):
            found[holder].add((int(self.source[holder]), value))
        return list(found.values())

    def conflict(self, ours: set[tuple[int, int]], theirs: set[tuple[int, int]]) -> bool:
        """Whether two groups' ids, from `values_of`, show them to be different things."""
        if not {value for _, value in ours}.isdisjoint(value for _, value in theirs):
            return False
        return any(not self.is_unrelated[own, other] for own, _ in ours for other, _ in theirs)

    def _set_aside(self, profiles: Array) -> None:
        """These profiles' values join nothing, nor do any of a source that has many such."""
        is_shared = np.isin(self.value, self.value[np.isin(self.holder, profiles)])
        source = self.source[self.holder]
        is_repeat = is_shared & (group_sums(number(combine(self.value, source))) > 1)
        has_many = group_sums(source, is_repeat) > np.maximum(MOST_SHARED * group_sums(source), 2)
        self.may_join[self.holder[is_shared | has_many]] = False

    @staticmethod
    def _both(flags: Array, pairs: Pairs) -> Array:
        return np.asarray(flags[pairs.left] & flags[pairs.right])


class IdColumns:
    """All id fields."""

    def __init__(self, profiles: Profiles) -> None:
        self.profiles = profiles
        places = [place for place, column in enumerate(profiles.columns) if column.field.type == "id"]
        self.columns = [IdColumn(profiles, place) for place in places]

    def equal_pairs(self) -> Array:
        return distinct(np.concatenate([np.zeros(0, np.int64), *(column.equal_pairs() for column in self.columns)]))

    def judge(self, pairs: Pairs, evidence: Array) -> None:
        for column in self.columns:
            column.judge(pairs, evidence, self.profiles.columns, self.profiles.name)

    def applied(self, pairs: Pairs) -> Pairs:
        """The pairs with what their ids say. If one is equal, another parts them only where both sources use it."""
        if not self.columns:
            return pairs
        sources = self.profiles.source[pairs.left], self.profiles.source[pairs.right]
        levels, (joins, differs, surely_differs) = pairs.levels.copy(), np.zeros((3, len(pairs)), bool)
        for column in self.columns:
            counts, joined, differing = column.says(pairs)
            levels[column.place, ~counts] = Level.MISSING
            joins |= joined
            differs |= differing
            surely_differs |= differing & column.is_confirmed[sources]
        same_id = joins & ~surely_differs
        return replace(pairs, levels=levels, barred=(pairs.barred | differs) & ~same_id, same_id=same_id)


def _is_witness(column: ProfileColumn) -> bool:
    """Shops disagree on prices, and another id may be a site's own."""
    return column.field.type not in ("money", "id")


def _values(profiles: Profiles, column: ProfileColumn) -> tuple[Array, ...]:
    """The columns of `read_ids` over all shards, with profiles in place of rows."""
    store, pieces, start = profiles.store, [], 0
    for parts in store.each(read_ids, [(file,) for file in column.cells]):
        row, *others = store.arrays([parts["ids"]], "row", "value", "length", "ending")
        profile = profiles.of_record[row + start]
        is_first = profiles.rows[profile] == row + start
        pieces.append([array[is_first] for array in (profile, *others)])
        start += int(store.arrays([parts["size"]], "rows")[0][0])
    return tuple(map(np.concatenate, zip(*pieces, strict=True)))


def _is_placeholder(source: Array, value: Array, name: Array) -> Array:
    """Whether a source gives each value to several things, though it gives hardly any other value to two."""
    listing = number(combine(value, source))
    firsts = best(listing)
    names = np.bincount(listing[best(number(combine(listing, name)))])
    other_values = group_sums(source[firsts]) - 1
    other_repeats = group_sums(source[firsts], names > 1) - 1
    stands_out = (names >= PLACEHOLDER_NAMES) & (other_repeats <= MOST_SHARED * other_values)
    return np.isin(value, value[firsts[stands_out]])


def _name_hashes(profiles: Profiles) -> Array:
    """For each profile, a MinHash of its name, which most of the name's spellings share."""
    if profiles.name is None:
        return np.arange(len(profiles))
    return np.asarray(profiles.store.arrays(profiles.columns[profiles.name].signatures, "0")[0][profiles.rows])


def _odds_by_look(source: Array, length: Array, ending: Array, sources: int) -> Array:
    """For each source, the log odds that an id like its own is equal to another for a reason."""
    odds = np.full(sources, float(COUNTED_ODDS))
    order = np.argsort(source, kind="stable")
    for own, rows in enumerate(np.split(order, np.searchsorted(source[order], np.arange(1, sources)))):
        if len(rows):
            numbers, usual_length = distinct(ending[rows][ending[rows] >= 0]), np.median(length[rows])
            is_dense = len(numbers) > 2 and np.median(np.diff(numbers)) <= COUNTER_STEP
            if not is_dense and not (len(numbers) and usual_length <= COUNTER_DIGITS):
                odds[own] = LONG_ODDS if usual_length >= LONG_ID else SHORT_ODDS
    return odds
