"""Look at a site with no seeds: which of its templates holds records, and what columns they have."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from untemplate.engine.induce.discover.columns import Column, find_columns
from untemplate.engine.induce.discover.repeats import find_rows
from untemplate.engine.induce.discover.slots import Unit
from untemplate.engine.induce.seeded.screen import FIRST_PAGES, SeedIndex, scan
from untemplate.engine.induce.seeded.sheet import Sheet
from untemplate.engine.induce.seeded.site import Sample
from untemplate.engine.induce.seeded.vocabulary import Vocabulary
from untemplate.engine.wrapper.reader import Records
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page, Seed

# Enough pages to see an optional slot that one page in seven has, several times.
PAGES_A_TEMPLATE = 32
TEMPLATES_EXAMINED = 3
# A page with a name and this many values of its own is about one thing, however long its lists are. As scores of
# columns: those values need labels, unless the name is both the page's heading and its title.
FACTS_OF_A_SUBJECT, LABELLED_FACT, PLAIN_FACT, CLEAR_HEADING = 3, 1.4, 0.75, 5.0
# As many seeds as learning makes use of.
MOST_RECORDS = 40


def survey(pages: Iterable[Page]) -> list[Column]:
    """The columns of the template that holds most of the site's data."""
    scanned, _ = scan(islice(pages, FIRST_PAGES), [], SeedIndex([], {}, []))
    if not scanned:
        return []
    sample = Sample(scanned)
    clusters = defaultdict(list)
    for page in scanned:
        clusters[sample.leaders[id(page)]].append(page)
    largest = sorted(clusters.values(), key=len, reverse=True)[:TEMPLATES_EXAMINED]
    tables = [(len(own), _columns(sample.sheets(own[:PAGES_A_TEMPLATE]))) for own in largest]
    return max(tables, key=lambda table: table[0] * sum(column.fill for column in table[1][:12]))[1]


def _columns(sheets: Sequence[Sheet]) -> list[Column]:
    vocabulary = Vocabulary(sheets)
    alone = find_columns(sheets, None, vocabulary)
    rows = find_rows(sheets, vocabulary)
    if rows is None:
        return alone
    divided = {sheet: Records(sheet.reader, rows) for sheet in sheets}
    outside = [
        column.score
        for column in alone
        if all(divided[unit.sheet].row_of(hits[0].slot.item.node) is None for unit, hits in column.cells.items())
    ]
    least = PLAIN_FACT if max(outside, default=0) >= CLEAR_HEADING else LABELLED_FACT
    has_subject = len(sheets) > 1 and sum(score >= least for score in outside) > FACTS_OF_A_SUBJECT
    return alone if has_subject else find_columns(sheets[:8], rows, vocabulary)


def as_records(columns: dict[str, Column], fields: Fields, origin: str) -> list[Seed]:
    """The sample's records as seeds, under the given names; the fullest ones, so that every column is shown."""
    records: dict[Unit, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for name, column in columns.items():
        for unit, values in column.values.items():
            records[unit][name] = values if fields[name].many else (column.whole(unit),)
    return [Seed(values, origin) for values in sorted(records.values(), key=len, reverse=True)[:MOST_RECORDS]]
