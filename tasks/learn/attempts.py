"""Which sites learn in each round, and why.

A round looks only at the results of the round before it, so the order of sites cannot matter.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC
from typing import Literal, NamedTuple

from untemplate.engine.second_pass import guides_for
from untemplate.schemas.pins import PinOptions
from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import Offer, SiteResult
from untemplate.tasks.facts import fields_of
from untemplate.tasks.job import Job, described
from untemplate.tasks.learn.teacher_state import teacher_state
from untemplate.warehouse.state import read_wrapper, wrapper_file
from untemplate.warehouse.verdicts import disputes
from untemplate.warehouse.workspace import digest

Kind = Literal[
    "reuse",  # keep the last run's wrapper
    "learn",  # a new site, or the user changed its seeds, fields or pins
    "revise",  # a reviewer disputed values
    "gain",  # fields are missing or unsure, and there are more pages, or more records on other sites, than last time
    "repair",  # the guard holds values
    "compare",  # no known record is on the site, and other sites are sure of fields that it is not
]


class Attempt(NamedTuple):
    """One try at a wrapper for one site."""

    fetched: FetchedSite
    kind: Kind
    declared: str  # a digest of the fields and pins
    settings: str  # of those and the seeds
    verdicts: str
    keys: tuple[str, ...] = ()  # remembered, so that an attempt that taught nothing is not made again every night
    round: int = 0
    offer: Offer | None = None
    guides: tuple[str, ...] = ()  # files: the wrappers of the sites to compare with
    forget: tuple[str, ...] = ()  # fields whose last values are no guide
    current: SiteResult | None = None  # the site's best result so far in this run

    @property
    def site(self) -> str:
        return self.fetched.site

    @property
    def is_healing(self) -> bool:
        """Whether any new rule comes from the site's own last good values, and not from the user or another site."""
        return self.kind in ("repair", "reuse")


def first_attempts(job: Job, sites: Sequence[FetchedSite]) -> list[Attempt]:
    fields, taxonomy = job.fields_digest, digest(*(path.read_bytes() for path in job.project.taxonomy))
    attempts = []
    for fetched in sites:
        site, last = fetched.site, job.last_result(fetched.site)
        given = job.sites[site].model_dump(mode="json", include=set(PinOptions.model_fields), exclude_defaults=True)
        pins = json.dumps(given, sort_keys=True)
        settings = digest(fields, pins, job.seeds_file_of(site), taxonomy, *teacher_state(job, site))
        verdicts = disputes(job.main_workspace, site, job.fields)
        attempt = Attempt(fetched, "learn", digest(fields, pins), settings, verdicts.key)
        is_disputed = last is not None and last.verdicts != verdicts.key
        disputed = fields_of(verdicts.fields, job.fields) if is_disputed else []
        has_wrapper = job.workspace.exists(wrapper_file(site)) or (last is not None and last.summary.kind == "table")
        if last and has_wrapper and (last.settings == settings or _is_only_upgraded(job, last)):
            kind: Kind = "revise" if is_disputed else "reuse"
            attempt = attempt._replace(kind=kind, round=last.round, offer=last.offer, forget=last.redefined)
        keys = () if attempt.kind == "reuse" else gain_keys(job, attempt, None)
        attempts.append(attempt._replace(keys=keys, forget=(*attempt.forget, *disputed)))
    return attempts


def _is_only_upgraded(job: Job, last: SiteResult) -> bool:
    """An earlier format's digests say nothing, but its wrapper shows the fields and pins that it was learned with."""
    if last.settings or _has_edited_seeds(job):
        return False
    wrapper, site = read_wrapper(job.workspace, last.wrapper), job.sites[last.summary.name]
    pinned = {(rule.field, rule.locator.css) for _, rule in wrapper.rules if rule.basis == "pinned"}
    pins = {(name, pin.css) for part in (site, *site.parts) for name, given in part.pin.items() for pin in given}
    is_ignored = any(rule.field in site.ignore for _, rule in wrapper.rules) or wrapper.ignored != site.ignore_pages
    return described(wrapper.fields) == described(job.fields) and pinned == pins and not is_ignored


def _has_edited_seeds(job: Job) -> bool:
    """Neither sign is enough alone: a cache can be deleted, and a copied file looks new."""
    if job.has_known_seeds:
        return False
    finished = job.workspace.read_table(job.previous.history["runs"][-1])["finished_at"][0].as_py()
    return any(path.stat().st_mtime > finished.replace(tzinfo=UTC).timestamp() for path in job.project.seeds)


def unchanged_result(job: Job, attempt: Attempt) -> SiteResult | None:
    """The last run's result, if reading the site again would give the same."""
    last, fetched = job.last_result(attempt.site), attempt.fetched
    if (
        attempt.kind != "reuse"
        or not last
        or last.holds
        or last.summary.unread
        or last.summary.rows_left
        or fetched.rows_left
        or (last.version, last.code) != (fetched.version, job.code)
    ):
        return None
    if job.has_edited_wrapper(last):
        return None
    summary = last.summary.model_copy(update={"healed": False, "notes": fetched.notes, "waiting": fetched.waiting})
    return last.model_copy(update={"summary": summary, "symptoms": ()})


