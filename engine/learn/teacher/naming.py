"""The fields of a project that declares none, as the teacher proposes and names them."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice

from untemplate.engine.learn.teacher.grounding import ShownText, texts_of
from untemplate.engine.learn.teacher.request import RawRecord
from untemplate.engine.learn.teacher.sample import SiteSample, most_instructive
from untemplate.engine.learn.teacher.teacher import Teacher
from untemplate.engine.tables import infer_fields
from untemplate.engine.values.folding import split_camel_case
from untemplate.schemas.fields import Field, core_fields
from untemplate.schemas.records import Page

# Later sites add few fields, and a site's records are in one of its largest kinds of page.
SITES_ASKED, KINDS_TRIED = 3, 3
# A wider table is no longer one that a person takes in.
MOST_FIELDS, LONGEST_NAME = 30, 40
# A name alone is no table. Discovery may find more.
FEWEST_FIELDS = 2


def propose_fields(sites: Iterable[tuple[Teacher, Iterable[Page]]]) -> dict[str, Field]:
    """The fields for which the teacher gives a value that its page shows. None if that is too few."""
    rows: list[dict[str, object]] = []
    for teacher, pages in islice(sites, SITES_ASKED):
        sample, known = SiteSample(pages), infer_fields(rows)
        for kind in sample.kinds({})[:KINDS_TRIED]:
            sampled = most_instructive(kind, [])
            records = teacher.read(sampled.page.name, sample.digest(sampled, {}), known, may_add_fields=True)
            if records is None:
                break
            shown = ShownText(sampled.lines)
            if found := [row for record in records if (row := _shown_row(record, shown, may_nest=True))]:
                rows += found
                break
    fields = dict(islice(infer_fields(rows).items(), MOST_FIELDS))
    return fields if len(fields) >= FEWEST_FIELDS and core_fields(fields) else {}


def _shown_row(record: RawRecord, page: ShownText, may_nest: bool) -> dict[str, object]:
    row: dict[str, object] = {}
    for key, value in islice(record.items(), MOST_FIELDS):
        name = _column_name(key)
        children = [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []
        if children and may_nest:
            found: list[object] = [inner for child in children if (inner := _shown_row(child, page, may_nest=False))]
        else:
            found = [text for text in map(page.filled_in, texts_of(value)) if page.sightings(text, "text")]
        if name and found:
            row[name] = found if isinstance(value, list) else found[0]
    return row


def _column_name(key: str) -> str:
    """A page can steer the teacher, so a name is only ever a few plain words."""
    spaced = split_camel_case(key)
    return "_".join(re.findall(r"[^\W_]+", spaced)).casefold()[:LONGEST_NAME]
