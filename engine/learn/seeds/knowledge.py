"""What is known of each field before a site is seen: its names, and what its values are like."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from untemplate.engine.learn.seeds.similarity import Similarity, bag, letters, number_of
from untemplate.engine.values.folding import HAN, script_of
from untemplate.engine.values.taxonomy import Sense, Taxonomy, sense_similarity
from untemplate.schemas.fields import Field, Fields, core_fields
from untemplate.schemas.records import Seed, Values

Numbers = NDArray[np.float64]

# More records would not change what a field is like.
PROFILED_RECORDS = 400
SHAPES_KEPT, COMMON_WORDS = 30, 20
# Of a long text, the start shows its shape and words.
PROFILED_CHARACTERS = 300

_KINDS = [re.compile(kind).findall for kind in (r"\d", f"[{HAN}]", r"[^\w\s]", r"[A-ZÀ-ÞА-Я]", r" ")]
_PICTURE = re.compile(r"\.(?:jpe?g|png|webp|avif)\b", re.IGNORECASE).search
_SIGN = re.compile(r"[$€£¥￥₹₽元]").search
_TYPE_NAMES = {"phone": "telephone", "money": "price", "date": "date"}
SHAPE_SIZE = len(_KINDS) + 7


@lru_cache(maxsize=1 << 16)
def shape(text: str) -> tuple[float, ...]:
    """The logarithm of its length, its shares of each kind of character, and how it starts and ends."""
    start = text[:PROFILED_CHARACTERS] or " "
    is_link = start.startswith(("http", "/", "www.")) and " " not in start
    edges = start[0].isdigit(), text.endswith((".", "!", "。")), start[0].isupper()
    kinds = (math.sqrt(len(find(start)) / len(start)) for find in _KINDS)
    return math.log1p(len(text)), *kinds, *map(float, (*edges, is_link, bool(_PICTURE(start)), bool(_SIGN(start))))


def shape_distance(shapes: Numbers, other: Numbers) -> Numbers:
    apart = np.abs(shapes - other)
    distance: Numbers = apart[..., 1:].sum(axis=-1) + apart[..., 0] / 2
    return distance


@lru_cache(maxsize=1 << 16)
def terms(text: str) -> frozenset[str]:
    """Its words. A number counts by its length alone."""
    return frozenset(f"#{len(word)}" if word.isdigit() else word for word in bag(text[:PROFILED_CHARACTERS]))


class KnownField:
    def __init__(self, name: str, field: Field, records: Sequence[Values], is_core: bool, is_child: bool) -> None:
        self.name, self.field, self.is_core, self.is_child = name, field, is_core, is_child
        every = [values for record in records if (values := record.get(name))]
        self.similarity = Similarity(field, [value for values in every for value in values])
        self.records = every[:: len(every) // PROFILED_RECORDS + 1]
        self.values = [value for values in self.records for value in values[:20]]
        self.fill = len(every) / len(records) if every else math.nan
        self.count = float(np.mean([len(values) for values in self.records])) if every else math.nan
        self.spellings = {letters(value) for value in self.values}
        self.variety = len(self.spellings) / len(self.values) if every else math.nan
        shapes = np.array([shape(value) for value in self.values] or [(math.nan,) * SHAPE_SIZE])
        self.shape, self.length_spread = shapes.mean(axis=0), float(shapes[:, 0].std())
        self.shapes = shapes[:: len(shapes) // SHAPES_KEPT + 1]
        self.terms = Counter(term for values in self.records for term in frozenset().union(*map(terms, values[:20])))
        self.has_digits = bool(every) and all(any(map(str.isdigit, value)) for value in self.values)

    @cached_property
    def familiarity(self) -> float:
        """The share of a known value's words that other known records have too."""
        shares = [sum(self.terms[term] > 1 for term in own) / len(own) for own in map(terms, self.values) if own]
        return float(np.mean(shares)) if len(self.records) > 1 and shares else math.nan

    @cached_property
    def common_words(self) -> list[str]:
        recurring = [word for word, count in self.terms.items() if count > 1 and len(word) > 1 and word.isalpha()]
        return sorted(recurring, key=lambda word: (-self.terms[word], word))[
            : COMMON_WORDS * (self.field.type == "text")
        ]

    @cached_property
    def unevenness(self) -> float:
        """How far the known values differ in shape. ISBNs hardly do, and the stock numbers of five shops do much."""
        return float(shape_distance(self.shapes, self.shape).mean()) if len(self.records) > 1 else math.nan

    @cached_property
    def magnitude(self) -> float:
        sizes = [math.log1p(abs(n)) for v in self.values[:100] if self.similarity.numeric and (n := number_of(v))]
        return float(np.median(sizes)) if sizes else math.nan

    def familiar(self, words: frozenset[str]) -> float:
        return len(self.terms.keys() & words) / len(words) if words else 0.0


