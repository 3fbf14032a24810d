"""The flow.

fetch -> learn -> extract -> collect -> merge -> assess -> publish
           ^-------------------'  while any site is broken or lacks fields, and has something new to learn from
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
from untemplate.flows.workers import is_worth_a_pool
from untemplate.schemas.runs import Progress, RunSummary, SiteResult
from untemplate.tasks.job import Job, check_inputs
from untemplate.tasks.wrappers.lessons import Lesson, better, first_lesson, next_lessons
from untemplate.tasks.wrappers.shards import Reader
from untemplate.warehouse.locking import locked
from untemplate.warehouse.workspace import Workspace

# Crawls mostly wait, so many run at once. Work for the CPU is limited by flows.workers.
THREADS = 16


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
    with locked(Workspace(out), on_wait=lambda: reporter()(Progress("wait", 0, 0))):
        job = Job(inputs, out, sample=sample, relearn=relearn, fetch=fetch)
        with _task_runner(dask) as runner:
            sites = SiteReading(job, runner, may_pool=dask is None)
            results = sites.read()
        summary = _publish(job, results, sites.parsed, redraw)
    announce(summary)
    return summary


def _publish(job: Job, results: list[SiteResult], parsed: Counter[str], redraw: bool) -> RunSummary:
    report = reporter()
    report(Progress("merge", 0, 1))
    merged = steps.merge(job, results)
    report(Progress("assess", 0, 1))
    assessed = steps.assess(job, results, merged, redraw)
    report(Progress("publish", 0, 1))
    return steps.publish(job, results, [merged, assessed], dict(parsed))


def _task_runner(dask: str | None) -> AbstractContextManager[TaskRunner[Any]]:
    if dask is None:
        return ThreadPoolTaskRunner(THREADS)
    from prefect_dask import DaskTaskRunner

    return DaskTaskRunner(address=dask)


class SiteReading:
    """The part of the flow that spreads out: over sites, and over their shards."""

    def __init__(self, job: Job, runner: TaskRunner[Any], may_pool: bool) -> None:
        self.job, self.runner, self.may_pool = job, runner, may_pool
        self.parsed: Counter[str] = Counter()

    def read(self) -> list[SiteResult]:
        job = self.job
        stored = self._each(steps.fetch, [{"job": job, "site": site} for site in job.sites])
        results: dict[str, SiteResult] = {}
        lessons = first = [first_lesson(job, site) for site in stored]
        while lessons:
            found = self._give(lessons)
            results |= {lesson.site: better(job, lesson, found.get(lesson.site)) for lesson in lessons}
            lessons = next_lessons(job, first, results)
        return list(results.values())

    def _give(self, lessons: Sequence[Lesson]) -> dict[str, SiteResult]:
        pooled = len(lessons) > 1 and self._pooled(sum(lesson.stored.size for lesson in lessons))
        readers = self._each(steps.learn, [{"job": self.job, "lesson": one, "pooled": pooled} for one in lessons])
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

    def _extract(self, readers: Sequence[Reader]) -> None:
        work = [(reader, *shard) for reader in readers for shard in reader.unread_shards().items()]
        pooled = self._pooled(sum(size for reader, _, size in work if not reader.base))
        calls = [{"reader": reader, "shard": shard, "pooled": pooled} for reader, shard, _ in work]
        for (reader, *_), parsed in zip(work, self._each(steps.extract, calls), strict=True):
            self.parsed[reader.site] += parsed

    def _pooled(self, size: int) -> bool:
        return self.may_pool and is_worth_a_pool(size)

    def _each(self, step: Task[..., Any], calls: Sequence[dict[str, Any]]) -> list[Any]:
        futures = [self.runner.submit(step, parameters=call) for call in calls]
        report, results = reporter(), []
        for future in futures:
            report(Progress(step.name.replace("_", " "), len(results), len(futures)))
            results.append(future.result())
        return results
