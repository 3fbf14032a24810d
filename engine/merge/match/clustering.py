"""Entities from scored pairs. Two groups join only if their pairs agree on the whole, so one link cannot chain them."""

from dataclasses import dataclass, field

import numpy as np

from untemplate.engine.arrays import Array, best, distinct, group_sums, number, occurrences, pack
from untemplate.engine.merge.match.ids import IdColumns
from untemplate.engine.merge.match.links import Links
from untemplate.engine.merge.match.pairs import Pairs, components

# Linked records are all compared with each other up to twice this many; beyond that, each with a sample.
CHECKS = 6
# A little over a half, so that one certain link does not outweigh one certain non-link.
LEAST_MEAN_PROBABILITY = 0.55


def pairs_to_check(component: Array) -> Array:
    """Pairs within each connected component, packed."""
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(group_sums(component) > 2))
    order = shuffled[np.argsort(component[shuffled], kind="stable")]
    place, size = occurrences(component[order]), group_sums(component[order])
    start = np.arange(len(order)) - place
    pairs = [pack(order, order[start + (place + step) % size])[step < size] for step in range(1, CHECKS + 1)]
    return distinct(np.concatenate(pairs))


@dataclass(slots=True)
class _Group:
    members: list[int]
    ids: list[set[tuple[int, int]]]  # for each id field
    apart: set[int]  # records that a reviewer keeps out
    ties: dict[int, tuple[float, int]] = field(default_factory=dict)  # other group -> total probability, pairs


def cluster(ids: IdColumns, pairs: Pairs, probability: Array, links: Links) -> Array:
    """A label for each profile. Pairs come best first."""
    size, left, right, (same, different) = len(ids.profiles), pairs.left, pairs.right, links
    probability = probability * ~pairs.barred
    linked = probability > 0.5
    label = components(size, np.append(left[linked], same[:, 0]), np.append(right[linked], same[:, 1]))
    inside = label[left] == label[right]
    troubled = np.zeros(size, bool)
    troubled[label[left[inside & ~linked]]] = True
    troubled[label[different[:, 0]]] = True
    for column in ids.columns:
        variants = label[column.holder[best(number(label[column.holder], column.value))]]
        troubled[variants[group_sums(variants) > 1]] = True

    # Components in which every pair agrees are entities already. The rest are built again, link by link.
    records = np.flatnonzero(troubled[label])
    rows = np.flatnonzero(inside & troubled[label[left]])
    values = [column.values_of(records) for column in ids.columns]
    groups = {record: _Group([record], own, set()) for record, *own in zip(records.tolist(), *values, strict=True)}
    home = {record: record for record in groups}
    for a, b in different.tolist():
        if a in groups and b in groups:
            groups[a].apart.add(b)
            groups[b].apart.add(a)
    for a, b, chance in zip(left[rows].tolist(), right[rows].tolist(), probability[rows].tolist(), strict=True):
        groups[a].ties[b] = groups[b].ties[a] = (chance, 1)
    shared = rows[pairs.same_id[rows]]
    for a, b in [*same.tolist(), *zip(left[shared].tolist(), right[shared].tolist(), strict=True)]:
        if a in home and home[a] != home[b] and not _kept_apart(groups[home[a]], home[b], home):
            _join(groups, home, home[a], home[b], is_certain=True)
    rows = rows[linked[rows]]
    for a, b in zip(left[rows].tolist(), right[rows].tolist(), strict=True):
        if home[a] != home[b] and _belong_together(groups, home, ids, home[a], home[b]):
            _join(groups, home, home[a], home[b])
    label[records] = size + np.array(list(home.values()), np.int64)
    return label


def _kept_apart(group: _Group, other: int, home: dict[int, int]) -> bool:
    return any(home[record] == other for record in group.apart)


def _belong_together(groups: dict[int, _Group], home: dict[int, int], ids: IdColumns, a: int, b: int) -> bool:
    total, count = groups[a].ties[b]
    return (
        total > (LEAST_MEAN_PROBABILITY * count if count > 1 else 0)
        and not any(
            column.conflict(ours, theirs)
            for column, ours, theirs in zip(ids.columns, groups[a].ids, groups[b].ids, strict=True)
        )
        and not _kept_apart(groups[a], b, home)
    )


def _join(groups: dict[int, _Group], home: dict[int, int], a: int, b: int, is_certain: bool = False) -> None:
    """Records that are certainly one thing may have different names, so to match any of them is to match all."""
    if len(groups[a].members) < len(groups[b].members):
        a, b = b, a
    kept, gone = groups[a], groups.pop(b)
    kept.members += gone.members
    kept.apart |= gone.apart
    home.update(dict.fromkeys(gone.members, a))
    for ours, theirs in zip(kept.ids, gone.ids, strict=True):
        ours |= theirs
    for other, (total, count) in gone.ties.items():
        del groups[other].ties[b]
        if other != a:
            tie = total, count
            if before := kept.ties.get(other):
                tie = max(before, tie, key=_mean) if is_certain else (before[0] + total, before[1] + count)
            kept.ties[other] = groups[other].ties[a] = tie


def _mean(tie: tuple[float, int]) -> float:
    return tie[0] / tie[1]