@cache
def _built_in_taxonomy() -> Taxonomy:
    return Taxonomy()


class Knowledge:
    """The fields of one kind of record: the project's own, or the children of one records field."""

    def __init__(
        self,
        fields: Fields,
        seeds: Sequence[Seed],
        labels: Mapping[str, Sequence[str]] = {},
        taxonomy: Taxonomy | Sequence[Path] = (),
        parent: str | None = None,
    ) -> None:
        """`labels` are what other sites call the fields."""
        self.declared, self.parent, self.labels, self.seeds = fields, parent, labels, seeds
        self.taxonomy = (
            taxonomy if isinstance(taxonomy, Taxonomy) else Taxonomy(taxonomy) if taxonomy else _built_in_taxonomy()
        )
        self.lists = {name: field for name, field in fields.items() if field.fields}
        self.prose = {name: field for name, field in fields.items() if field.prose}
        prefix = "" if parent is None else f"{parent}."
        own = {name: field for name, field in fields.items() if name not in self.lists and name not in self.prose}
        core, records = core_fields(own), [seed.values for seed in seeds]
        self.fields = {
            prefix + name: KnownField(prefix + name, field, records, name in core, parent is not None)
            for name, field in own.items()
        }
        self.core = [name for name, known in self.fields.items() if known.is_core]
        self.place_of = {name: at for at, name in enumerate(self.fields)}
        self._names = [
            (at, senses)
            for at, (name, field) in enumerate(own.items())
            for word in (
                name,
                *field.aliases,
                *labels.get(prefix + name, ()),
                *self._implied(name, field, name in core),
            )
            if (senses := self.taxonomy.senses(word))
        ]
        self._by_root: dict[str, list[int]] = {}
        for number, (_, senses) in enumerate(self._names):
            for root in {sense[0] for sense in senses} - {"thing"}:
                self._by_root.setdefault(root, []).append(number)
        self._matches: dict[str, Numbers | None] = {}

    def _implied(self, name: str, field: Field, is_core: bool) -> list[str]:
        """Pages call a record's core text its name or title, unless the user's word shows it to be something else."""
        is_unknown = all(sense[0][0] == "?" for sense in self.taxonomy.senses(name))
        is_name = (
            is_core
            and field.type == "text"
            and all(sense[0][0] == "?" or sense[0] in ("identity", "thing") for sense in self.taxonomy.senses(name))
        )
        return (
            ["title"]
            if is_name
            else [_TYPE_NAMES[field.type]]
            if field.type in _TYPE_NAMES and (is_unknown or field.type == "phone")
            else []
        )

    def for_pages_titled(self, titles: str) -> "Knowledge":
        """Names in one script say nothing of the length, shape or words of names in another."""
        texts = (known for known in self.fields.values() if known.is_core and known.field.type == "text")
        foreign = {known.name for known in texts if script_of("".join(known.values)) not in ("", script_of(titles))}
        if not foreign:
            return self
        seeds = [replace(s, values={n: v for n, v in s.values.items() if n not in foreign}) for s in self.seeds]
        return Knowledge(self.declared, seeds, self.labels, self.taxonomy)

    def children(self, name: str) -> "Knowledge":
        field = self.lists[name]
        seeds = [child for seed in self.seeds for child in child_seeds(seed, name)]
        return Knowledge(field.fields, seeds, self.labels, self.taxonomy, parent=name)

    def match(self, label: str) -> Numbers | None:
        """For each field: how much of its name the label says, and how much of the label that is. None for nothing."""
        if label not in self._matches:
            theirs = self.taxonomy.senses(label)
            found = None
            for number in sorted({n for sense in theirs for n in self._by_root.get(sense[0], ())}):
                at, ours = self._names[number]
                found = np.zeros((2, len(self.fields))) if found is None else found
                found[:, at] = np.maximum(found[:, at], (_said(ours, theirs), _said(theirs, ours)))
            self._matches[label] = found
        return self._matches[label]


def _said(ours: Sequence[Sense], theirs: Sequence[Sense]) -> float:
    """Deep senses are specific, so they count most."""
    said = sum(len(sense) ** 2 * max(sense_similarity(sense, other) for other in theirs) for sense in ours)
    return said / sum(len(sense) ** 2 * sense_similarity(sense, sense) for sense in ours)


def child_seeds(seed: Seed, name: str) -> list[Seed]:
    """A seed's children as seeds of their own, with their fields named like cast.name."""
    return [
        Seed({f"{name}.{inner}": values for inner, values in child.items() if values}, seed.origin, seed.page)
        for child in seed.children.get(name, ())
        if any(child.values())
    ]
