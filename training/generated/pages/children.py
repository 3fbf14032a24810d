"""A record's children, and lists of the same make beside them that hold something else."""

import html
from collections.abc import Sequence

from training.generated.pages.rows import loose_rows
from training.generated.pages.structured import as_object, script
from training.generated.pages.tables import TABLE_STYLES, table
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, GeneratedValue, spell_all
from training.generated.subjects import CHILDREN, Attribute, Children

_STYLES = ["table", "table", "table", "bare table", "cards", "cards", "items", "run", "terms", "two rows", "json"]
_GROUP_STYLES = ["groups", "groups", "boxed groups", "cards"]


def is_headed_by_leader(site: GeneratedSite, children: Children | None) -> bool:
    """The list's first rows are no children: they are the values of the subject's `leader`."""
    if children is None or site.subject.leader is None or not site.habit("leader first", 0):
        return False
    return _style(site, children) != "json"


def children_section(site: GeneratedSite, children: Children, parent: GeneratedRecord) -> str:
    style, records = _style(site, children), parent.children
    if is_headed_by_leader(site, children):
        records = _leader_rows(site, children, parent) + records
    if style == "json":
        listed = [as_object(site, children.attributes, record, is_only_place=True) for record in records]
        return script(site, {children.name: listed})
    lists = [(children.headings, children.attributes, records)]
    if site.habit("twin list", 0.25):
        lists.append((children.other_headings, children.attributes, _strangers(site, children.attributes)))
    if site.habit("other list", 0.25) and not style.endswith("groups"):
        other = site.pick("other children", _unlike(site, children))
        lists.append((other.headings, other.attributes, _strangers(site, other.attributes)))
    name = children.name if len(lists) == 1 else "panel"
    is_alone = sum(attributes is children.attributes for _, attributes, _ in lists) == 1
    sections = []
    for headings, attributes, rows in site.in_own_order(lists):
        if rows:
            section = _captioned(site, site.wording(headings), _rows(site, attributes, rows, style), is_alone)
            sections.append(site.box("section", name, section) if site.habit("boxed lists", 0.6) else section)
    return "".join(sections)


def _leader_rows(site: GeneratedSite, children: Children, parent: GeneratedRecord) -> list[GeneratedRecord]:
    leader, (name, role, *_) = site.subject.leader, children.attributes
    label = site.label(leader)
    roles = [GeneratedValue(label, label)] if site.habit("leader has role", 0.7) else []
    return [GeneratedRecord({name.name: [person], role.name: roles}) for person in parent[leader]]


def _captioned(site: GeneratedSite, caption: str, rows: str, is_alone: bool) -> str:
    """A list `is_alone` if no other has its columns. Its header row can then tell it from the rest."""
    style = site.pick("caption", ["h2", "h2", "h3", "div", "span", "b", "caption", "first row", "none"])
    if style in ("h2", "h3"):
        return f"<{style}>{caption}</{style}>{rows}"
    if style in ("span", "b"):
        return f"<div>{site.box(style, 'caption', caption)}</div>{rows}"
    start, _, rest = rows.partition(">")
    if start.startswith("<table") and style == "caption":
        return f"{start}><caption>{caption}</caption>{rest}"
    if start.startswith("<table") and style == "first row" and "<thead>" not in rest:
        return f"{start}><tr><td colspan=9><b>{caption}</b></td></tr>{rest}"
    if style == "none" and is_alone and "<th>" in rest:
        return rows
    return site.box("div", "caption", caption) + rows


def _style(site: GeneratedSite, children: Children) -> str:
    if children.attributes[-1].many:
        return site.pick("group style", _GROUP_STYLES)
    return "cards" if site.fixed.get("opening") else site.pick("child style", _STYLES)


def _unlike(site: GeneratedSite, children: Children) -> list[Children]:
    """Kinds of rows that could pass neither for these children nor for the record's own values."""
    own = [children.attributes[0], *site.subject.attributes[1:]]
    names = {attribute.name for attribute in own}
    others = [other for other in CHILDREN.values() if other is not children and not other.attributes[-1].many]
    return [other for other in others if not names & {attribute.name for attribute in other.attributes}] or others


def _strangers(site: GeneratedSite, attributes: Sequence[Attribute]) -> list[GeneratedRecord]:
    return [spell_all(site, attributes, site.invent.facts(attributes)) for _ in range(site.rng.choice([0, 1, 2, 3, 4]))]


def _rows(site: GeneratedSite, attributes: Sequence[Attribute], records: list[GeneratedRecord], style: str) -> str:
    if style in TABLE_STYLES:
        return table(site, attributes, records, style, "child")
    if not style.endswith("groups"):
        return loose_rows(site, attributes, records, style, "child")
    heading = site.pick("group heading", ["<h3>{}</h3>", "<h4>{}</h4>", "<p><strong>{}</strong></p>"])
    groups = []
    for record in records:
        items = "".join(f"<li>{html.escape(value.text)}</li>" for value in record[attributes[-1]])
        group = heading.format(html.escape(record[attributes[0]][0].text)) + f"<ul>{items}</ul>"
        groups.append(site.box("div", "group", group) if style == "boxed groups" else group)
    return "".join(groups)
