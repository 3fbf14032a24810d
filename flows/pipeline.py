"""The flow.

fetch -> discover -> learn -> extract -> collect -> documents -> merge -> assess -> publish
                       ^-------------------'  while a site is broken or lacks fields, and has news to learn from
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from prefect import Task, flow
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from untemplate.flows import steps
from untemplate.flows.context import checked_inputs, reporter
from untemplate.flows.reporting import announce
from untemplate.flows.workers import POOL, check_dask, is_worth_a_pool
from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import Progress, RunSummary, SiteResult
from untemplate.tasks.job import Job, check_inputs
from untemplate.tasks.learn.lessons import Lesson, better, first_lesson, next_lessons
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.stage import Stage
from untemplate.warehouse.locking import locked
from untemplate.warehouse.workspace import Workspace

# Crawls mostly wait, so many run at once. Work for the CPU is limited by flows.workers.
THREADS = 16
# Finding a page's main text takes about this many times as long as extracting its records.
DOCUMENT_COST = 20


@flow(name="untemplate", persist_result=False)
def refresh(
    project: str = "project.toml",
    out: str = "out",
    sample: int | None = None,
    relearn: bool = False,
    redraw: bool = False,
    fetch: bool = True,
    dask: str | None = None,
) -> RunSummary:
    """Fetch each site, learn and apply its wrapper, merge the records, and publish the warehouse."""
    inputs = checked_inputs() or check_inputs(project, out, sample)
    check_dask(dask, inputs[0], out)
    with locked(Workspace(out), on_wait=lambda: reporter()(Progress("wait", 0, 0))):
        job = Job(inputs, out, sample=sample, relearn=relearn, fetch=fetch)
        with _task_runner(dask) as runner, POOL.in_use():
            sites = SiteReading(job, runner, may_pool=dask is None)
            stored = sites.fetch()
            if job.is_seedless:
                reporter()(Progress("discover", 0, 1))
                job.adopt(steps.discover(job, stored))
            results = sites.read(stored)
            documents = [sites.read_documents(stored)] if job.project.documents else []
        summary = _publish(job, results, documents, sites.parsed, redraw)
    announce(summary)
    return summary


def _publish(
    job: Job, results: list[SiteResult], stages: list[Stage], parsed: Counter[str], redraw: bool
) -> RunSummary:
    report = reporter()
    report(Progress("merge", 0, 1))
    merged = steps.merge(job, results)
    report(Progress("assess", 0, 1))
    assessed = steps.assess(job, results, merged, redraw)
    report(Progress("publish", 0, 1))
    return steps.publish(job, results, [merged, assessed, *stages], dict(parsed))


def _task_runner(dask: str | None) -> AbstractContextManager[TaskRunner[Any]]:
    if dask is None:
        return ThreadPoolTaskRunner(THREADS)
    from prefect_dask.task_runners import DaskTaskRunner

    return DaskTaskRunner(address=dask)


class SiteReading:
    """The part of the flow that spreads out: over sites, and over their shards."""

    def __init__(self, job: Job, runner: TaskRunner[Any], may_pool: bool) -> None:
        self.job, self.runner, self.may_pool = job, runner, may_pool
        self.parsed: Counter[str] = Counter()

    def fetch(self) -> list[FetchedSite]:
        return self._each(steps.fetch, [{"job": self.job, "site": site} for site in self.job.sites])

    def read_documents(self, stored: Sequence[FetchedSite]) -> Stage:
        readers = self._each(steps.find_boilerplate, [{"job": self.job, "stored": site} for site in stored])
        self._each_shard(steps.read_documents, readers, cost=DOCUMENT_COST)
        return steps.gather_documents(self.job, readers)

    def read(self, stored: Sequence[FetchedSite]) -> list[SiteResult]:
        job = self.job
        results: dict[str, SiteResult] = {}
        lessons = first = [first_lesson(job, site) for site in stored]
        while lessons:
            found = self._give(lessons)
            results |= {lesson.site: better(job, lesson, found.get(lesson.site)) for lesson in lessons}
            lessons = next_lessons(job, first, results)
        return list(results.values())

    def _give(self, lessons: Sequence[Lesson]) -> dict[str, SiteResult]:
        learning = [lesson for lesson in lessons if lesson.kind != "reuse"]
        pooled = self._pooled(sum(lesson.stored.size for lesson in learning))
        options = {"job": self.job, "pooled": pooled, "alone": len(learning) == 1}
        readers = self._each(steps.learn, [options | {"lesson": lesson} for lesson in lessons])
        calls = [
            {"job": self.job, "lesson": lesson, "reader": reader}
            for lesson, reader in zip(lessons, readers, strict=True)
            if reader
        ]
        self._extract([reader for reader in readers if reader])
        readers = self._each(steps.learn_leftovers, calls)
        self._extract(readers)
        calls = [call | {"reader": reader} for call, reader in zip(calls, readers, strict=True)]
        return {result.summary.name: result for result in self._each(steps.collect, calls)}

    def _extract(self, readers: Sequence[ShardReader]) -> None:
        for reader, parsed in self._each_shard(steps.extract, readers):
            self.parsed[reader.site] += parsed

    def _each_shard(
        self, step: Task[..., Any], readers: Sequence[ShardReader], cost: int = 1
    ) -> list[tuple[ShardReader, Any]]:
        work = [(reader, *shard) for reader in readers for shard in reader.unread_shards().items()]
        pooled = self._pooled(cost * sum(size for reader, _, size in work if not reader.base))
        results = self._each(step, [{"reader": reader, "shard": shard, "pooled": pooled} for reader, shard, _ in work])
        return [(reader, result) for (reader, *_), result in zip(work, results, strict=True)]

    def _pooled(self, size: int) -> bool:
        return self.may_pool and is_worth_a_pool(size)

    def _each(self, step: Task[..., Any], calls: Sequence[dict[str, Any]]) -> list[Any]:
        futures = [self.runner.submit(step, parameters=call) for call in calls]
        report = reporter()
        results: list[Any] = []
        for future in futures:
            report(Progress(step.name.replace("_", " "), len(results), len(futures)))
            results.append(future.result())
        return results
