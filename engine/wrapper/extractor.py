"""Apply a wrapper to pages."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.data.pruning import PathEnds
from untemplate.engine.page.memory import reuse_freed_memory
from untemplate.engine.page.text import raw_text
from untemplate.engine.page.tree import element_of
from untemplate.engine.page.view import PageView
from untemplate.engine.values.folding import fold
from untemplate.engine.wrapper.division import Division
from untemplate.engine.wrapper.links import row_links
from untemplate.engine.wrapper.records import Record, TemplateReader, Value, from_page
from untemplate.schemas.wrapper import Locator, WrapperSpec, rule_id

# A page with records is at least this relevant, and one without is at most.
WITH_RECORDS = 0.5
# A page that has not come to the point by here is not about it.
TEXT_FOR_TOPIC = 20_000

_APOLOGY = re.compile(
    r"^(?:error )?[45]0[0-4]\W*(?:$|error|forbidden)|\bnot found\W*$|^(?:error|sorry|oops|access denied)\W*$"
    r"|\b(?:server error|service unavailable|no longer available)\b|页面.{0,4}(?:不存在|找不到|未找到|走丢)|^出错了",
    re.IGNORECASE,
).search


class Fact(NamedTuple):
    value: str
    rule_id: str
    child: int | None = None
    confidence: float | None = None
    sentence: str | None = None


class Reading(NamedTuple):
    template_id: str | None  # None when the page fits no template of the wrapper
    records: list[dict[str, list[Fact]]]
    signature: str | None  # only for a page that fits none
    relevance: float
    # Only on a site with both lists and detail pages: each row's links, or the URLs that a detail page goes by.
    links: Sequence[Sequence[str]] = ()
    addresses: Sequence[str] = ()
    values: Sequence[Record] = ()  # the records again, with the node of each value
    view: PageView | None = None  # that those nodes are in


class Fit(NamedTuple):
    reader: TemplateReader
    division: Division
    rows: dict[int, Record]


def _is_apology(records: Sequence[Record]) -> bool:
    """An error page can have a record's very markup. Then its heading is all that the rules find."""
    return len(records) == len(records[0]) == 1 and any(_APOLOGY(values[0].text) for values in records[0].values())


def shown_at(value: Value, tree: LexborHTMLParser) -> LexborNode:
    """A value in JSON or the page's head is shown where the body has the same text, or else only in its own place."""
    own = element_of(value.node)
    if isinstance(own, LexborNode) and own.tag not in ("title", "meta"):
        return own
    same = [node for node in tree.css("body :not(script, style)") if node.text(deep=False).strip() == value.text]
    return (same or ([own] if isinstance(own, LexborNode) else tree.css(value.rule.locator.css or "html")))[0]


def has_landmarks(tree: LexborHTMLParser, landmarks: Sequence[str]) -> bool:
    missing = (len(landmarks) + 1) // 2
    for css in landmarks:
        if not missing:
            break
        missing -= tree.css_first(css) is not None
    return not missing


def _places(locator: Locator) -> list[Locator]:
    return [locator, *(place for part in locator.parts for place in _places(part))]


def _path_ends(spec: WrapperSpec) -> PathEnds | None:
    """Rows and labels depend on what stands around a value, so with them all of the JSON is needed."""
    places = (place for _, rule in spec.rules for place in _places(rule.locator))
    locators = [place for place in places if place.reading[0] is not None]
    has_rows = any(rows and rows.path for t in spec.templates for rows in (t.rows, *t.children.values()))
    if has_rows or any(locator.label is not None or locator.under for locator in locators):
        return None
    return PathEnds.of(locator.reading[0] or "" for locator in locators)


class Extractor:
    def __init__(self, spec: WrapperSpec, site: str = "") -> None:
        reuse_freed_memory()
        self._spec = spec
        # A detail page may hold a list of other records, but it is about its subject.
        learned = sorted((t for t in spec.templates if t.rules), key=lambda t: (t.only is None, t.rows is not None))
        self._readers = [TemplateReader(template, spec.fields) for template in learned]
        self._joins, self._path_ends = spec.joins_by_link, _path_ends(spec)
        self._rule_ids = {id(rule): rule_id(site, t, rule) for t, rule in spec.rules}

    def fit(self, view: PageView) -> Fit | None:
        """The page's template and records. Without its landmarks, a page needs most of a template's fields."""
        if any(re.search(pattern, view.name) for pattern in self._spec.ignored):
            return None
        unsure = None
        for reader in self._readers:
            template = reader.template
            if template.only is not None and not re.search(template.only, view.name):
                continue
            division, rows = reader.rows(view)
            if records := list(map(from_page, rows.values())):
                if has_landmarks(division.view.tree, template.landmarks) and not _is_apology(records):
                    return Fit(reader, division, rows)
                if unsure is None and max(map(len, records)) > max(1, len(reader.fields) / 2):
                    unsure = Fit(reader, division, rows)
        return unsure

    def _complete(self, view: PageView) -> Fit | None:
        if fit := self.fit(view):
            fit.reader.add_prose(fit.division, fit.rows)
        return fit

    def records(self, tree: LexborHTMLParser, name: str = "") -> list[Record]:
        """`name` is the page's URL or path."""
        fit = self._complete(PageView(tree, name, self._path_ends))
        return list(fit.rows.values()) if fit else []

    def read(self, tree: LexborHTMLParser, name: str = "") -> Reading:
        if (fit := self._complete(view := PageView(tree, name, self._path_ends))) is None:
            return self._without_records(tree)
        ids = self._rule_ids
        facts = [
            {field: [Fact(v.text, ids[id(v.rule)], *v[3:]) for v in values] for field, values in record.items()}
            for record in fit.rows.values()
        ]
        fullest = min(1, max(map(len, facts)) / max(1, len(self._spec.fields)))
        reading = Reading(fit.reader.template.id, facts, None, round(WITH_RECORDS + (1 - WITH_RECORDS) * fullest, 3))
        reading = reading._replace(values=list(fit.rows.values()), view=fit.division.view)
        if not self._joins:
            return reading
        if fit.division.rows is None:
            return reading._replace(addresses=view.addresses)
        names = {row: (fit.reader.name_of(record) or record[min(record)][0]).node for row, record in fit.rows.items()}
        return reading._replace(links=[row_links(fit.division, row, node) for row, node in names.items()])

    def locate(self, tree: LexborHTMLParser, name: str = "") -> list[dict[str, list[LexborNode]]]:
        """The element behind each value, record by record."""
        return [
            {field: [shown_at(value, tree) for value in values] for field, values in record.items()}
            for record in self.records(tree, name)
        ]

    def _without_records(self, tree: LexborHTMLParser) -> Reading:
        from untemplate.engine.template.cluster import SAME_TEMPLATE, resemblance, signature  # it needs NumPy

        own = signature(tree)
        barren = ((resemblance(own, t.signature), t.id) for t in self._spec.templates if t.signature and not t.rules)
        alike, nearest = max(barren, default=(0.0, None))
        text = fold(raw_text(tree.body, visible=False)[:TEXT_FOR_TOPIC]) if self._spec.topic and tree.body else ""
        mentioned = sum(word in text for word in self._spec.topic) / max(1, len(self._spec.topic))
        relevance = round(WITH_RECORDS * mentioned ** (1 / 2), 3)
        return Reading(nearest, [], None, relevance) if alike >= SAME_TEMPLATE else Reading(None, [], own, relevance)
