"""The order of the stages.

fetch -> learn -> extract -> guard -> merge -> assess -> publish -> deliver
           ^-------------------'  while a site has symptoms or lacks fields, and has news to learn from
"""

from contextlib import AbstractContextManager

from untemplate.flows import steps
from untemplate.flows.context import reporter
from untemplate.flows.runner import Runner
from untemplate.flows.secret_blocks import read_secret
from untemplate.flows.site_stages import SiteStages
from untemplate.flows.tally import Tally
from untemplate.flows.workers import POOL
from untemplate.schemas.progress import Progress
from untemplate.schemas.runs import RunSummary
from untemplate.tasks.job import Job
from untemplate.tasks.learn.teacher_key import key_for_run
from untemplate.tasks.stage import ENTITIES
from untemplate.warehouse.locking import locked
from untemplate.warehouse.streams import measure
from untemplate.warehouse.workspace import Workspace


def holding(out: str) -> AbstractContextManager[None]:
    return locked(Workspace(out), on_wait=lambda: reporter()(Progress("wait", 0, 0)))


def run_stages(job: Job, runner: Runner, *, redraw: bool = False, may_pool: bool = True) -> RunSummary:
    job.teacher_key = key_for_run(job.project.teacher, read_secret)
    tally = Tally()
    with POOL.in_use():
        sites = SiteStages(job, runner, tally, may_pool)
        fetched = sites.fetch()
        if job.is_seedless:
            with tally.stage("discover") as counts:
                job.adopt(runner.one(steps.discover, job=job, sites=fetched))
                counts["fields"] = len(job.fields)
        results = sites.read(fetched)
        documents = [sites.read_documents(fetched)] if job.project.documents else []
    with tally.stage("merge") as counts:
        merged = runner.one(steps.merge, job=job, sites=results, parallel_map=runner.map)
        counts["records"] = measure(job.workspace, merged.tables["members"]).rows
        counts["entities"] = measure(job.workspace, merged.tables[ENTITIES]).rows
    with tally.stage("assess") as counts:
        assessed = runner.one(steps.assess, job=job, sites=results, merged=merged, redraw=redraw and not job.dry_run)
        counts["sample"] = measure(job.workspace, assessed.tables["review_sample"]).rows
        counts["suspects"] = measure(job.workspace, assessed.tables["suspects"]).rows
    with tally.stage("publish") as counts:
        stages, parsed = [merged, assessed, *documents], dict(sites.parsed)
        summary: RunSummary = runner.one(steps.publish, job=job, sites=results, stages=stages, parsed=parsed)
        counts.update(changes=sum(summary.changes.values()), alerts=len(summary.alerts))
    if job.project.targets and not job.sample and not job.dry_run:
        with tally.stage("deliver") as counts:
            delivered = runner.one(steps.deliver, job=job)
            summary = runner.one(steps.record_delivery, job=job, summary=summary, delivered=delivered)
            counts.update(targets=len(job.project.targets), alerts=len(delivered.alerts))
    return summary.model_copy(update={"stages": tally.stages()})
