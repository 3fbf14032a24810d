"""What comes of an attempt at learning: the new result, or the old one if that was as good."""

from collections.abc import Collection

import pyarrow.compute as pc

from untemplate.schemas.guard import is_most
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.facts import fields_of
from untemplate.tasks.job import Job
from untemplate.tasks.learn.attempts import Attempt
from untemplate.tasks.learn.seeds import filled_fields, is_certain, trusted_facts
from untemplate.warehouse.state import read_wrapper

REMEMBERED_KEYS = 64
# A wrapper from fewer matches than this gives way to one from more.
AMPLE_SEEDS = 10


def merit(trusted: Collection[str], fields: Collection[str], seeds_matched: int) -> tuple[int, int, int]:
    return len(trusted), len(fields), min(seeds_matched, AMPLE_SEEDS)


def outcome(job: Job, attempt: Attempt, new: SiteResult | None) -> SiteResult:
    """The site's result after an attempt. `new` is None if the attempt gave no wrapper worth reading with."""
    old, new = attempt.current, new and _with_origins(job, attempt, new)
    earlier = old or (job.last_result(attempt.site) if attempt.kind == "reuse" else None)
    tried = tuple(dict.fromkeys([*(earlier.tried if earlier else ()), *attempt.keys]))[-REMEMBERED_KEYS:]
    best = old or new
    if old and new and _worth(job, attempt, new) > _worth(job, attempt, old):
        best = _as_healed(job, attempt, old, new)
    assert best is not None
    return best.model_copy(update={"tried": tried})


def _with_origins(job: Job, attempt: Attempt, result: SiteResult) -> SiteResult:
    workspace = job.workspace
    facts = workspace.read_table(result.facts, ["field", "rule_id"])
    trusted = filled_fields(trusted_facts(facts, workspace.read_table(result.rules), job.fields), job.fields)
    # New seeds, pins or verdicts that give a sure rule for another place were meant to.
    meant = {*attempt.forget, *(_certain_fields(job, result) if attempt.kind == "learn" else ())}
    differing = {symptom.field for symptom in result.symptoms if symptom.holds and symptom.kind != "empty"}
    is_taught = bool(job.sites.keys() & result.summary.learned_from.keys())
    origins = {
        "declared": attempt.declared,
        "settings": attempt.settings,
        "verdicts": attempt.verdicts,
        "round": attempt.round if is_taught else 0,
        "offer": attempt.offer,
        "trusted": tuple(sorted(trusted)),
        "sure": tuple(sorted(read_wrapper(workspace, result.wrapper).sure_fields)),
        "redefined": tuple(name for name in fields_of(differing, job.fields) if name in meant),
        "summary": result.summary.model_copy(update={"healed": _changed_template(job, attempt, result)}),
    }
    return result.model_copy(update=origins)


def _certain_fields(job: Job, result: SiteResult) -> list[str]:
    rules = read_wrapper(job.workspace, result.wrapper).rules
    return fields_of({rule.field for _, rule in rules if is_certain(rule.basis, rule.confidence)}, job.fields)


def _changed_template(job: Job, attempt: Attempt, result: SiteResult) -> bool:
    """Whether a page that gave records still does, through a template that was added to a wrapper in use."""
    last = job.last_result(attempt.site)
    if attempt.kind != "reuse" or last is None or last.wrapper == result.wrapper or result.is_broken:
        return False
    old, new = (
        job.workspace.read_table(file).filter(pc.field("records") > 0).select(["page", "template_id"])
        for file in (last.pages, result.pages)
    )
    both = old.join(new, "page", join_type="inner", right_suffix="_now")
    return bool(len(both.filter(pc.field("template_id") != pc.field("template_id_now"))))


def _worth(job: Job, attempt: Attempt, result: SiteResult) -> tuple[float, ...]:
    # Roughly the values that are held. A field counts in full, as a rule that mends only some has fitted chance.
    troubles = [symptom for symptom in result.symptoms if symptom.holds or symptom.kind == "unknown"]
    last, broken = job.last_result(attempt.site), fields_of({symptom.field for symptom in troubles}, job.fields)
    hidden = sum(symptom.count for symptom in troubles if symptom.field is None)
    held = len(job.fields) * hidden + len(broken) * max((last.summary.records if last else 0) - hidden, 1)
    # Unless it mends most, and the rest were read wrongly before.
    widespread = sum(is_most(symptom.count, symptom.of - hidden) for symptom in troubles if symptom.kind == "moved")
    # A rule that reads doubtful values tonight will read the right ones when the site is well again.
    ruleless = len(job.fields) - len(result.summary.fields) if result.is_broken else 0
    # What is accepted is not held back, so any reading of the site is better than an empty table.
    is_published = job.accepts(attempt.site) and bool(result.summary.records)
    learned = merit(result.trusted, result.summary.fields, result.summary.seeds_matched)
    # New records have no values to hold, but a wrapper that reads theirs too is the better one.
    missing = sum(symptom.count for symptom in result.symptoms if symptom.kind == "empty" and not symptom.holds)
    if attempt.kind == "compare":  # it gives a wrapper only if that is surer, so the new one wins a tie
        return is_published, -held, -missing, result is not attempt.current
    return (is_published, -held, -widespread, -ruleless, -missing, *(learned if attempt.kind == "gain" else ()))


def _as_healed(job: Job, attempt: Attempt, old: SiteResult, new: SiteResult) -> SiteResult:
    last = job.last_result(attempt.site)
    has_changed = last is not None and (last.version != new.version or last.stale_since is not None)
    is_mended = attempt.kind != "reuse" and old.is_broken and not new.is_broken
    healed = old.summary.healed or (has_changed and is_mended)
    return new.model_copy(update={"summary": new.summary.model_copy(update={"healed": healed})})
