"""Giving a lesson: gathering its seeds and pages for the learner."""

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.pages import READINGS
from untemplate.schemas.records import WAREHOUSE, Seed, Spread
from untemplate.schemas.runs import SiteResult
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.guard.health import touched_pages
from untemplate.tasks.job import Job
from untemplate.tasks.learn.lessons import Donor, Lesson, last_result, merit, newly_disputed
from untemplate.tasks.learn.seeds import MOST_SEEDS, as_seeds, is_certain, trusted_facts
from untemplate.tasks.readings import ShardReader
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.state import load_wrapper, read_wrapper
from untemplate.warehouse.verdicts import apply_verdicts, verdict_seeds


def learn_site(job: Job, lesson: Lesson, spread: Spread = map) -> ShardReader | None:
    """The wrapper that a lesson gives, or None if it is plainly no better than the one that the site has."""
    workspace, site = job.workspace, lesson.site
    spec = load_wrapper(workspace, site) if lesson.kind == "reuse" else None
    if spec is None and not lesson.stored.pages:
        spec = WrapperSpec(fields=job.fields, reason="Its sources gave no page. The `pages` table says why.")
    if spec is None:
        last = last_result(job, site)
        healed_before = lesson.kind != "learn" and last is not None and WAREHOUSE in last.summary.learned_from
        memory = _memory(job, site) if lesson.kind == "repair" or healed_before else []
        spec = _learn(job, lesson, PageStore(workspace, site).index(), memory, spread)
    wrapper = workspace.keep(spec.to_json())
    current = lesson.current
    if current and not (spec.rules and wrapper != current.wrapper and (current.symptoms or _adds_to(spec, current))):
        return None
    return ShardReader.of(job, site, wrapper)


def _adds_to(spec: WrapperSpec, current: SiteResult) -> bool:
    fields = {rule.field for _, rule in spec.rules}
    certain = {rule.field for _, rule in spec.rules if is_certain(rule.basis, rule.confidence)}
    has = merit(certain, fields, spec.seeds_matched)
    had = merit(current.trusted, current.summary.fields, current.summary.seeds_matched)
    return fields.issuperset(current.summary.fields) and has > had


def learn_leftovers(job: Job, lesson: Lesson, reader: ShardReader) -> ShardReader:
    """Another round of learning, on the pages that fit none of the wrapper's templates."""
    workspace, last = job.workspace, last_result(job, lesson.site)
    spec = read_wrapper(workspace, reader.wrapper)
    is_reused = lesson.kind == "reuse" and last is not None
    if not spec.rules or lesson.kind == "guess" or (is_reused and last and last.version == lesson.stored.version):
        return reader
    pages = reader.readings(map(READINGS.field, ["template_id", "fault", "records"]))
    barren = pages.filter((pc.field("records") == 0) & pc.field("fault").is_null())
    leftovers = barren.filter(pc.field("template_id").is_null())
    memory: list[Seed] = []
    if is_reused and last:
        # Only news can teach more than last time. News in a template without rules may be what that was lacking.
        news = barren.filter(pc.field("page").isin(touched_pages(barren, workspace.read_table(last.pages))))
        retried = pc.unique(news["template_id"])
        leftovers = barren.filter(pc.is_in(barren["template_id"], retried))
        spec = spec.model_copy(
            update={"templates": tuple(t for t in spec.templates if t.id not in retried.to_pylist())}
        )
        memory = _memory(job, lesson.site, news["page"]) if len(news) else []
    if not len(leftovers) or not (more := _learn(job, lesson, leftovers, memory)).rules:
        return reader
    from untemplate.engine.induce.seeded import combine  # slow to import

    return ShardReader.of(job, lesson.site, workspace.keep(combine(spec, more).to_json()), base=reader.key)


def _learn(job: Job, lesson: Lesson, index: pa.Table, memory: list[Seed], spread: Spread = map) -> WrapperSpec:
    from untemplate.engine.induce import discover  # slow to import, and an unchanged run never learns

    judged = verdict_seeds(job.main_workspace, lesson.site)
    seeds = [*job.seeds(lesson.site), *memory]
    for donor in lesson.donors:
        facts = _trusted(job, donor).filter(~pc.field("stale"))
        seeds += as_seeds(facts, donor.site, job.fields, MOST_SEEDS // len(lesson.donors))
    pages = PageStore(job.workspace, lesson.site).sample(index, first=[seed.page for seed in judged if seed.page])
    pins, taxonomy = job.sites[lesson.site].pin, job.project.taxonomy
    if lesson.kind != "guess":
        return discover.learn_and_suggest(
            pages, [*judged, *seeds], job.fields, pins=pins, taxonomy=taxonomy, spread=spread
        )
    others = [read_wrapper(job.workspace, donor.wrapper) for donor in lesson.donors]
    return discover.guess_wrapper(pages, seeds, job.fields, judged, pins=pins, taxonomy=taxonomy, wrappers=others)


def _trusted(job: Job, donor: Donor) -> pa.Table:
    facts = apply_verdicts(job.main_workspace, job.workspace.read_table(donor.facts))
    return trusted_facts(facts, job.workspace.read_table(donor.rules), job.fields)


def _memory(job: Job, site: str, pages: pa.ChunkedArray | None = None) -> list[Seed]:
    """The site's last good records, without what they have from a rule that a reviewer found at fault."""
    if (last := last_result(job, site)) is None:
        return []
    facts = _trusted(job, Donor(site, last.facts, last.rules, last.wrapper))
    if pages is not None:
        facts = facts.filter(pc.is_in(facts["page"], pages))
    return as_seeds(facts, WAREHOUSE, job.fields.keys() - newly_disputed(job, site))
