"""Apply a wrapper to pages."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.data.pruning import PathEnds
from untemplate.engine.page.memory import reuse_freed_memory
from untemplate.engine.page.tree import element_of
from untemplate.engine.page.view import PageView
from untemplate.engine.template.cluster import SAME_TEMPLATE, resemblance, signature
from untemplate.engine.wrapper.links import row_links
from untemplate.engine.wrapper.page_rows import PageRows
from untemplate.engine.wrapper.prose import add_prose
from untemplate.engine.wrapper.records import Record, Value, from_page
from untemplate.engine.wrapper.relevance import relevance_with_records, relevance_without_records
from untemplate.engine.wrapper.template_reader import TemplateReader
from untemplate.schemas.wrapper import Locator, WrapperSpec, rule_id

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


class PageReading(NamedTuple):
    template_id: str | None  # None when the page fits no template of the wrapper
    records: list[dict[str, list[Fact]]]
    signature: str | None  # only for a page that fits none
    relevance: float
    # Only on a site with both lists and detail pages: each row's links, or the URLs that a detail page goes by.
    links: Sequence[Sequence[str]] = ()
    addresses: Sequence[str] = ()
    values: Sequence[Record] = ()  # the records again, with the node of each value
    view: PageView | None = None  # that those nodes are in


class TemplateFit(NamedTuple):
    reader: TemplateReader
    page_rows: PageRows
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


def _has_landmarks(tree: LexborHTMLParser, landmarks: Sequence[str]) -> bool:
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

    def fit(self, view: PageView) -> TemplateFit | None:
        """The page's template and records. Without its landmarks, a page needs most of a template's fields."""
        if any(re.search(pattern, view.name) for pattern in self._spec.ignored):
            return None
        unsure = None
        for reader in self._readers:
            template = reader.template
            if template.only is not None and not re.search(template.only, view.name):
                continue
            page_rows, rows = reader.rows(view)
            if records := list(map(from_page, rows.values())):
                fit = TemplateFit(reader, page_rows, rows)
                if unsure is None and max(map(len, records)) > max(1, len(reader.fields) / 2):
                    unsure = fit
                    if reader is self._readers[-1]:  # it has no rival, so its landmarks decide nothing
                        break
                if _has_landmarks(page_rows.view.tree, template.landmarks) and not _is_apology(records):
                    return fit
        return unsure

    def _complete(self, view: PageView) -> TemplateFit | None:
        if fit := self.fit(view):
            add_prose(fit.reader, fit.page_rows, fit.rows)
        return fit

    def records(self, tree: LexborHTMLParser, name: str = "") -> list[Record]:
        """`name` is the page's URL or path."""
        fit = self._complete(PageView(tree, name, self._path_ends))
        return list(fit.rows.values()) if fit else []

    def read(self, tree: LexborHTMLParser, name: str = "") -> PageReading:
        if (fit := self._complete(view := PageView(tree, name, self._path_ends))) is None:
            return self._without_records(tree)
        ids = self._rule_ids
        facts = [
            {field: [Fact(v.text, ids[id(v.rule)], *v[3:]) for v in values] for field, values in record.items()}
            for record in fit.rows.values()
        ]
        relevance = relevance_with_records(self._spec, max(map(len, facts)))
        reading = PageReading(
            fit.reader.template.id, facts, None, relevance, values=list(fit.rows.values()), view=fit.page_rows.view
        )
        if not self._joins:
            return reading
        if fit.page_rows.rows is None:
            return reading._replace(addresses=view.addresses)
        names = {row: (fit.reader.name_of(record) or record[min(record)][0]).node for row, record in fit.rows.items()}
        return reading._replace(links=[row_links(fit.page_rows, row, node) for row, node in names.items()])

    def _without_records(self, tree: LexborHTMLParser) -> PageReading:
        own, relevance = signature(tree), relevance_without_records(self._spec, tree)
        barren = ((resemblance(own, t.signature), t.id) for t in self._spec.templates if t.signature and not t.rules)
        alike, nearest = max(barren, default=(0.0, None))
        return (
            PageReading(nearest, [], None, relevance)
            if alike >= SAME_TEMPLATE
            else PageReading(None, [], own, relevance)
        )
