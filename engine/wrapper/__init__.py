"""Apply a wrapper to pages."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.text import raw_text
from untemplate.engine.page.tree import element_of
from untemplate.engine.values.folding import fold
from untemplate.engine.wrapper.reader import Item, Reader, Records
from untemplate.schemas.fields import core_fields
from untemplate.schemas.wrapper import Rule, Template, WrapperSpec, rule_id

Record = dict[str, tuple[Rule, list[Item]]]

# A page with records is at least this relevant, and one without is at most.
WITH_RECORDS = 0.5
# A page that has not come to the point by here is not about it.
TEXT_FOR_TOPIC = 20_000

_APOLOGY = re.compile(
    r"^(?:error )?[45]0[0-4]\W*(?:$|error|forbidden)|\bnot found\W*$|^(?:error|sorry|oops|access denied)\W*$"
    r"|\b(?:server error|service unavailable|no longer available)\b|页面.{0,4}(?:不存在|找不到|未找到|走丢)|^出错了",
    re.IGNORECASE,
).search
_PAGER = re.compile(
    r"[\W\d]*+(?:(?:next|prev(?:ious)?|more results|page \d+ of|[上下]一页)(?: page)?[\W\d]*+)+", re.IGNORECASE
).fullmatch


class Fact(NamedTuple):
    value: str
    rule_id: str


class Reading(NamedTuple):
    template_id: str | None  # None when the page fits no template of the wrapper
    records: list[dict[str, list[Fact]]]
    signature: str | None  # only for a page that fits none
    relevance: float


def read_row(records: Records, rules: Iterable[Rule], row: int) -> Record:
    """Each field's values, from the first of its rules that finds any."""
    record: Record = {}
    for rule in rules:
        if rule.field not in record and (items := records.values(rule.locator, row)):
            record[rule.field] = rule, items
    return record


def _is_pager(record: Record) -> bool:
    """A list's last row may hold its pager. Then that is all that the rules find."""
    return all(_PAGER(items[0].text) for _, items in record.values())


def _is_apology(records: Sequence[Record]) -> bool:
    """An error page can have a record's very markup. Then its heading is all that the rules find."""
    return len(records) == len(records[0]) == 1 and any(_APOLOGY(items[0].text) for _, items in records[0].values())


def has_landmarks(tree: LexborHTMLParser, landmarks: Sequence[str]) -> bool:
    missing = (len(landmarks) + 1) // 2
    for css in landmarks:
        if not missing:
            break
        missing -= tree.css_first(css) is not None
    return not missing


class Extractor:
    def __init__(self, spec: WrapperSpec, site: str = "") -> None:
        self._spec = spec
        # A detail page may hold a list of other records, but it is about its subject.
        self._learned = sorted((t for t in spec.templates if t.rules), key=lambda t: t.rows is not None)
        self._fields = {t.id: {rule.field for rule in t.rules} for t in self._learned}
        self._core = {t.id: self._fields[t.id].intersection(core_fields(spec.fields)) for t in self._learned}
        self._rule_ids = {id(rule): rule_id(site, t, rule) for t, rule in spec.rules}

    def find(self, tree: LexborHTMLParser) -> tuple[Template | None, list[Record]]:
        """The page's template and records. Without its landmarks, a page needs most of a template's fields."""
        reader = Reader(tree)
        unsure: tuple[Template | None, list[Record]] = None, []
        for template in self._learned:
            divided, core = Records(reader, template.rows), self._core[template.id]
            rows = (read_row(divided, template.rules, row) for row in range(divided.count))
            if records := [record for record in rows if record and core <= record.keys() and not _is_pager(record)]:
                if has_landmarks(tree, template.landmarks) and not _is_apology(records):
                    return template, records
                if unsure[0] is None and max(map(len, records)) > max(1, len(self._fields[template.id]) / 2):
                    unsure = template, records
        return unsure

    def fits(self, tree: LexborHTMLParser) -> bool:
        return self.find(tree)[0] is not None

    def read(self, tree: LexborHTMLParser) -> Reading:
        template, records = self.find(tree)
        if template is None:
            return self._without_records(tree)
        ids = self._rule_ids
        facts = [
            {name: [Fact(item.text, ids[id(rule)]) for item in items] for name, (rule, items) in record.items()}
            for record in records
        ]
        fullest = max(map(len, records)) / max(1, len(self._spec.fields))
        return Reading(template.id, facts, None, round(WITH_RECORDS + (1 - WITH_RECORDS) * fullest, 3))

    def locate(self, tree: LexborHTMLParser) -> list[dict[str, list[LexborNode]]]:
        """The element behind each value, record by record."""
        return [
            {name: [element_of(item.node) for item in items] for name, (_, items) in record.items()}
            for record in self.find(tree)[1]
        ]

    def _without_records(self, tree: LexborHTMLParser) -> Reading:
        from untemplate.engine.template.cluster import (  # pages with records skip NumPy
            SAME_TEMPLATE,
            resemblance,
            signature,
        )

        own = signature(tree)
        barren = ((resemblance(own, t.signature), t.id) for t in self._spec.templates if t.signature and not t.rules)
        alike, nearest = max(barren, default=(0.0, None))
        text = fold(raw_text(tree.body)[:TEXT_FOR_TOPIC]) if self._spec.topic and tree.body else ""
        mentioned = sum(word in text for word in self._spec.topic) / max(1, len(self._spec.topic))
        relevance = round(WITH_RECORDS * mentioned ** (1 / 2), 3)
        return Reading(nearest, [], None, relevance) if alike >= SAME_TEMPLATE else Reading(None, [], own, relevance)
