"""Which children of an entity's records are the same child. Two children of one record never are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from untemplate.engine.merge.names import SLIP_LENGTHS, is_dense, numbers_in
from untemplate.engine.values.folding import fold, has_han, tokens
from untemplate.schemas.fields import Field, Fields, core_fields

# A child is compared with this many of those whose names have most in common with its own.
NEAREST = 5

Child = dict[str, dict[str, str]]
"""For each filled field: the key of each value -> its text."""


def match_children(lists: Sequence[Sequence[Child]], fields: Fields, may_add: Sequence[bool]) -> list[list[int]]:
    """The position of each child in the merged list, or -1. The first list sets the order.

    A child that no earlier list has goes to the end, if its list may add any.
    """
    core, merged, positions = core_fields(fields), list[Child](), []
    for children, adds in zip(lists, may_add, strict=True):
        found, taken = [-1] * len(children), set[int]()
        for index, position in _proposals(children, merged, fields, core, found, taken):
            if found[index] < 0 and position not in taken:
                found[index] = position
                taken.add(position)
        for index, child in enumerate(children):
            if found[index] >= 0:
                merged[found[index]] = child | merged[found[index]]
            elif adds:
                found[index] = len(merged)
                merged.append(child)
        positions.append(found)
    return positions


def _proposals(
    children: Sequence[Child], merged: list[Child], fields: Fields, core: list[str], found: list[int], taken: set[int]
) -> Iterator[tuple[int, int]]:
    """Pairs of a child and a merged one, surest first. The caller fills `found` and `taken` meanwhile."""
    equal: dict[object, list[int]] = defaultdict(list)
    for position in reversed(range(len(merged))):
        equal[_keys(merged[position], list(fields))].append(position)
    for index, child in enumerate(children):
        if positions := equal.get(_keys(child, list(fields))):
            yield index, positions.pop()
    names = {position: _name(child, core) for position, child in enumerate(merged) if position not in taken}
    if not names or -1 not in found:
        return
    ours, theirs = (Counter(_keys(child, core) for child in side) for side in (children, merged))
    known: dict[object, list[int]] = defaultdict(list)  # by a name or an id
    clues = [core, *([name] for name, field in fields.items() if field.type == "id")]
    for position in names:
        for clue in clues:
            known[_keys(merged[position], clue)].append(position)
    scored = []
    for index, child in enumerate(children):
        if found[index] < 0:
            near = {
                position
                for clue in clues
                if any(name in child for name in clue)
                for position in known[_keys(child, clue)]
            }
            near |= {hit[2] for hit in process.extract(_name(child, core), names, scorer=fuzz.WRatio, limit=NEAREST)}
            for position in near:
                recurs = max(ours[_keys(child, core)], theirs[_keys(merged[position], core)]) > 1
                if score := _score(child, merged[position], fields, core, recurs):
                    scored.append((-score, abs(index - position), index, position))
    yield from (pair[2:] for pair in sorted(scored))


def _keys(child: Child, names: list[str]) -> tuple[object, ...]:
    return tuple((name, *sorted(child[name])) for name in names if name in child)


def _name(child: Child, core: list[str]) -> str:
    return " ".join(word for name in core for text in child.get(name, {}).values() for word in _words(text))


def _score(ours: Child, theirs: Child, fields: Fields, core: list[str], name_recurs: bool) -> int:
    """How sure it is that two children are one; 0 if they are not.

    A name that each list has once is enough, whatever the sites say besides. Any other needs no field against it.
    """
    agrees = {name: _agree(ours[name], theirs[name], fields[name]) for name in ours if name in theirs}
    if ids := [agreed for name, agreed in agrees.items() if fields[name].type == "id"]:
        return 4 * len(fields) * all(ids)
    named = [name for name in core if name in agrees]
    if not all(agrees[name] for name in named):
        return 0
    is_equal = bool(named) and _keys(ours, core) == _keys(theirs, core)
    is_opposed = any(not agreed and fields[name].type != "money" for name, agreed in agrees.items())
    if is_opposed and (name_recurs or not is_equal):
        return 0
    return 2 * len(fields) * is_equal + sum(agrees.values())


def _agree(ours: dict[str, str], theirs: dict[str, str], field: Field) -> bool:
    if field.type == "date":
        return any(a.startswith(b) or b.startswith(a) for a in ours for b in theirs)
    if not ours.keys().isdisjoint(theirs):
        return True
    return field.type == "text" and any(_is_respelling(a, b) for a in ours.values() for b in theirs.values())


@lru_cache(4096)
def _words(text: str) -> list[str]:
    return tokens(fold(text))


def _is_respelling(ours: str, theirs: str) -> bool:
    """A slip, another order, an initial, a second language or a cut. Blue is not Light Blue, nor 15 mg 1.5 mg."""
    short, long = sorted((ours, theirs), key=lambda text: len("".join(_words(text))))
    few, many = _words(short), _words(long)
    if few and short.rstrip().endswith(("...", "…")):
        return "".join(many).startswith("".join(few))
    if not few or set(numbers_in(few, fold(short))) != set(numbers_in(many, fold(long))):
        return False
    lacked, extra = (list((Counter(a) - Counter(b)).elements()) for a, b in ((few, many), (many, few)))
    if not lacked:
        is_chinese = bool(has_han(short))
        return (
            not extra or (len(few) > 1 and not is_chinese) or all(bool(has_han(word)) != is_chinese for word in extra)
        )
    if len(lacked) < len(few) and all(len(word) == 1 and any(other[0] == word for other in extra) for word in lacked):
        return not has_han(short)
    slips = 0 if is_dense(short) else sum(len("".join(few)) >= length for length in SLIP_LENGTHS)
    return bool(OSA.distance("".join(few), "".join(many)) <= slips)
