"""Describe the scopes of a template with all the features that scopes have.

With no seed on the pages, no feature of a record's scope knows the fields. So naming them never loses a list.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from untemplate.engine.learn.features.feature import (
    FALLS,
    RISES,
    UNKNOWN,
    Feature,
    Features,
    add_comparisons,
    mean,
    measure,
)
from untemplate.engine.learn.features.name_reader import NameReader
from untemplate.engine.learn.features.pages import FOUND_SEEDS, PAGES, FoundSeeds, Pages
from untemplate.engine.learn.features.path import SELECTOR
from untemplate.engine.learn.features.row_contents import ALIKE, RowReader
from untemplate.engine.learn.features.rows import ROWS, SEEDED_ROWS, Places, RowSample, SeededRows
from untemplate.engine.learn.propose.scopes import Scope
from untemplate.engine.learn.seeds.alignment import Alignment
from untemplate.engine.learn.seeds.profiles import FieldProfiles
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.slots import Slots

# Bounds on the work: the pages of a scope, and the pieces of a typical child, that are looked at.
PAGES_EXAMINED, PIECES_NAMED = 6, 30


class ScopeContext(NamedTuple):
    profiles: FieldProfiles
    slots: Slots
    explained: Sequence[StudiedPage] = ()  # pages that an earlier template reads
    parent_values: Places = {}  # for children: where their parent's single values stand


class ChildRows(NamedTuple):
    sample: RowSample
    names: NameReader
    parent_values: Places


def _hold_parent_values(children: ChildRows) -> float:
    sample = children.sample
    places = (children.parent_values.get(page) for page in sample.lists)
    return mean(
        any(sample.row_at(page, element) is not None for element in own)
        for page, own in zip(sample.lists, places, strict=True)
        if own
    )


def _fields_named(children: ChildRows) -> float:
    row = children.sample.typical[0]
    named = [children.names.of_piece(row.page, piece).best for piece in row.pieces[:PIECES_NAMED]]
    return mean(map(max, zip(*named, strict=True)))


CHILDREN: list[Feature[ChildRows]] = [
    Feature("rows: hold a value of their parent", _hold_parent_values, FALLS, least_weight=5),
    Feature("rows: fields named", _fields_named, RISES),
]


class Rivals(NamedTuple):
    """One scope among all that were proposed."""

    scope: Scope
    described: Mapping[Scope, Features]
    largest_list: Features
    context: ScopeContext


def _records_left_out(rivals: Rivals) -> float:
    name, own = "rows: complete count", rivals.described[rivals.scope.same_as or rivals.scope]
    if name not in own:
        return UNKNOWN
    same = (other for scope, other in rivals.described.items() if scope.alignment is rivals.scope.alignment)
    return math.sqrt(1 - math.exp(own[name] - max(other.get(name, 0) for other in same)))


def _evidence_in_a_heading(rivals: Rivals) -> float:
    return max(own.get("seeds: evidence", 0) * own.get("seeds: in the heading", 0) for own in rivals.described.values())


def _of_largest_list(name: str) -> Feature[Rivals]:
    return Feature(f"largest list: {name}", lambda rivals: rivals.largest_list.get(f"rows: {name}", UNKNOWN))


RIVALS: list[Feature[Rivals]] = [
    Feature("page: is one record", lambda rivals: rivals.scope.rows is None),
    Feature("page: of children", lambda rivals: rivals.context.profiles.parent is not None),
    Feature("page: after another template", lambda rivals: bool(rivals.context.explained)),
    Feature("page: best evidence in a heading", _evidence_in_a_heading),
    Feature("rows: records left out", _records_left_out, FALLS, least_weight=1.5),
    *map(
        _of_largest_list, ("text share", "a page", "aside", "values", "labelled apart", "linked", "after the heading")
    ),
]


def _needs_a_part(scope: Scope) -> bool:
    """A record that lacks the part would be lost. No table row with data lacks a cell."""
    return ":has(" in scope.selector[-1].css.removesuffix(":has(> td)")


ROW_WORDING: list[Feature[Scope]] = [
    Feature("path: needs a part", _needs_a_part, FALLS),
    Feature("path: with siblings", lambda scope: bool(scope.rows and scope.rows.siblings)),
    Feature("path: by heading", lambda scope: bool(scope.rows and scope.rows.under)),
]

_OF_DIVISIONS: list[Feature[Any]] = [*PAGES, *FOUND_SEEDS, *ROWS, *SEEDED_ROWS, *CHILDREN]
SCOPES: list[Feature[Any]] = [*_OF_DIVISIONS, *RIVALS, *SELECTOR, *ROW_WORDING]


def describe_scopes(scopes: Sequence[Scope], context: ScopeContext) -> list[Features]:
    described = _describe_divisions([scope for scope in scopes if scope.same_as is None], context)
    add_comparisons(_OF_DIVISIONS, list(described.values()))
    lists = [own for own in described.values() if own.get("rows: alike", 0) > ALIKE]
    if any(outline.length for outline in context.slots.outlines):  # what a reader sees counts before any script's data
        lists = [own for own in lists if not own["rows: in JSON"]]
    largest = max(lists, key=lambda own: own["rows: text share"] * (1 - own["rows: aside"]), default={})
    every = []
    for scope in scopes:
        features = described[scope.same_as or scope] | measure(RIVALS, Rivals(scope, described, largest, context))
        if scope.rows:
            features |= measure(SELECTOR, scope.selector) | measure(ROW_WORDING, scope)
        every.append(features)
    return every


def _describe_divisions(scopes: Sequence[Scope], context: ScopeContext) -> dict[Scope, Features]:
    """Scopes share their pages and their seeds, so each of those is described once."""
    profiles, slots = context.profiles, context.slots
    explained = {piece.place for page in context.explained for piece in page.outline.pieces}
    reader, names = RowReader(slots), NameReader(profiles.names, len(profiles.fields))
    of_pages: dict[tuple[StudiedPage, ...], Features] = {}
    of_seeds: dict[Alignment | None, Features] = {None: {}}
    described = {}
    for scope in scopes:
        pages = tuple(page for page, division in scope.divisions.items() if division.count)[:PAGES_EXAMINED]
        if pages not in of_pages:
            of_pages[pages] = measure(PAGES, Pages([page.outline for page in pages], slots))
        if scope.alignment and scope.alignment not in of_seeds:
            of_seeds[scope.alignment] = measure(FOUND_SEEDS, FoundSeeds(scope.alignment, profiles, slots, explained))
        features = described[scope] = of_pages[pages] | of_seeds[scope.alignment]
        if scope.rows and pages:
            sample = RowSample(scope, reader)
            features |= measure(ROWS, sample)
            if scope.alignment:
                features |= measure(SEEDED_ROWS, SeededRows(sample, scope.alignment))
            if profiles.parent:
                features |= measure(CHILDREN, ChildRows(sample, names, context.parent_values))
    return described
