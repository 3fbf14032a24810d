"""What is known of each field before a site is seen: its names, and what its values are like."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from untemplate.engine.learn.seeds.forms import letters, number_of
from untemplate.engine.learn.seeds.meaning import FieldNames, Meaning
from untemplate.engine.learn.seeds.shapes import Shape, shape, shape_distance, terms
from untemplate.engine.learn.seeds.similarity import Similarity
from untemplate.engine.values.folding import script_of
from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.schemas.fields import Field, Fields, core_fields, identifying_fields
from untemplate.schemas.records import Seed, Values

# More records would not change what a field is like.
PROFILED_RECORDS = 400
SHAPES_KEPT, COMMON_WORDS = 30, 20
# Bounds on the work: the values taken from one record, and the numbers that give a field's magnitude.
VALUES_PER_RECORD, NUMBERS_SIZED = 20, 100


class FieldProfile:
    def __init__(
        self, name: str, field: Field, records: Sequence[Values], is_core: bool, is_child: bool, meaning: Meaning
    ) -> None:
        self.name, self.field, self.is_core, self.is_child = name, field, is_core, is_child
        self.kind, self.format = meaning
        every = [values for record in records if (values := record.get(name))]
        self.similarity = Similarity(field, [value for values in every for value in values])
        self.records = every[:: len(every) // PROFILED_RECORDS + 1]
        self.values = [value for values in self.records for value in values[:VALUES_PER_RECORD]]
        self.count = float(np.mean([len(values) for values in self.records])) if every else math.nan
        self.spellings = {letters(value) for value in self.values}
        self.variety = len(self.spellings) / len(self.values) if every else math.nan
        shapes = np.array([shape(value) for value in self.values] or [Shape._make([math.nan] * len(Shape._fields))])
        self.shape, self.length_spread = Shape(*shapes.mean(axis=0).tolist()), float(shapes[:, 0].std())
        self.shapes = shapes[:: len(shapes) // SHAPES_KEPT + 1]
        self.terms = Counter(
            term for values in self.records for term in frozenset().union(*map(terms, values[:VALUES_PER_RECORD]))
        )
        self.has_digits = bool(every) and all(any(map(str.isdigit, value)) for value in self.values)

    @cached_property
    def familiarity(self) -> float:
        """The share of a known value's words that other known records have too."""
        shares = [sum(self.terms[term] > 1 for term in own) / len(own) for own in map(terms, self.values) if own]
        return float(np.mean(shares)) if len(self.records) > 1 and shares else math.nan

    @cached_property
    def common_words(self) -> list[str]:
        if self.field.type != "text":
            return []
        recurring = [word for word, count in self.terms.items() if count > 1 and len(word) > 1 and word.isalpha()]
        return sorted(recurring, key=lambda word: (-self.terms[word], word))[:COMMON_WORDS]

    @cached_property
    def unevenness(self) -> float:
        """How far the known values differ in shape. ISBNs hardly do, and the stock numbers of five shops do much."""
        return float(shape_distance(self.shapes, self.shape).mean()) if len(self.records) > 1 else math.nan

    @cached_property
    def magnitude(self) -> float:
        sizes = [
            math.log1p(abs(n)) for v in self.values[:NUMBERS_SIZED] if self.similarity.numeric and (n := number_of(v))
        ]
        return float(np.median(sizes)) if sizes else math.nan

    def familiar(self, words: frozenset[str]) -> float:
        return len(self.terms.keys() & words) / len(words) if words else 0.0


@cache
def _built_in_taxonomy() -> Taxonomy:
    return Taxonomy()


class FieldProfiles:
    """The fields of one kind of record: the project's own, or the children of one records field."""

    def __init__(
        self,
        fields: Fields,
        seeds: Sequence[Seed],
        labels: Mapping[str, Sequence[str]] = {},
        taxonomy: Taxonomy | Sequence[Path] = (),
        parent: str | None = None,
        examples: Sequence[Values] = (),
    ) -> None:
        """`labels` are what other sites call the fields. Their `examples` stand in where no seed has a value."""
        self.declared, self.parent, self.labels, self.seeds = fields, parent, labels, seeds
        self.taxonomy = (
            taxonomy if isinstance(taxonomy, Taxonomy) else Taxonomy(taxonomy) if taxonomy else _built_in_taxonomy()
        )
        self.lists = {name: field for name, field in fields.items() if field.fields}
        self.prose = {name: field for name, field in fields.items() if field.prose}
        prefix = "" if parent is None else f"{parent}."
        own = {name: field for name, field in fields.items() if name not in self.lists and name not in self.prose}
        core, records = core_fields(own), [seed.values for seed in seeds]
        seeded = {name for record in records for name in record}
        records += [example for example in examples if seeded.isdisjoint(example)]
        self.names = FieldNames(own, core, {name: labels.get(prefix + name, ()) for name in own}, self.taxonomy)
        self.fields = {
            prefix + name: FieldProfile(
                prefix + name, field, records, name in core, parent is not None, self.names.meaning(at)
            )
            for at, (name, field) in enumerate(own.items())
        }
        self.core = [name for name, profile in self.fields.items() if profile.is_core]
        self.identifying = [prefix + name for name in identifying_fields(own)]
        self.place_of = {name: at for at, name in enumerate(self.fields)}

    @property
    def has_values(self) -> bool:
        return any(profile.values for profile in self.fields.values())

    def for_pages_titled(self, titles: str) -> "FieldProfiles":
        """Names in one script say nothing of the length, shape or words of names in another."""
        texts = (core for core in self.fields.values() if core.is_core and core.field.type == "text")
        foreign = {core.name for core in texts if script_of("".join(core.values)) not in ("", script_of(titles))}
        if not foreign:
            return self
        seeds = [replace(s, values={n: v for n, v in s.values.items() if n not in foreign}) for s in self.seeds]
        return FieldProfiles(self.declared, seeds, self.labels, self.taxonomy)

    def children(self, name: str) -> "FieldProfiles":
        field = self.lists[name]
        seeds = [child for seed in self.seeds for child in child_seeds(seed, name)]
        return FieldProfiles(field.fields, seeds, self.labels, self.taxonomy, parent=name)


def child_seeds(seed: Seed, name: str) -> list[Seed]:
    """A seed's children as seeds of their own, with their fields named like cast.name."""
    return [
        Seed({f"{name}.{inner}": values for inner, values in child.items() if values}, seed.origin, seed.page)
        for child in seed.children.get(name, ())
        if any(child.values())
    ]
