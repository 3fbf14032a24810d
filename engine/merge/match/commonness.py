"""How many other things have each record's value. Sharing a rare value says much, and sharing a common one little."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import Array, best, combine, number
from untemplate.engine.merge.match.blocking import GROUP
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.priors import Kind, Priors, kind_of, length_class
from untemplate.engine.merge.match.profiles import ProfileColumn, Profiles
from untemplate.engine.merge.store import Store

# How often things share a value is taken from the priors until a project has about this many records.
PRIOR_RECORDS = 10
# However many values are unique, the next may not be. Names and codes are meant to be, and other values are not.
LEAST_NAMESAKES, LEAST_NAMESAKES_OF_UNIQUE = 0.02, 0.002
# Names that share no more than this many of eight MinHashes are those of different things.
UNLIKE_HASHES = 2


class Commonness(NamedTuple):
    """What the model needs to know of a field."""

    kind: Kind
    tolerated: Level  # up to this level two values are one, sloppily written; beyond it they contradict each other
    filled: int  # profiles that have it, and one
    namesakes: Array  # for each profile: how many other entities have its value
    code_namesakes: Array  # and its rarest number


def commonness_of(profiles: Profiles, priors: Priors) -> list[Commonness]:
    store, names = profiles.store, profiles.columns[profiles.name] if profiles.name is not None else None
    calls = [
        (column.signatures, names.signatures if names and column is not names else None, profiles.file)
        for column in profiles.columns
    ]
    found = []
    for column, parts in zip(profiles.columns, store.each(count_namesakes, calls), strict=True):
        kind = kind_of(column.field)
        seen, unseen, length = store.arrays([parts["namesakes"]], "seen", "unseen", "length")
        [coded] = store.arrays([parts["namesakes"]], "code") if kind == "name" else [seen]
        filled = int(np.count_nonzero(length)) + 1
        # The evidence grows with the number of pairs, so the prior fades with the square.
        prior = priors.sharing[kind] * filled * (PRIOR_RECORDS / (PRIOR_RECORDS + filled)) ** 2
        least = LEAST_NAMESAKES_OF_UNIQUE if kind in ("name", "code") else LEAST_NAMESAKES
        namesakes = seen + np.maximum(unseen, least) + prior.astype(np.float32)[length_class(length)]
        found.append(Commonness(kind, _tolerated(column), filled, namesakes, coded))
    return found


def _tolerated(column: ProfileColumn) -> Level:
    return Level.SIMILAR if column.field.type == "text" and not column.field.core else Level.EXTENDED


def count_namesakes(store: Store, signatures: list[str], names: list[str] | None, profiles: str) -> dict[str, pa.Table]:
    """For each profile: the other entities `seen` with its value, those still `unseen`, and those with its `code`.

    Two holders of a value are different entities if one source has both, or if their names are unlike.
    """
    rows, source = store.arrays([profiles], "record", "source")
    cell, code, length = (column[rows] for column in store.arrays(signatures, "cell", "code", "length"))
    seen, unseen, coded = np.zeros((3, len(rows)), np.float32)
    holders = np.flatnonzero(cell)
    seen[holders], unseen[holders] = _within_sources(source[holders], cell[holders])
    if names:
        hashes = np.stack(store.arrays(names, *map(str, range(GROUP))), axis=1)[rows[holders]]
        others, more = _under_other_names(hashes, cell[holders])
        seen[holders], unseen[holders] = np.maximum(seen[holders], others), np.maximum(unseen[holders], more)
    holders = np.flatnonzero(code)
    others, more = _within_sources(source[holders], code[holders])
    coded[holders] = others + max(more, 1 / (len(holders) + 1), LEAST_NAMESAKES)
    return {"namesakes": pa.table({"seen": seen, "unseen": unseen, "code": coded, "length": length})}


def _within_sources(source: Array, values: Array) -> tuple[Array, float]:
    value, listing = number(values), number(combine(values, source))
    counts = np.bincount(listing)
    return np.bincount(value[best(listing)], counts - 1)[value], _unseen(counts)


def _under_other_names(names: Array, values: Array) -> tuple[Array, float]:
    """Goes through each value's holders and counts how often the name changes. One change may be a pair's own."""
    value = number(values)
    order = np.argsort(value, kind="stable")
    order = order[names[order, 0] != 0]
    same_value = np.flatnonzero(value[order[1:]] == value[order[:-1]])
    ours, theirs = order[same_value], order[same_value + 1]
    is_unlike = (names[ours] == names[theirs]).sum(1) <= UNLIKE_HASHES
    changes = np.bincount(value[ours[is_unlike]], minlength=int(value.max(initial=-1)) + 1)
    return np.maximum(changes - 1, 0)[value], _unseen(changes + 1)


def _unseen(counts: Array) -> float:
    """Good-Turing: values seen twice show how often one that was seen once will come again."""
    return min(float(2 * np.sum(counts == 2) / (np.sum(counts == 1) + 1)), 1)
