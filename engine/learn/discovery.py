"""The fields of a project that has no seeds: every site's columns, joined into one table.

What is discovered becomes seeds, and rules are learned from them as from any others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from untemplate.engine.garbage import without_collecting
from untemplate.engine.learn.choice import choose_rules
from untemplate.engine.learn.discover.columns import find_columns
from untemplate.engine.learn.discover.found import FoundColumn, free_name, snake
from untemplate.engine.learn.features.scopes import ScopeContext
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.sample import Sample
from untemplate.engine.learn.scoping import unseeded_scopes
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfiles
from untemplate.engine.learn.seeds.search import FIRST_PAGES, SeedIndex, scan
from untemplate.engine.learn.site import KINDS_TRIED, Options, learn_wrapper
from untemplate.engine.learn.trials import RuleSearch
from untemplate.engine.template.slots import Slots
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Field, Fields
from untemplate.schemas.records import DISCOVERY, Page, Seed, Values

# A wider table is no longer one that a person takes in. Children's fields count too.
MOST_FIELDS, MOST_CHILD_FIELDS, MOST_LISTS = 36, 5, 2
# The fields of a table are ranked, and this many of them say how much a template holds.
TELLING_FIELDS = 12
# A column is the field whose rule gives its values on this share of its rows.
SAME_COLUMN = 0.7
# Enough of a repeat to tell whether its rows are labelled facts.
PAGES_CHECKED, ROWS_CHECKED, PIECES_CHECKED = 3, 20, 6
# A labelled fact is its whole text, its label and its value.
TEXTS_OF_A_FACT = 3
_NAME = {"title": Field(core=True)}


class Discovery(NamedTuple):
    fields: dict[str, Field]  # best first; the first names the record
    seeds: dict[str, list[Seed]]  # by site, some of its own records, to learn its rules from


class Table(NamedTuple):
    """What one scope holds."""

    scope: Scope
    columns: list[FoundColumn]  # the first names the record
    lists: dict[str, "Table"]


def discover_fields(
    sites: Mapping[str, Iterable[Page]], declared: Fields, taxonomy: Sequence[Path] = (), scorer: Scorer | None = None
) -> Discovery:
    """Declared fields need no discovery: learning finds them by their names."""
    seeds: dict[str, list[Seed]] = {site: [] for site in sorted(sites)}
    if declared:
        return Discovery(dict(declared), seeds)
    scorer = scorer or Scorer()
    pages = {site: list(islice(sites[site], FIRST_PAGES)) for site in seeds}
    tables = {site: table for site in seeds if (table := _survey(pages[site], scorer))}
    fields: dict[str, Field] = {}
    for site, table in sorted(tables.items(), key=lambda item: -len(item[1].columns)):
        known = [seed for found in seeds.values() for seed in found]
        joined = (
            _join(table, pages[site], known, fields, Options(taxonomy=taxonomy, is_on_topic=True, scorer=scorer))
            if fields
            else {}
        )
        room = MOST_FIELDS - sum(len(field.fields) or 1 for field in fields.values())
        room -= sum(len(child.columns) for name, child in table.lists.items() if name not in fields)
        for column in table.columns:
            if column not in joined and room > 0:
                joined[column], room = free_name(column.name, fields), room - 1
                fields[joined[column]] = column.field
        for name, child in table.lists.items():
            fields.setdefault(name, Field(type="records", fields={part.name: part.field for part in child.columns}))
        seeds[site] = _as_seeds(table, joined, fields)
    return Discovery(fields, seeds)


@without_collecting()
def _survey(pages: Sequence[Page], scorer: Scorer) -> Table | None:
    """The table of the template that holds most of the site's data."""
    scanned, _ = scan(pages, [], SeedIndex([], {}, []))
    sample = Sample(scanned)
    sizes = Counter(sample.leaders.values())
    profiles = FieldProfiles(_NAME, [])
    found: list[tuple[float, Table]] = []
    for kind in sample.kinds(scanned)[:KINDS_TRIED]:
        studied = sample.study(kind)
        slots = Slots([page.outline for page in studied])
        scopes = unseeded_scopes(scorer, ScopeContext(profiles, slots), studied)
        tables = (_table(scope, profiles, slots, scorer) for scope in scopes)
        if table := next(filter(None, tables), None):
            if table.scope.rows is None:
                table.lists.update(_lists(table, scorer, slots))
            filled = sum(len(column.values) / len(column.rows) for column in table.columns[:TELLING_FIELDS])
            found.append((max(len(kind), sizes[sample.leaders[kind[0]]]) * filled, table))
    return max(found, key=lambda weighed: weighed[0])[1] if found else None


