"""Making an attempt: gathering its seeds and pages for the learner."""

from collections.abc import Collection
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.second_pass import is_surer
from untemplate.schemas.arrow.pages import READINGS
from untemplate.schemas.fields import identifying_fields
from untemplate.schemas.guard import is_most
from untemplate.schemas.records import WAREHOUSE, Page, ParallelMap, Seed
from untemplate.schemas.runs import SiteResult
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.facts import fields_of, last_facts, leaves_of, newcomers_of, renamings, touched_pages
from untemplate.tasks.job import Job
from untemplate.tasks.learn.attempts import Attempt
from untemplate.tasks.learn.outcomes import merit
from untemplate.tasks.learn.plain_prices import with_plain_prices
from untemplate.tasks.learn.price_rules import with_proven_prices
from untemplate.tasks.learn.refreshing import refreshed, without_fields
from untemplate.tasks.learn.seeds import as_seeds, is_certain, trusted_facts
from untemplate.tasks.learn.teacher import taught
from untemplate.tasks.page_links import PageLinks
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.seed_files import read_mixed_seeds_json
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.state import load_wrapper, read_wrapper
from untemplate.warehouse.verdicts import apply_verdicts, verdict_seeds

# Enough to show a redesign, by the other fields.
PAGES_COMPARED = 30


def learn_site(job: Job, attempt: Attempt, spread: ParallelMap = map) -> ShardReader | None:
    """The wrapper that an attempt gives, or None if it is plainly no better than the one that the site has."""
    workspace, site = job.workspace, attempt.site
    spec = load_wrapper(workspace, site) if attempt.kind == "reuse" else None
    if spec is None and not attempt.fetched.pages:
        spec = WrapperSpec(fields=job.fields, reason="Its sources gave no page. The `pages` table says why.")
    if spec is None:
        spec = _learn_anew(job, attempt, spread)
    wrapper, current = workspace.keep(spec.to_json()), attempt.current
    if current:
        is_new = bool(spec.rules) and wrapper != current.wrapper
        if not is_new or not (current.is_broken or _adds_to(job, attempt, spec, current)):
            return None
    return ShardReader.of(job, site, wrapper)


def _learn_anew(job: Job, attempt: Attempt, spread: ParallelMap) -> WrapperSpec:
    """A wrapper from all the site's pages, with what its earlier records and wrappers still have to teach."""
    last = job.last_result(attempt.site)
    healed_before = attempt.kind != "learn" and last is not None and WAREHOUSE in last.summary.learned_from
    memory = _last_records(job, attempt) if attempt.kind == "repair" or healed_before else []
    # The wrapper that is being repaired may know a field that is new to the project.
    earlier = dict.fromkeys(result.wrapper for result in (last, attempt.current) if result and result.wrapper)
    compared = _compared_pages(job, attempt) if memory or earlier else []
    memory, outdated = refreshed(memory, compared, job.fields) if memory else ([], set())
    index = PageStore(job.workspace, attempt.site).index()
    spec = _learn(job, attempt, index, without_fields(memory, attempt.forget), spread, outdated=outdated)
    for file in earlier:
        spec = _with_earlier_rules(job, attempt, spec, read_wrapper(job.workspace, file), compared)
    return spec


def _with_earlier_rules(
    job: Job, attempt: Attempt, spec: WrapperSpec, old: WrapperSpec, pages: list[Page]
) -> WrapperSpec:
    from untemplate.engine.learn.inheritance import with_inherited_rules  # slow to import

    core = identifying_fields(job.fields)
    wanted = job.fields.keys() - {*attempt.forget, *job.sites[attempt.site].ignore}
    spec = with_proven_prices(_with_earlier_trust(spec, old, wanted), old, wanted, pages)
    if attempt.kind != "repair":
        return spec
    # A pin that has been changed since says nothing of whether the site has.
    templates = (
        t.model_copy(update={"rules": tuple(r for r in t.rules if r.basis != "pinned" or r.field in core)})
        for t in old.templates
    )
    old = old.model_copy(update={"templates": tuple(templates)})
    return with_inherited_rules(spec, old, wanted, pages)