def gain_keys(job: Job, attempt: Attempt, news: object) -> tuple[str, str]:
    """For a site without rules, which tries again on any change, and for one with some, which waits to double."""
    # A wrapper that lost to the old one because its changes were held may win once they are accepted.
    common = job.code, attempt.settings, attempt.verdicts, news, job.accepts(attempt.site)
    return digest(*common, attempt.fetched.version), digest(*common, attempt.fetched.pages.bit_length())


def is_untried(keys: tuple[str, str], result: SiteResult) -> bool:
    has_rules = bool(result.summary.fields) and not result.is_broken
    return keys[has_rules] not in result.tried


def donors_among(results: Iterable[SiteResult]) -> list[SiteResult]:
    """The sites whose records may teach others."""
    return sorted(
        (result for result in results if result.trusted and not result.is_broken),
        key=lambda result: result.summary.name,
    )


def lacking_fields(job: Job, result: SiteResult) -> set[str]:
    return job.fields.keys() - (() if result.is_broken else result.trusted)


def next_attempts(job: Job, first: Sequence[Attempt], results: Mapping[str, SiteResult]) -> list[Attempt]:
    """For each site that has symptoms or lacks fields, something that it has not tried yet."""
    donors = donors_among(results.values())
    on_offer = {name for donor in donors for name in donor.trusted}
    # A site that is sure of some fields looks again only when a donor has doubled, and any other when one has grown.
    exact = digest([(donor.summary.name, donor.trusted, donor.summary.records) for donor in donors])
    rough = digest([(donor.summary.name, donor.trusted, donor.summary.records.bit_length()) for donor in donors])
    attempts = []
    for attempt in first:
        result = results[attempt.site]
        if not attempt.fetched.pages:
            continue
        forget = (*attempt.forget, *result.redefined)
        attempt = attempt._replace(current=result, round=result.round, offer=result.offer, forget=forget)
        news = (rough if result.trusted else exact) if on_offer & lacking_fields(job, result) else None
        options = [_repair(job, attempt, result), _gain(job, attempt, result, news)]
        if not result.summary.seeds_matched:  # it was never taught, rather than broken, if another site can teach it
            options.reverse()
        attempts += list(filter(None, [_go_back(job, attempt, result), *options]))[:1]
    return attempts or _comparisons(job, first, results)


def _comparisons(job: Job, first: Sequence[Attempt], results: Mapping[str, SiteResult]) -> list[Attempt]:
    """The second pass, once no site has more records to teach. It is for the sites that were read by meaning."""
    # A site whose rules are confirmed has already offered its records and labels.
    guessed = {
        site: result
        for site, result in sorted(results.items())
        if not result.trusted and not result.is_broken and result.summary.kind == "pages" and result.summary.pages
    }
    sure = {site: result.sure for site, result in guessed.items()}
    attempts = []
    for attempt in (attempt for attempt in first if attempt.site in guessed):
        result, known = guessed[attempt.site], {*sure[attempt.site], *job.sites[attempt.site].ignore}
        guides = guides_for(known, sure)
        on_offer = sorted({name for site in guides for name in sure[site]} - known)
        keys = tuple(digest("compare", job.code, attempt.settings, name) for name in on_offer)
        if not set(keys) <= set(result.tried):
            wrappers = tuple(guessed[site].wrapper for site in guides)
            attempt = attempt._replace(current=result, round=result.round, offer=result.offer)
            attempts.append(attempt._replace(kind="compare", keys=keys, guides=wrappers))
    return attempts


def _go_back(job: Job, attempt: Attempt, result: SiteResult) -> Attempt | None:
    """The last wrapper may still work where new seeds cannot teach one, as when their records have left the site."""
    last, key = job.last_result(attempt.site), digest("back", job.run_id)
    if attempt.kind == "reuse" or not last or last.declared not in (attempt.declared, "") or key in result.tried:
        return None
    if not result.is_broken or any(_is_intended(job, symptom.field, attempt.forget) for symptom in result.symptoms):
        return None
    return attempt._replace(kind="reuse", keys=(key,), round=last.round, offer=last.offer)


def _repair(job: Job, attempt: Attempt, result: SiteResult) -> Attempt | None:
    held, last = [symptom.field for symptom in result.symptoms if symptom.holds], job.last_result(attempt.site)
    # What the user asked for may have been learned from faulty pages, so it is learned again from changed ones.
    has_second_chance = bool(held and last and last.redefined and last.version != attempt.fetched.version)
    if not has_second_chance and all(_is_intended(job, name, attempt.forget) for name in held):
        return None
    since = result.stale_since or job.run_id
    key = digest("repair", job.code, attempt.settings, attempt.verdicts, attempt.fetched.version, since)
    return None if key in result.tried else attempt._replace(kind="repair", keys=(key,))


def _is_intended(job: Job, leaf: str | None, redefined: Collection[str]) -> bool:
    """A repair would undo what the user asked for."""
    return any(name in redefined for name in fields_of({leaf}, job.fields))


def _gain(job: Job, attempt: Attempt, result: SiteResult, news: str | None) -> Attempt | None:
    keys = gain_keys(job, attempt, news)
    if news is None and job.fields.keys() <= set(result.trusted):
        return None  # values are held, but no other site has anything to add to what a repair knows
    if result.redefined or not lacking_fields(job, result) or not is_untried(keys, result):
        return None
    return attempt._replace(kind="gain", keys=keys)
