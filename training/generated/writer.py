"""Fills the pages of one generated site with new entities."""

from collections.abc import Sequence
from itertools import pairwise

from training.generated.languages import CHINESE, ENGLISH
from training.generated.pages.api import api_detail, api_list
from training.generated.pages.detail import detail_page, other_page
from training.generated.pages.listing import list_page, list_style
from training.generated.plans import SitePlan
from training.generated.seeds import Shown
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, GeneratedValue, spell_all
from training.generated.subjects import Attribute
from training.generated.values import Entity, Facts

_STRANGERS = 16


class PageWriter:
    """Knows which attributes the site shows, and fills its pages with new entities."""

    def __init__(self, site: GeneratedSite, plan: SitePlan) -> None:
        name, *rest = site.subject.attributes
        kept = _share_of(site, rest, site.pick("shows", [0.5, 0.7, 0.85, 0.85, 1]))
        # What a trap is about is on the site, unless the trap is that the site shows little.
        sure = () if "shows" in plan.habits else plan.asked
        self.shown = [name, *(a for a in rest if a in kept or a.name in sure)]
        listable = [a for a in rest if a.kind != "body" and not (a.many and a.is_long)]
        on_both = [a for a in listable if a in self.shown]
        self.listed = [name, *_share_of(site, on_both or listable, site.pick("lists", [0.5, 0.7, 0.9]))[:6]]
        has_children = plan.form == "detail" and site.habit("children", 0.4)
        self.children = site.subject.children if has_children else None
        self.strangers = [site.invent.entity() for _ in range(_STRANGERS)]

        # Rows may share their last attribute, which then stands above them or in a cell that spans them.
        last = self.listed[-1]
        can_share = plan.form != "detail" and len(self.listed) > 2 and last.is_short and last.kind in ("text", "date")
        self.above = last if can_share and site.habit("above", 0.4) else None
        can_span = can_share and not self.above and list_style(site) == "table"
        self.spanning = last if can_span and site.habit("spans") else None

    def write(self, site: GeneratedSite, kind: str) -> tuple[str, list[Shown]]:
        most = site.pick("most related", [3, 3, 4, 4, 8]) if kind != "list" else 3
        near = self.strangers[:most]
        if not site.habit("bestsellers", 0.3):
            near = site.rng.sample(self.strangers, site.rng.randint(most // 2 + 1, most))
        related = [spell_all(site, self.shown, entity.facts) for entity in near]
        if kind == "other":
            return other_page(site, self.shown, related), []
        if kind == "list":
            rows = self._rows(site)
            records = [record for _, record in rows]
            if site.habit("api", 0):
                return api_list(site, self.listed, records), rows
            return list_page(site, self.listed, records, related, self.above, self.spanning), rows
        entity = site.invent.entity()
        record = self._record(site, self.shown, entity.facts)
        if self.children:
            record.children = [_with_gaps(site, self.children.attributes, child) for child in entity.children]
        own = Shown(entity, record)
        if site.habit("api", 0):
            return api_detail(site, self.shown, self.children, record, related), [own]
        return detail_page(site, self.shown, self.children, own, related), [own]

    def _rows(self, site: GeneratedSite) -> list[Shown]:
        entities = [Entity(site.invent.facts(site.subject.attributes)) for _ in range(site.rng.randint(4, 10))]
        shared = self.above or self.spanning
        if shared:
            is_one_group = self.above is not None and not site.habit("grouped")
            for earlier, entity in pairwise(entities):
                if is_one_group or site.rng.random() < 0.65:
                    entity.facts[shared.name] = earlier.facts[shared.name]
        rows = [Shown(entity, self._record(site, self.listed, entity.facts)) for entity in entities]
        if shared:
            for entity, record in rows:
                record.cells |= spell_all(site, [shared], entity.facts).cells
        return rows

    def _record(self, site: GeneratedSite, attributes: Sequence[Attribute], facts: Facts) -> GeneratedRecord:
        record = _with_gaps(site, attributes, facts)
        # The name is in two scripts, and seeds from elsewhere have only one half.
        if attributes[0].kind == "text" and site.habit("bilingual", 0.12 if site.language is CHINESE else 0.02):
            other = ENGLISH if site.language is CHINESE else CHINESE
            halves = [record[attributes[0]][0].text, other.title(site.rng)]
            name = " ".join(reversed(halves) if site.habit("other script first", 0.3) else halves)
            record.cells[attributes[0].name] = [GeneratedValue(name, name)]
        return record


def _share_of(site: GeneratedSite, attributes: list[Attribute], share: float) -> list[Attribute]:
    """About that share of the attributes, in their order, and two if there are two."""
    kept = site.rng.sample(attributes, min(len(attributes), max(2, round(share * len(attributes)))))
    return [attribute for attribute in attributes if attribute in kept]


def _with_gaps(site: GeneratedSite, attributes: Sequence[Attribute], facts: Facts) -> GeneratedRecord:
    """The entity as this site has it: spelt its way, and without the values that it lacks."""
    present = [attributes[0]]
    for attribute in attributes[1:]:
        is_required = attribute.kind in ("body", "paragraphs", "link") or (attribute.many and len(attributes) == 2)
        is_optional = not is_required and site.varies("optional " + attribute.name, site.pick("gaps", [0.1, 0.3]))
        if not is_optional or site.rng.random() < 0.7:
            present.append(attribute)
    return spell_all(site, present, facts)
