"""The order of the stages.

fetch -> learn -> extract -> guard -> merge -> assess -> publish -> deliver
           ^-------------------'  while a site has symptoms or lacks fields, and has news to learn from
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from prefect import Task

from untemplate.flows import steps
from untemplate.flows.runner import Runner
from untemplate.flows.secret_blocks import read_secret
from untemplate.flows.workers import POOL, is_worth_a_pool
from untemplate.schemas.project import is_url
from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import RunSummary, SiteResult
from untemplate.tasks.fetch.sources import is_url_list
from untemplate.tasks.job import Job
from untemplate.tasks.learn.attempts import Attempt, first_attempts, next_attempts, unchanged_result
from untemplate.tasks.learn.outcomes import outcome
from untemplate.tasks.learn.teacher_key import key_for_run
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.stage import Stage

# Finding a page's main text takes about this many times as long as extracting its records.
DOCUMENT_COST = 20


def run_stages(job: Job, runner: Runner, *, redraw: bool = False, may_pool: bool = True) -> RunSummary:
    job.teacher_key = key_for_run(job.project.teacher, read_secret)
    with POOL.in_use():
        sites = SiteReading(job, runner, may_pool)
        fetched = sites.fetch()
        if job.is_seedless:
            job.adopt(runner.one(steps.discover, job=job, sites=fetched))
        results = sites.read(fetched)
        documents = [sites.read_documents(fetched)] if job.project.documents else []
    merged = runner.one(steps.merge, job=job, sites=results, parallel_map=runner.map)
    assessed = runner.one(steps.assess, job=job, sites=results, merged=merged, redraw=redraw and not job.dry_run)
    stages = [merged, assessed, *documents]
    summary: RunSummary = runner.one(steps.publish, job=job, sites=results, stages=stages, parsed=dict(sites.parsed))
    if job.project.targets and not job.sample and not job.dry_run:
        delivered = runner.one(steps.deliver, job=job)
        summary = runner.one(steps.record_delivery, job=job, summary=summary, delivered=delivered)
    return summary


class SiteReading:
    """The part of the flow that spreads out: over sites, and over their shards."""

    def __init__(self, job: Job, runner: Runner, may_pool: bool) -> None:
        self.job, self.runner, self.may_pool = job, runner, may_pool
        self.parsed: Counter[str] = Counter()

    def fetch(self) -> list[FetchedSite]:
        sites = self.job.sites
        crawled = [any(is_url(source) or is_url_list(source) for source in site.source) for site in sites.values()]
        sizes = [math.inf if is_crawled else 0 for is_crawled in crawled]  # crawls wait side by side
        return self.runner.each(steps.fetch, [{"job": self.job, "site": site} for site in sites], sizes)

    def read_documents(self, sites: Sequence[FetchedSite]) -> Stage:
        readers = self._each_site(steps.find_boilerplate, {site: {"fetched": site} for site in sites})
        self._each_shard(steps.read_documents, list(readers.values()), cost=DOCUMENT_COST)
        stage: Stage = self.runner.one(steps.gather_documents, job=self.job, readers=list(readers.values()))
        return stage

    def read(self, sites: Sequence[FetchedSite]) -> list[SiteResult]:
        job, first = self.job, first_attempts(self.job, sites)
        results = {attempt.site: result for attempt in first if (result := unchanged_result(job, attempt))}
        attempts = [attempt for attempt in first if attempt.site not in results] or next_attempts(job, first, results)
        while attempts:
            offered = self._offer(attempts, results)
            found = self._try([attempt for attempt, is_worth_it in offered if is_worth_it])
            results |= {attempt.site: outcome(job, attempt, found.get(attempt.site)) for attempt, _ in offered}
            attempts = next_attempts(job, first, results)
        return [results[site.site] for site in sites]

    def _offer(self, attempts: Sequence[Attempt], results: Mapping[str, SiteResult]) -> list[tuple[Attempt, bool]]:
        offered = {attempt.fetched: (attempt, True) for attempt in attempts}
        if gaining := [attempt for attempt in attempts if attempt.kind == "gain"]:
            pool = self.runner.one(steps.gather_pool, job=self.job, sites=list(results.values()))
            offered |= self._each_site(steps.offer, {one.fetched: {"attempt": one, "pool": pool} for one in gaining})
        return list(offered.values())

    def _try(self, attempts: Sequence[Attempt]) -> dict[str, SiteResult]:
        by_site = {attempt.fetched: attempt for attempt in attempts}
        learning = [attempt for attempt in attempts if attempt.kind != "reuse"]
        options = {"pooled": self._pooled(sum(one.fetched.size for one in learning)), "alone": len(learning) == 1}
        readers = self._each_site(steps.learn, {site: options | {"attempt": one} for site, one in by_site.items()})
        readers = {site: reader for site, reader in readers.items() if reader}
        self._extract(readers)
        calls = {site: {"attempt": by_site[site], "reader": reader} for site, reader in readers.items()}
        readers = self._each_site(steps.learn_leftovers, calls)
        self._extract(readers)
        results = self._each_site(steps.collect, {site: {"fetched": site, "reader": r} for site, r in readers.items()})
        calls = {site: {"result": one, "healing": by_site[site].is_healing} for site, one in results.items()}
        results = self._each_site(steps.guard, calls)
        return {site.site: result for site, result in results.items()}

    def _extract(self, readers: Mapping[FetchedSite, ShardReader]) -> None:
        for reader, parsed in self._each_shard(steps.extract, list(readers.values())):
            self.parsed[reader.site] += parsed

    def _each_site(
        self, step: Task[..., Any], calls: Mapping[FetchedSite, Mapping[str, Any]]
    ) -> dict[FetchedSite, Any]:
        with_job = [{"job": self.job, **call} for call in calls.values()]
        return dict(zip(calls, self.runner.each(step, with_job, [site.size for site in calls]), strict=True))

    def _each_shard(
        self, step: Task[..., Any], readers: Sequence[ShardReader], cost: int = 1
    ) -> list[tuple[ShardReader, Any]]:
        work = [(reader, *shard) for reader in readers for shard in reader.unread_shards().items()]
        pooled = self._pooled(cost * sum(size for reader, _, size in work if not reader.base))
        calls = [{"reader": reader, "shard": shard, "pooled": pooled} for reader, shard, _ in work]
        results = self.runner.each(step, calls, [cost * size for *_, size in work])
        return [(reader, result) for (reader, *_), result in zip(work, results, strict=True)]

    def _pooled(self, size: int) -> bool:
        return self.may_pool and is_worth_a_pool(size)
