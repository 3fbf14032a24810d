"""Generated sites as episodes. They hold the traps, subjects and kinds of seed that the labelled sites lack."""

import random
from dataclasses import replace

from training.episodes import Episode
from training.generated.pieces import with_whole_ratings
from training.generated.plans import SitePlan, is_trap, plan_site
from training.generated.projects import GeneratedProject
from training.generated.seeds import make_seeds
from training.generated.site import GeneratedSite
from training.generated.subjects import Attribute, Subject, are_unrelated
from training.generated.writer import PageWriter
from untemplate.engine.tables import to_seeds
from untemplate.schemas.records import Page

__all__ = ["are_unrelated", "generate", "is_trap"]

_STOCK_PHRASE = "One more story about {word} and the road to {noun}; 又一个关于{word}和{noun}的故事"
# Whoever asks for no fields might want these values, and the truth does not have them.
_NOT_IN_DISCOVERY = {"modified": False, "extra column": False, "twin list": False, "other list": False}


def generate(number: int) -> Episode:
    """The same number always gives the same site."""
    rng = random.Random(f"site {number}")
    plan = plan_site(number, rng)
    habits = plan.habits | (_NOT_IN_DISCOVERY if plan.setting == "discovery" else {})
    subject = _with_stock_phrases(plan.subject) if habits.get("stock phrases") else plan.subject
    if habits.get("pieces") == "icons":
        subject = with_whole_ratings(subject)
    site = GeneratedSite(rng, subject, plan.language, habits)
    writer = PageWriter(site, plan)
    has_seeds = plan.setting not in ("named", "discovery")
    project = GeneratedProject(site, _asked(site, plan, writer), writer.children, has_seeds)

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


def _asked(site: GeneratedSite, plan: SitePlan, writer: PageWriter) -> list[Attribute]:
    if plan.setting == "discovery":
        return writer.listed if plan.form == "list" else writer.shown
    share = site.pick("asks", [0.6, 0.8, 1])
    # A project that is meant for a site asks for something on it besides the name.
    on_site = writer.shown if plan.form == "detail" else writer.listed
    sure = {*plan.asked, on_site[0].name, site.rng.choice(on_site[1:]).name}
    return [a for a in site.subject.attributes if a.name in sure or site.rng.random() < share]


def _page_kinds(site: GeneratedSite, plan: SitePlan) -> tuple[list[str], list[str]]:
    """The kinds of the pages to learn from, and of those that only test the rules."""
    if plan.form == "list":
        return ["list"] * plan.page_count, ["list"] * 2
    if plan.form == "both":
        return ["detail"] * (plan.page_count - 1) + ["list"], ["detail", "detail", "list", "detail"]
    others = site.pick("other pages", [0, 0, 1] if plan.page_count > 2 else [0])
    return ["detail"] * plan.page_count + ["other"] * others, ["detail"] * 4
