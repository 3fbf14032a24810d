"""Putting a site's last good values in place of those that cannot be trusted."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.pages import PAGES
from untemplate.schemas.runs import SiteResult, Symptom
from untemplate.schemas.tables import FACTS, RULES, conformed
from untemplate.tasks.facts import fields_of, last_facts, leaves_of
from untemplate.tasks.guard.comparison import Comparison, SiteTables
from untemplate.tasks.guard.identifying import identified
from untemplate.tasks.guard.shares import Shares
from untemplate.tasks.guard.symptoms import find_symptoms
from untemplate.tasks.job import Job
from untemplate.warehouse.database import query, scratch
from untemplate.warehouse.verdicts import verdict_seeds


def guard_site(job: Job, extracted: SiteResult, healing: bool) -> SiteResult:
    """The result as it may be published. With `job.accept` it has its symptoms, but nothing is held."""
    site, workspace = extracted.summary.name, job.workspace
    last = job.last_result(site)
    extracted = extracted.model_copy(update={"facts": workspace.keep(identified(job, extracted))})
    if last is None or not last.summary.records or (last.facts, last.pages) == (extracted.facts, extracted.pages):
        return extracted
    before = SiteTables(
        conformed(workspace.read_table(last.pages), PAGES),
        last_facts(job, last),
        conformed(workspace.read_table(last.rules), RULES),
    )
    now = SiteTables(*map(workspace.read_table, (extracted.pages, extracted.facts, extracted.rules)))
    comparison = Comparison(before, now, job.fields)
    shares = Shares(comparison, site, job.project.guard, last.symptoms if last.stale_since else ())
    symptoms = find_symptoms(shares, verdict_seeds(job.main_workspace, site, job.fields), healing)
    result = extracted.model_copy(update={"symptoms": tuple(symptoms)})
    if job.accept or not result.is_broken:
        return result

    held = _held_symptoms(symptoms)
    pages, facts, rules = _hold(comparison, held, job.fields)
    summary = {
        "pages": len(pages),
        "records": pc.sum(pages["records"], min_count=0).as_py(),
        "stale": pc.count_distinct(facts.filter(pc.field("stale"))["page"]).as_py(),
        "reason": _reason(held),
        "held": tuple(held),
    }
    files = {"pages": workspace.keep(pages), "facts": workspace.keep(facts), "rules": workspace.keep(rules)}
    since = last.stale_since or job.run_id
    return result.model_copy(
        update=files | {"summary": result.summary.model_copy(update=summary), "stale_since": since}
    )


def _held_symptoms(symptoms: Sequence[Symptom]) -> list[Symptom]:
    """Once one field is surely misread, doubts about the numbers in the others count too."""
    is_misread = any(symptom.holds and symptom.field for symptom in symptoms)
    return [symptom for symptom in symptoms if symptom.holds or (is_misread and symptom.kind in ("shifted", "varied"))]


def _hold(comparison: Comparison, held: Sequence[Symptom], fields: Fields) -> SiteTables:
    last, now = comparison.last, comparison.now
    # Children stay together, and a fault in a core field leaves nothing of a record to trust.
    broken = fields_of({symptom.field for symptom in held}, fields)
    is_core = bool(set(core_fields(fields)).intersection(broken))
    values = {
        "broken": leaves_of(fields if is_core else broken, fields),
        "withholds": any(symptom.kind not in ("lost", "empty") for symptom in held),
        "restore": is_core or any(symptom.kind == "lost" for symptom in held),
    }
    with scratch(old=last.facts, new=now.facts, pairs=comparison.pairs) as db:
        facts = query(db, "hold_values", values).cast(FACTS)
    with scratch(pages=now.pages, facts=facts, extracted=now.facts, last_pages=last.pages) as db:
        pages = query(db, "page_statuses", {"reason": f"{held[0].message}."}).cast(PAGES)
    rule = pc.field("rule_id")
    retired = last.rules.filter(rule.isin(pc.unique(facts["rule_id"])) & ~rule.isin(pc.unique(now.rules["rule_id"])))
    return SiteTables(pages, facts, pa.concat_tables([now.rules, retired]))


def _reason(held: Sequence[Symptom]) -> str:
    return (
        f"{'; '.join(map(_with_example, held))}. The last good values are kept, marked stale. If the change is right, "
        "take it with `untemplate run --accept`. If not, mend the source, seeds or pins, or wait for the site."
    )


def _with_example(symptom: Symptom) -> str:
    for example in symptom.examples[:1]:
        change = f': "{example.old}" is now "{example.new}"' if example.old and example.new else ""
        return f"{symptom.message} (as on {example.page}{change})"
    return symptom.message
