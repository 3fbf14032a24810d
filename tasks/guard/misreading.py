"""Signs that a rule reads the wrong place, where no share shows it: in numbers and in new records."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from untemplate.engine.values import typed_key
from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Values
from untemplate.schemas.runs import Symptom
from untemplate.tasks.guard.comparison import Comparison, Pair, is_volatile
from untemplate.tasks.guard.shares import SEVERAL, Change, examples_of

# A shape that fewer of a field's values had than this is foreign to it.
RARE_SHAPE = 0.01
# Two values look swapped if their outlines are this many times likelier the other way round.
SWAP_ODDS = 10


def _symptom(kind: str, name: str, what: str, pairs: Sequence[Pair], of: int, holds: bool = True) -> Symptom:
    message = f'"{name}" {what} in {len(pairs):,} of {of:,} records examined'
    found = {"count": len(pairs), "of": of, "examples": examples_of(name, pairs)}
    return Symptom.model_validate({"kind": kind, "field": name, "message": message, "holds": holds} | found)


def _holders(values: Iterable[str], name: str, record: Values) -> bool:
    """Whether the record has one of these values in another field."""
    keys = set(map(key, values))
    return any(other != name and keys.intersection(map(key, texts)) for other, texts in record.items())


def displaced(name: str, field: Field, changes: Sequence[Change], few: int) -> Symptom | None:
    """When a sale starts, the old price shifts to another field. Only a swap also moves one back."""
    shifted = [pair for pair, _ in changes if _holders(pair.new[name], name, pair.old)]
    moved = [pair for pair in shifted if not is_volatile(field) or _holders(pair.old[name], name, pair.new)]
    for kind, pairs in {"moved": moved, "shifted": shifted}.items():
        if len(pairs) >= max(few, len(changes) / 2):
            return _symptom(kind, name, "holds what another field held", pairs, len(changes), holds=kind == "moved")
    return None


def _shape(text: str, field: Field) -> bool:
    """Coarse, so that edits and new spellings keep it: whether a value is of its type, or else mostly digits."""
    if field.type in ("text", "id", "url"):
        return 2 * sum(map(str.isdigit, text)) > sum(map(str.isalnum, text))
    return bool(typed_key(text, field.type))


def _novel(name: str, pairs: Iterable[Pair]) -> list[Pair]:
    return [pair for pair in pairs if name in pair.new and pair.new[name] != pair.old.get(name)]


def misshapen(name: str, comparison: Comparison, few: int) -> Symptom | None:
    field, novel = comparison.leaves[name], _novel(name, comparison.examined)
    if len(novel) < few:
        return None
    shapes = Counter(_shape(record[name][0], field) for record in comparison.usual if name in record)
    odd = [pair for pair in novel if shapes[_shape(pair.new[name][0], field)] < RARE_SHAPE * shapes.total()]
    is_common = len(odd) >= max(few, len(novel) / 2)
    return _symptom("misshapen", name, "has values of another shape", odd, len(novel)) if is_common else None


def absent_from_arrivals(name: str, comparison: Comparison) -> Symptom | None:
    """A doubt, as there are no last good values to keep."""
    arrivals = [pair for pair in comparison.examined if not pair.old]
    if len(arrivals) < SEVERAL or any(name in pair.new for pair in arrivals):
        return None
    if comparison.sizes.get((None, name)) != comparison.sizes[None, None]:
        return None
    return _symptom("empty", name, "was never empty before, but is", arrivals, len(arrivals), holds=False)


def _outline(text: str) -> str:
    """Finer than a shape: "Page 12.50" is "a 99.99"."""
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text))


def swapped(comparison: Comparison) -> dict[str, Symptom]:
    """Fields whose new values each look like the other's. This needs no earlier version of a record."""
    novel = {name: _novel(name, comparison.examined) for name in comparison.leaves}
    seen = {
        name: Counter(_outline(record[name][0]) for record in comparison.usual if name in record)
        for name, pairs in novel.items()
        if len(pairs) >= SEVERAL
    }
    totals = {name: counts.total() for name, counts in seen.items() if counts}
    outlines = {name: {id(pair): _outline(pair.new[name][0]) for pair in novel[name]} for name in totals}

    def odds(pair: Pair, own: str, other: str) -> float:
        outline, unseen = outlines[own][id(pair)], 1 / min(totals[own], totals[other])
        return (seen[other][outline] / totals[other] + unseen) / (seen[own][outline] / totals[own] + unseen)

    found = {}
    for one, other in combinations(totals, 2):
        both = [(p, odds(p, one, other), odds(p, other, one)) for p in novel[one] if id(p) in outlines[other]]
        crossed = [pair for pair, a, b in both if min(a, b) >= 1 and a * b >= SWAP_ODDS]
        if len(crossed) >= max(SEVERAL, len(both) / 2):
            for name, like in ((one, other), (other, one)):
                found[name] = _symptom("misshapen", name, f'looks like "{like}"', crossed, len(both))
    return found
