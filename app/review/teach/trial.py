"""Rules learned from what was pointed at, tried on a few of the site's pages."""

import math
import statistics
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from untemplate.engine.page.document import BadPage
from untemplate.engine.values import typed_key
from untemplate.engine.values.folding import key
from untemplate.review import learner
from untemplate.review.published import Json
from untemplate.review.teach import clicks
from untemplate.schemas.fields import Fields, core_fields, leaf_fields
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.review import Record

# Beside the pages with verdicts. Enough to show a rule's gaps, and few enough to learn between two clicks.
OTHER_PAGES = 24
SHOWN_RECORDS = 3
LONGEST_SHOWN = 120

Values = dict[str, list[str]]


class TeachingTrial:
    def __init__(self, pages: Iterable[Page], seeds: Sequence[Seed], fields: Fields) -> None:
        sample = list(islice(pages, len({seed.page for seed in seeds}) + OTHER_PAGES))
        self.fields = leaf_fields(fields)
        self.wrapper = learner.learn(sample, seeds, fields)
        self.confidence = learner.confidences(self.wrapper)
        self.read: dict[str, list[Values]] = {}
        for page in sample:
            with suppress(BadPage):
                self.read[page.name] = learner.read(page, self.wrapper)
        given = {name for seed in seeds for name in (*seed.values, *seed.children)}
        self.notes = [
            f"Point at the {name} too: every record needs one." for name in core_fields(fields) if name not in given
        ]

    def on_page(self, page: learner.ShownPage, pointed: Sequence[Record]) -> Json:
        """The elements to mark, by their numbers, and the pointed values that no rule gives."""
        numbers, records = clicks.element_numbers(page.tree), page.located(self.wrapper)
        marks = [(found.field, found.value, found.node, False) for record in records for found in record]
        unlearned = {}
        for record in pointed:
            wanted = {(field, key(text)): text for field, _, texts in record.cells() for text in texts}
            rows = ({(found.field, key(found.value)): found.node for found in row} for row in records)
            given = max(rows, key=lambda row: len(row.keys() & wanted.keys()), default={})
            for (field, folded), text in wanted.items():
                if (node := given.get((field, folded))) is None:
                    unlearned[field], node = text, clicks.smallest_holder(page.tree, text)
                if node is not None:
                    marks.append((field, text, node, True))
        return {
            "here": len(records),
            "marks": [
                {"field": f, "text": text, "element": numbers.get(n.mem_id), "pointed": p} for f, text, n, p in marks
            ],
            "notes": [
                f"No rule gives the {field} “{text[:LONGEST_SHOWN]}” yet. Point at it on another page or row."
                for field, text in unlearned.items()
            ],
        }

    def on_others(self, skipped: Container[str]) -> Json:
        """What the other pages give, the least sure first."""
        lengths = {
            field: statistics.median(map(len, texts))
            for field in self.fields
            if (texts := [text for records in self.read.values() for r in records for text in r.get(field, ())])
        }
        pages = [
            {
                "page": page,
                "sureness": statistics.fmean(self._sureness(records, lengths)) if records else 0.0,
                "count": len(records),
                "records": [
                    [", ".join(r.get(f, ()))[:LONGEST_SHOWN] for f in self.fields] for r in records[:SHOWN_RECORDS]
                ],
            }
            for page, records in self.read.items()
            if page not in skipped
        ]
        return {"fields": list(self.fields), "pages": sorted(pages, key=lambda page: page["sureness"])}

    def _sureness(self, records: Sequence[Values], lengths: dict[str, float]) -> Iterator[float]:
        """For each cell: its rule's confidence, less for a value of unusual length, and 0 for none of the type."""
        for record in records:
            for name, field in self.fields.items():
                texts = [text for text in record.get(name, ()) if typed_key(text, field.type)]
                oddness = max((abs(math.log(len(text) / lengths[name])) for text in texts), default=math.inf)
                yield self.confidence.get(name, 0.0) / (1 + oddness)