def _table(scope: Scope, profiles: FieldProfiles, slots: Slots, scorer: Scorer) -> Table | None:
    if not scope.pages:
        return None
    choice = choose_rules(RuleSearch(scope, profiles, slots, scorer), {}, needs_name=True)
    if not choice.rules:
        return None
    others = find_columns(choice)
    rows = others[0].rows if others else choice.search.rows
    name = FoundColumn.of(choice.rules[0].locator, rows, slots)
    label = name.label if scope.rows and all(name.label != other.label for other in others) else None
    name.name = free_name(snake(label or "") or ("name" if profiles.parent else "title"), {c.name for c in others})
    is_constant = len(rows) > 1 and len(set(name.values.values())) == 1
    return None if is_constant or not name.values else Table(scope, [name, *others], {})


def _lists(parent: Table, scorer: Scorer, slots: Slots) -> dict[str, Table]:
    """A repeat within a record is a records field, rather than several parallel lists."""
    profiles = FieldProfiles(_NAME, [], parent="")
    lists: dict[str, Table] = {}
    for scope in unseeded_scopes(scorer, ScopeContext(profiles, slots), parent.scope.pages):
        if (
            any(_share_inside(table.columns[0], scope) for table in lists.values())
            or _share_inside(parent.columns[0], scope) > 1 / 2
            or _holds_heading(scope)
            or _are_facts(scope, slots)
        ):
            continue
        if (table := _table(scope, profiles, slots, scorer)) and len(table.columns) > 1 and len(lists) < MOST_LISTS:
            parent.columns[1:] = [column for column in parent.columns[1:] if _share_inside(column, scope) < SAME_COLUMN]
            taken = {"entity_id", *lists, *(column.name for column in parent.columns)}
            lists[free_name(_list_name(table, slots), taken)] = table._replace(
                columns=table.columns[:MOST_CHILD_FIELDS]
            )
    return lists


def _list_name(table: Table, slots: Slots) -> str:
    """By the template's heading over its first row, or else by that row's key or class."""
    if (start := table.columns[0].rows[0].start) is None:
        return "items"
    heading = start.heading if start.heading and slots.is_constant(start.heading.text) else None
    return snake(heading.text if heading else start.attributes.get("k") or start.name) or "items"


def _are_facts(scope: Scope, slots: Slots) -> bool:
    """Rows that start with the template's own words, such as "Maker:", are the record's fields."""
    rows = [row for rows in list(scope.all_rows.values())[:PAGES_CHECKED] for row in rows[:ROWS_CHECKED]]
    facts = 0
    for row in rows:
        texts = [piece.text for piece in row.pieces[:PIECES_CHECKED] if piece.read in ("text", "own")]
        facts += len(texts) <= TEXTS_OF_A_FACT and any(map(slots.is_constant, texts[:2]))
    return 2 * facts > len(rows)


def _holds_heading(scope: Scope) -> bool:
    """The box around a page's own record is no child of it."""
    headings = ((page.outline.main_heading, division) for page, division in scope.divisions.items())
    return any(
        heading and heading.tag == "h1" and division.row_of(heading.node) is not None for heading, division in headings
    )


def _share_inside(column: FoundColumn, scope: Scope) -> float:
    found = [
        (row.page, items[0]) for row, items in zip(column.rows, column.candidate.output.items, strict=True) if items
    ]
    return sum(
        page in scope.divisions and scope.divisions[page].row_of(item.node) is not None for page, item in found
    ) / len(found)


def _join(
    table: Table, pages: Sequence[Page], seeds: Sequence[Seed], fields: Fields, options: Options
) -> dict[FoundColumn, str]:
    """Learn the site from the earlier sites' records. A column that a field's rule reads is that field."""
    flat = {name: field for name, field in fields.items() if not field.fields}
    extractor = Extractor(learn_wrapper(pages, seeds, flat, options))
    given: dict[object, set[tuple[str, str]]] = defaultdict(set)
    for page in {row.page for row in table.columns[0].rows}:
        if fit := extractor.fit(page.view):
            for record in fit.rows.values():
                given[page].update((name, letters(values[0].text)) for name, values in record.items())
    joined = {table.columns[0]: next(iter(fields))}
    for column in table.columns[1:]:
        for name in flat:
            agreeing = sum((name, letters(values[0])) in given[row.page] for row, values in column.values.items())
            if name not in joined.values() and agreeing >= SAME_COLUMN * len(column.values):
                joined.setdefault(column, name)
    return joined


def _values(row: SampledRow, columns: Mapping[FoundColumn, str], fields: Fields) -> Values:
    read = {
        name: tuple(item.text for item in row.read(column.candidate.locator))
        for column, name in columns.items()
        if name in fields
    }
    return {name: found if fields[name].many else found[:1] for name, found in read.items() if found}


def _as_seeds(table: Table, joined: Mapping[FoundColumn, str], fields: Fields) -> list[Seed]:
    seeds = []
    for row in table.columns[0].rows:
        children = {
            name: tuple(
                values
                for child in each.scope.all_rows.get(row.page, ())
                if (values := _values(child, {column: column.name for column in each.columns}, fields[name].fields))
            )
            for name, each in table.lists.items()
        }
        if values := _values(row, joined, fields):
            seeds.append(Seed(values, DISCOVERY, children={name: found for name, found in children.items() if found}))
    return seeds
