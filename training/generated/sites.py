"""Generated sites as episodes. They hold the traps, subjects and kinds of seed that the labelled sites lack."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from training.episodes import Episode
from training.generated.languages import CHINESE, ENGLISH
from training.generated.pages.api import api_detail, api_list
from training.generated.pages.detail import detail_page, other_page
from training.generated.pages.listing import list_page, list_style
from training.generated.plans import Plan, is_trap, plan_site
from training.generated.projects import Project
from training.generated.seeds import Shown, make_seeds
from training.generated.site import Site
from training.generated.spelling import Record, Value, spell_all
from training.generated.subjects import Attribute, Subject, are_unrelated
from training.generated.values import Entity, Facts
from untemplate.engine.tables import to_seeds
from untemplate.schemas.records import Page

__all__ = ["are_unrelated", "generate", "is_trap"]

CHANCE_SITES = 700
_STRANGERS = 16
_STOCK_PHRASE = "One more story about {word} and the road to {noun}; 又一个关于{word}和{noun}的故事"
# Whoever asks for no fields might want these values, and the truth does not have them.
_NOT_IN_DISCOVERY = {"modified": False, "extra column": False, "twin list": False, "other list": False}


def generate(number: int) -> Episode:
    """The same number always gives the same site."""
    rng = random.Random(f"site {number}")
    plan = plan_site(number, rng)
    habits = plan.habits | (_NOT_IN_DISCOVERY if plan.setting == "discovery" else {})
    subject = _with_stock_phrases(plan.subject) if habits.get("stock phrases") else plan.subject
    site = Site(rng, subject, plan.language, habits)
    writer = _PageWriter(site, plan)
    has_seeds = plan.setting not in ("named", "discovery")
    project = Project(site, _asked(site, plan, writer), writer.children, has_seeds)

    learned_kinds, later_kinds = _page_kinds(site, plan)
    designs = [site, site.redesigned()] if site.habit("two templates", 0) else [site]
    pages, truth, templates, seedable = [], {}, {}, []
    for at, kind in enumerate(learned_kinds + later_kinds):
        design = designs[at % len(designs)]
        design.page, design.is_later = f"{at}.html", at >= len(learned_kinds)
        body, shown = writer.write(design, kind)
        pages.append(Page(design.page, body))
        truth[design.page] = [project.truth(design, record) for _, record in shown]
        templates[design.page] = f"{kind} {at % len(designs)}"
        if not design.is_later:
            seedable += shown[::2] if site.habit("shaded seeds", 0.1) else shown

    fields = project.fields()
    seeds = make_seeds(site, plan.setting, seedable, writer.strangers)
    return Episode(
        subject=f"generated {subject.name}",
        site=f"generated {number}",
        setting="seeded" if plan.setting in ("copied", "elsewhere") else plan.setting,
        pages=pages[: len(learned_kinds)],
        seeds=to_seeds([project.seed_row(seed) for seed in seeds], fields),
        fields=fields,
        truth=truth,
        unseen_pages=pages[len(learned_kinds) :],
        kinds=templates,
        above=project.name_of(writer.above or writer.spanning),
        is_whole=True,
    )


def _with_stock_phrases(subject: Subject) -> Subject:
    """Its long values differ in a word or two, so each is much like any other."""
    attributes = [replace(a, make=_STOCK_PHRASE) if a.kind == "long" else a for a in subject.attributes]
    return replace(subject, attributes=tuple(attributes))


def _asked(site: Site, plan: Plan, writer: "_PageWriter") -> list[Attribute]:
    if plan.setting == "discovery":
        return writer.listed if plan.form == "list" else writer.shown
    share = site.pick("asks", [0.6, 0.8, 1])
    # A project that is meant for a site asks for something on it besides the name.
    on_site = writer.shown if plan.form == "detail" else writer.listed
    sure = {*plan.asked, on_site[0].name, site.rng.choice(on_site[1:]).name}
    return [a for a in site.subject.attributes if a.name in sure or site.rng.random() < share]


def _page_kinds(site: Site, plan: Plan) -> tuple[list[str], list[str]]:
    """The kinds of the pages to learn from, and of those that only test the rules."""
    if plan.form == "list":
        return ["list"] * plan.page_count, ["list"] * 2
    if plan.form == "both":
        return ["detail"] * (plan.page_count - 1) + ["list"], ["detail", "detail", "list", "detail"]
    others = site.pick("other pages", [0, 0, 1] if plan.page_count > 2 else [0])
    return ["detail"] * plan.page_count + ["other"] * others, ["detail"] * 4


class _PageWriter:
    """Knows which attributes the site shows, and fills its pages with new entities."""

    def __init__(self, site: Site, plan: Plan) -> None:
        name, *rest = site.subject.attributes
        self.shown = [name, *_share_of(site, rest, site.pick("shows", [0.5, 0.7, 0.85, 0.85, 1]))]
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

    def write(self, site: Site, kind: str) -> tuple[str, list[Shown]]:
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

    def _rows(self, site: Site) -> list[Shown]:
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

    def _record(self, site: Site, attributes: Sequence[Attribute], facts: Facts) -> Record:
        record = _with_gaps(site, attributes, facts)
        # The name is in two scripts, and seeds from elsewhere have only one half.
        if attributes[0].kind == "text" and site.habit("bilingual", 0.12 if site.language is CHINESE else 0.02):
            other = ENGLISH if site.language is CHINESE else CHINESE
            halves = [record[attributes[0]][0].text, other.title(site.rng)]
            name = " ".join(reversed(halves) if site.habit("other script first", 0.3) else halves)
            record.cells[attributes[0].name] = [Value(name, name)]
        return record


def _share_of(site: Site, attributes: list[Attribute], share: float) -> list[Attribute]:
    """About that share of the attributes, in their order, and two if there are two."""
    kept = site.rng.sample(attributes, min(len(attributes), max(2, round(share * len(attributes)))))
    return [attribute for attribute in attributes if attribute in kept]


def _with_gaps(site: Site, attributes: Sequence[Attribute], facts: Facts) -> Record:
    """The entity as this site has it: spelt its way, and without the values that it lacks."""
    present = [attributes[0]]
    for attribute in attributes[1:]:
        is_required = attribute.kind in ("body", "paragraphs", "link") or (attribute.many and len(attributes) == 2)
        is_optional = not is_required and site.varies("optional " + attribute.name, site.pick("gaps", [0.1, 0.3]))
        if not is_optional or site.rng.random() < 0.7:
            present.append(attribute)
    return spell_all(site, present, facts)