def _with_earlier_trust(spec: WrapperSpec, old: WrapperSpec, wanted: Collection[str]) -> WrapperSpec:
    """A rule that known records have confirmed is no guess now that those records have left the site."""
    renamed = renamings({rule.field for _, rule in old.rules}, spec.fields)
    confirmed = {
        (template.id, renamed.get(rule.field, rule.field), rule.locator): rule
        for template, rule in old.rules
        if rule.basis == "seeds"
    }
    leaves, templates = leaves_of(wanted, spec.fields), []
    for template in spec.templates:
        rules = []
        for rule in template.rules:
            earlier = confirmed.get((template.id, rule.field, rule.locator))
            if earlier and rule.basis == "meaning" and rule.field in leaves:
                rule = earlier.model_copy(update={"field": rule.field})
            rules.append(rule)
        templates.append(template.model_copy(update={"rules": tuple(rules)}))
    return spec.model_copy(update={"templates": tuple(templates)})


def _compared_pages(job: Job, attempt: Attempt) -> list[Page]:
    """A sample, with the guard's examples first."""
    store = PageStore(job.workspace, attempt.site)
    symptoms = attempt.current.symptoms if attempt.current else ()
    examples = [example.page for symptom in symptoms for example in symptom.examples]
    return list(islice(store.sample(store.index(), examples), PAGES_COMPARED))


def _adds_to(job: Job, attempt: Attempt, spec: WrapperSpec, current: SiteResult) -> bool:
    if attempt.kind == "compare":
        return is_surer(spec, read_wrapper(job.workspace, current.wrapper))
    fields = fields_of({rule.field for _, rule in spec.rules}, job.fields)
    certain = fields_of({rule.field for _, rule in spec.rules if is_certain(rule.basis, rule.confidence)}, job.fields)
    has = merit(certain, fields, spec.seeds_matched)
    had = merit(current.trusted, current.summary.fields, current.summary.seeds_matched)
    return set(fields).issuperset(current.trusted) and has > had


def learn_leftovers(job: Job, attempt: Attempt, reader: ShardReader) -> ShardReader:
    """Another round of learning, on the pages that fit none of the wrapper's templates."""
    workspace, last = job.workspace, job.last_result(attempt.site)
    spec = read_wrapper(workspace, reader.wrapper)
    is_reused = attempt.kind == "reuse" and last is not None
    if not spec.rules or (is_reused and last and last.version == attempt.fetched.version):
        return reader
    pages = reader.readings(map(READINGS.field, ["template_id", "fault", "records"]))
    barren = pages.filter((pc.field("records") == 0) & pc.field("fault").is_null())
    leftovers = barren.filter(pc.field("template_id").is_null())
    more = _learn(job, attempt, leftovers, [], by_meaning=False) if len(leftovers) and not is_reused else None
    if last and len(barren) and not (more and more.rules):
        # Only news can teach more than last time. News in a template without rules may be what that was lacking.
        news = barren.filter(pc.field("page").isin(_news(job, attempt, last, barren)))
        retried = pc.unique(news["template_id"])
        leftovers = barren.filter(pc.is_in(barren["template_id"], retried))
        spec = spec.model_copy(
            update={"templates": tuple(t for t in spec.templates if t.id not in retried.to_pylist())}
        )
        more = _learn_news(job, attempt, spec, news, leftovers) if len(news) else None
    if not more or not more.rules:
        return reader
    from untemplate.engine.learn import combine  # slow to import

    both = combine(spec, more)
    # Pages that were read without their links have to be read again.
    base = reader.key if both.joins_by_link == spec.joins_by_link else None
    return ShardReader.of(job, attempt.site, workspace.keep(both.to_json()), base=base)


def _news(job: Job, attempt: Attempt, last: SiteResult, barren: pa.Table) -> pa.Array:
    """The pages to try again. A new wrapper has had its chance with all but the expected ones."""
    if attempt.kind == "reuse":
        return touched_pages(barren, job.workspace.read_table(last.pages))
    return _expected_pages(job, last, barren)


