"""Pairing the records that have changed: each earlier version with at most one later one, by the values they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import fuzz

from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field, Fields, leaf_fields, naming_fields
from untemplate.schemas.guard import is_most

# A name or an id says twice as much of which record is meant as another text does, and a number half as much.
NAMING_WEIGHT, VOLATILE_WEIGHT = 2.0, 0.5
# From this share of common letters on, in percent, a text was edited rather than replaced.
EDITED = 85
# Only a bound on the work: a value that more records have proposes no pairs.
MOST_HOLDERS = 50

_digits = re.compile(r"\d+").findall


def is_volatile(field: Field) -> bool:
    """Prices, counts, dates and the like may all change overnight with nothing wrong."""
    return field.type not in ("text", "id", "phone", "url")


@dataclass
class Version:
    """A record, or a child, as one run read it."""

    page: str
    row: int
    is_alone: bool  # its page has no other, so the page is about it
    among: int  # how many its list has; for one that is alone, its site
    # By field and value: how well the value sets it apart, from 1 if no other has it down to 0 if all have.
    values: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def list_page(self) -> str | None:
        return None if self.is_alone else self.page

    @cached_property
    def keys(self) -> set[str]:
        """Of all fields together, since two fields may have been swapped."""
        return {_key(text) for texts in self.values.values() for text in texts}


def _key(text: str) -> str:
    return key(text) or text


class Matcher:
    def __init__(self, fields: Fields, unchanged_pages: Collection[str] = ()) -> None:
        self.leaves, self.unchanged_pages = leaf_fields(fields), unchanged_pages
        self.names = set(naming_fields(fields))

    def pair(self, old: Mapping[int, Version], new: Mapping[int, Version]) -> dict[int, int]:
        """For each new version that continues an old one, the number of that one. The surest go first."""
        alike = {
            (was, now): likeness
            for was, now in self._candidates(old, new)
            if (likeness := self._likeness(old[was], new[now])) is not None
        }
        ranked = []
        for was, now in alike.keys() - self._namesakes(alike, old, new):
            distance = old[was].page != new[now].page, abs(old[was].row - new[now].row)
            ranked.append((-round(alike[was, now], 6), distance, was, now))
        pairs: dict[int, int] = {}
        taken = set()
        for *_, was, now in sorted(ranked):
            if was not in taken and now not in pairs:
                pairs[now] = was
                taken.add(was)
        return pairs

    def _candidates(self, old: Mapping[int, Version], new: Mapping[int, Version]) -> Iterator[tuple[int, int]]:
        holders: dict[object, list[int]] = defaultdict(list)
        for was, version in old.items():
            for clue in _clues(version):
                holders[clue].append(was)
        for now, version in new.items():
            groups = (holders.get(clue, ()) for clue in _clues(version))
            yield from {(was, now) for group in groups if len(group) <= MOST_HOLDERS for was in group}

    def _namesakes(
        self, pairs: Collection[tuple[int, int]], old: Mapping[int, Version], new: Mapping[int, Version]
    ) -> set[tuple[int, int]]:
        """The pairs that are two things of one name. If most of a list looks so, it is misread or rewritten instead."""
        doubted = [(was, now) for was, now in pairs if self._shares_only_name(old[was], new[now])]
        counts = Counter(new[now].list_page for now in {now for _, now in doubted})
        return {(was, now) for was, now in doubted if not is_most(counts[new[now].list_page], new[now].among)}

    def _shares_only_name(self, old: Version, new: Version) -> bool:
        """Whether it has several other fields, a text among them, and all were replaced."""
        if _is_own_page(old, new) or (old.page == new.page and old.page in self.unchanged_pages):
            return False
        others = (old.values.keys() & new.values.keys()) - self.names
        if len(others) < 2 or all(is_volatile(self.leaves.get(name, Field())) for name in others):
            return False
        return not any(self._stays(name, text, new, False) for name in others for text in old.values[name])

    def _stays(self, name: str, text: str, new: Version, is_own_page: bool) -> bool:
        is_text = self.leaves.get(name, Field()).type == "text"
        return _key(text) in new.keys or (is_text and _is_edited(text, new.values.get(name, {}), is_own_page))

    def _likeness(self, old: Version, new: Version) -> float | None:
        """The weight of the old values that stayed, less that of those that were replaced. None for another record."""
        is_own_page = _is_own_page(old, new)
        kept = replaced = 0.0
        is_renamed = is_recoded = has_its_id = False
        for name, texts in old.values.items():
            leaf = self.leaves.get(name, Field())
            is_id = leaf.type == "id" and not leaf.many and "." not in name
            for text, rarity in texts.items():
                weight = self._weight(name, leaf) * rarity / len(texts)
                if self._stays(name, text, new, is_own_page):
                    kept += weight
                    has_its_id |= is_id and rarity == 1
                elif name in new.values and (name in self.names or not is_volatile(leaf)):
                    replaced += weight
                    is_renamed |= name in self.names
                    is_recoded |= is_id
        if old.page == new.page and old.page in self.unchanged_pages:
            return kept  # the page says what it said, and only the rules differ
        if is_own_page:
            is_same = has_its_id or (kept and kept >= replaced)
            return kept - replaced if is_same and not (is_renamed and is_recoded) else None
        # A name that other rows have too, such as "Members only", does not make a row with its own id another one.
        is_masked = (
            has_its_id
            and kept > NAMING_WEIGHT
            and all(rarity < 1 for name in self.names for rarity in new.values.get(name, {}).values())
        )
        return kept - replaced if (kept > replaced or is_masked) and not is_recoded else None

    def _weight(self, name: str, leaf: Field) -> float:
        if name in self.names or leaf.type == "id":
            return NAMING_WEIGHT
        return VOLATILE_WEIGHT if is_volatile(leaf) else 1.0


def _is_own_page(old: Version, new: Version) -> bool:
    return old.page == new.page and old.is_alone and new.is_alone


def _clues(version: Version) -> list[object]:
    """Two versions are compared if they have one of these in common: a value, a value on a page, or a place."""
    return [*version.keys, *((version.page, value) for value in version.keys), (version.page, version.row)]


def _is_edited(text: str, others: Collection[str], is_own_page: bool) -> bool:
    """Another number makes another thing, as in a series. On its own page, a text may also gain or lose words."""
    compare = fuzz.partial_ratio if is_own_page else fuzz.ratio
    for other in others:
        ours, theirs = _digits(text), _digits(other)
        has_same_numbers = ours == theirs or (is_own_page and not (ours and theirs))
        if has_same_numbers and compare(_key(text), _key(other)) >= EDITED:
            return True
    return False
