"""A sample of a site's pages: their kinds, what a wrapper reads on them, and which of them teach most."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from untemplate.engine.learn.teacher.digest import Digest
from untemplate.engine.learn.teacher.lines import Line, page_lines
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.view import PageView
from untemplate.engine.template.cluster import cluster, signature
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page
from untemplate.schemas.wrapper import Template, WrapperSpec

# One template in a hundred is still likely to be among this many pages.
PAGES_SAMPLED = 256
# Of one kind, this many pages are candidates to be asked about, and this many show what they share.
PAGES_COMPARED, PAGES_FOR_TEMPLATE = 12, 5


@dataclass(eq=False)
class SampledPage:
    page: Page
    signature: str
    cluster: str = ""

    @cached_property
    def lines(self) -> list[Line]:
        return page_lines(self.page)

    @cached_property
    def parts(self) -> set[str]:
        """What its template has on show here: places, and the short texts that may be labels."""
        lines = [line for line in self.lines if line.source == "text" and not line.is_aside]
        return {line.place for line in lines} | {line.text.replace("：", ":").partition(":")[0] for line in lines}


class WrapperReading(NamedTuple):
    """What a wrapper gives on a page."""

    template: Template | None
    records: int
    values: dict[str, list[str]]  # by field, over all records
    confidence: dict[str, float]


Readings = dict[SampledPage, WrapperReading]


def read(spec: WrapperSpec, pages: Iterable[SampledPage]) -> Readings:
    extractor, readings = Extractor(spec), {}
    for sampled in pages:
        page = sampled.page
        fit = extractor.fit(PageView(parse(page.body, page.content_type), page.name)) if spec.rules else None
        reading = WrapperReading(fit.reader.template, len(fit.rows), {}, {}) if fit else WrapperReading(None, 0, {}, {})
        if fit:
            for record in fit.rows.values():
                for name, values in record.items():
                    reading.values.setdefault(name, []).extend(value.text for value in values)
                    reading.confidence.setdefault(name, values[0].rule.confidence)
        readings[sampled] = reading
    return readings


class SiteSample:
    def __init__(self, pages: Iterable[Page]) -> None:
        self.pages: list[SampledPage] = []
        for page in islice(pages, PAGES_SAMPLED):
            with suppress(BadPage):  # it is listed with its reason in `pages`
                self.pages.append(SampledPage(page, signature(parse(page.body, page.content_type))))
        leaders = cluster([sampled.signature for sampled in self.pages])
        for sampled, leader in zip(self.pages, leaders, strict=True):
            sampled.cluster = leader

    def kinds(self, readings: Readings) -> list[list[SampledPage]]:
        """The pages by the template that reads them, or else by their cluster. The largest kind is first."""
        kinds = defaultdict(list)
        for sampled in self.pages:
            template = readings[sampled].template if readings else None
            kinds[template.id if template else sampled.cluster].append(sampled)
        return sorted(kinds.values(), key=len, reverse=True)

    def digest(self, sampled: SampledPage, fields: Fields) -> Digest:
        others = [other for other in self.pages if other is not sampled]
        others.sort(key=lambda other: other.cluster != sampled.cluster)
        return Digest(sampled.lines, [other.lines for other in others[:PAGES_FOR_TEMPLATE]], fields)


def most_instructive(pages: Sequence[SampledPage], asked: Sequence[SampledPage]) -> SampledPage:
    """The page that shows most of the parts that recur in its kind, and that no page asked about has shown."""
    candidates = pages[:PAGES_COMPARED]
    counts = Counter(part for sampled in (*candidates, *asked) for part in sampled.parts)
    shown = set[str]().union(*(sampled.parts for sampled in asked))

    def worth(sampled: SampledPage) -> tuple[int, int]:
        news = sum(counts[part] - 1 for part in sampled.parts - shown)
        return news, sum(counts[part] - 1 for part in sampled.parts)

    return max(candidates, key=worth)