def _expected_pages(job: Job, last: SiteResult, barren: pa.Table) -> pa.Array:
    """Those that should have a record which is not known for sure: new ones, and those of newcomers."""
    links = PageLinks(job.main_workspace, last.summary.name, job.workspace.read_table(last.pages))
    pages = links.expected_records(barren)
    if last.newcomers:
        facts = last_facts(job, last).filter(pc.field("record_id").isin(newcomers_of(job, last)))
        pages += pc.unique(facts["page"]).to_pylist()
    return pa.array(pages, pa.string())


def _learn_news(job: Job, attempt: Attempt, spec: WrapperSpec, news: pa.Table, pages: pa.Table) -> WrapperSpec | None:
    """A template for pages that have changed or are new: by the records that they had, or else by their meaning."""
    last, known = job.previous.sites[attempt.site], {rule.field for _, rule in spec.rules}

    def is_full(more: WrapperSpec) -> bool:
        """A notice that names a record, or an error page, would teach a template with a field or two."""
        return is_most(len(known.intersection(rule.field for _, rule in more.rules)), len(known))

    if is_full(more := _learn(job, attempt, pages, _memory(job, attempt, news["page"]), by_meaning=False)):
        return more
    expected = pages.filter(pc.field("page").isin(_expected_pages(job, last, pages)))
    if len(expected) and is_full(more := _learn(job, attempt, expected, _memory(job, attempt), is_on_topic=True)):
        return more
    return None


def _learn(
    job: Job,
    attempt: Attempt,
    index: pa.Table,
    memory: list[Seed],
    spread: ParallelMap = map,
    *,
    by_meaning: bool = True,
    is_on_topic: bool = False,
    outdated: Collection[str] = (),
) -> WrapperSpec:
    from untemplate.engine import learn  # slow to import, and an unchanged run never learns

    workspace, site, offer = job.workspace, attempt.site, attempt.offer
    judged = verdict_seeds(job.main_workspace, site, job.fields)
    offered = read_mixed_seeds_json(workspace.read_bytes(offer.seeds)) if offer else []
    seeds = [*without_fields(job.seeds(site), outdated), *memory, *offered]
    guides = (*(offer.wrappers if offer else ()), *attempt.guides)
    lessons = learn.Lessons.of(read_wrapper(workspace, file) for file in guides)
    options = learn.Options(
        pins=job.sites[site],
        labels=lessons.labels,
        examples=lessons.examples,
        taxonomy=job.project.taxonomy,
        # A site that known records confirmed is not mended by a guess.
        by_meaning=is_on_topic or (by_meaning and not memory),
        is_on_topic=is_on_topic or job.is_seedless,
        suggest=True,
        spread=spread,
    )
    first = [seed.page for seed in judged if seed.page]
    if offer:
        first += offer.pages
    pages = partial(PageStore(workspace, site).sample, index, first)
    spec = learn.learn_wrapper(pages(), [*judged, *seeds], job.fields, options)
    spec = taught(job, attempt, spec, pages, options, judged, are_leftovers=is_on_topic or not by_meaning)
    return with_plain_prices(spec, islice(pages(), PAGES_COMPARED))


def _memory(job: Job, attempt: Attempt, pages: pa.ChunkedArray | None = None) -> list[Seed]:
    """The site's last good records, without what they have from a rule that the user found at fault."""
    return without_fields(_last_records(job, attempt, pages), attempt.forget)


def _last_records(job: Job, attempt: Attempt, pages: pa.ChunkedArray | None = None) -> list[Seed]:
    if (last := job.last_result(attempt.site)) is None:
        return []
    facts = apply_verdicts(job.main_workspace, last_facts(job, last), job.fields)
    if not len(trusted_facts(facts, job.workspace.read_table(last.rules), job.fields)):
        return []  # guesses would only confirm themselves
    if pages is not None:
        facts = facts.filter(pc.is_in(facts["page"], pages))
    is_mixed_up = attempt.current and any(symptom.kind == "moved" for symptom in attempt.current.symptoms)
    if is_mixed_up or not attempt.is_healing:
        # The newcomers may have their fields mixed up, or come of the very pin or seed that the user has mended.
        facts = facts.filter(~pc.field("record_id").isin(newcomers_of(job, last)))
    return as_seeds(facts, WAREHOUSE, job.fields)
