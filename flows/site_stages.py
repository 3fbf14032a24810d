"""The stages that spread out: over sites, and over their shards."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from untemplate.flows import steps
from untemplate.flows.runner import Runner, Step
from untemplate.flows.tally import Tally
from untemplate.flows.workers import is_worth_a_pool
from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.fetch.parts import Part
from untemplate.tasks.fetch.sources import is_crawled
from untemplate.tasks.job import Job
from untemplate.tasks.learn.attempts import Attempt, first_attempts, next_attempts, unchanged_result
from untemplate.tasks.learn.outcomes import outcome
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.stage import Stage

# Finding a page's main text takes about this many times as long as extracting its records.
DOCUMENT_COST = 20
# Learning takes this many times as long for each page that it studies, and studies about so many.
LEARNING_COST, STUDIED_PAGES = 50, 40
# One night may bring a redesign, learned from the last records, and a template for new items, learned by meaning.
LEFTOVER_ROUNDS = 2

Readers = dict[FetchedSite, ShardReader]


def _learning_work(site: FetchedSite) -> int:
    """As the bytes of pages that could be extracted in that time."""
    studied = site.size * min(site.pages, STUDIED_PAGES) // max(site.pages, 1)
    return max(site.size, LEARNING_COST * studied)


class SiteStages:
    def __init__(self, job: Job, runner: Runner, tally: Tally, may_pool: bool) -> None:
        self.job, self.runner, self.tally, self.may_pool = job, runner, tally, may_pool
        self.parsed: Counter[str] = Counter()

    def fetch(self) -> list[FetchedSite]:
        with self.tally.stage("fetch") as counts:
            fetched = self._fetch({site: [] for site in self.job.sites})
            divided = {site: parts for site, parts in fetched.items() if isinstance(parts, list)}
            parts = [part for own in divided.values() for part in own]
            pooled = self._pooled(sum(part.size for part in parts))
            self.runner.each(steps.store, [{"part": part, "pooled": pooled} for part in parts])
            fetched |= self._fetch(divided)
            for site in fetched.values():
                counts.update(sites=1, pages=site.pages, bytes=site.size)
        return list(fetched.values())

    def _fetch(self, stored_parts: Mapping[str, list[Part]]) -> dict[str, Any]:
        calls = [{"job": self.job, "site": site, "stored_parts": parts} for site, parts in stored_parts.items()]
        crawled = [any(map(is_crawled, self.job.sites[site].source)) for site in stored_parts]
        sizes = [math.inf if waits else 0 for waits in crawled]  # crawls wait side by side
        return dict(zip(stored_parts, self.runner.each(steps.fetch, calls, sizes), strict=True))

    def read_documents(self, sites: Sequence[FetchedSite]) -> Stage:
        with self.tally.stage("documents") as counts:
            readers = self._each_site(steps.find_boilerplate, {site: {"fetched": site} for site in sites})
            counts["shards"] = len(self._each_shard(steps.read_documents, readers, cost=DOCUMENT_COST))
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
            with self.tally.stage("learn"):
                pool = self.runner.one(steps.gather_pool, job=self.job, sites=list(results.values()))
                calls = {attempt.fetched: {"attempt": attempt, "pool": pool} for attempt in gaining}
                offered |= self._each_site(steps.offer, calls)
        return list(offered.values())

    def _try(self, attempts: Sequence[Attempt]) -> dict[str, SiteResult]:
        by_site = {attempt.fetched: attempt for attempt in attempts}
        readers = self._learn(attempts)
        self._extract(readers)
        readers = self._with_leftovers(readers, by_site)
        with self.tally.stage("extract"):
            calls = {site: {"fetched": site, "reader": reader} for site, reader in readers.items()}
            results = self._each_site(steps.collect, calls)
        with self.tally.stage("guard") as counts:
            read = {site: {"result": result, "healing": by_site[site].is_healing} for site, result in results.items()}
            results = self._each_site(steps.guard, read)
            counts.update(readings=len(results), held=sum(result.is_broken for result in results.values()))
        return {site.site: result for site, result in results.items()}

    def _with_leftovers(self, readers: Readers, attempts: Mapping[FetchedSite, Attempt]) -> Readers:
        """With templates for the pages that gave nothing. A known site that gains one has another round."""
        growing = readers
        for _ in range(LEFTOVER_ROUNDS):
            with self.tally.stage("learn"):
                calls = {site: {"attempt": attempts[site], "reader": reader} for site, reader in growing.items()}
                learned = self._each_site(steps.learn_leftovers, calls)
            self._extract(learned)
            growing = {
                site: reader
                for site, reader in learned.items()
                if reader.wrapper != readers[site].wrapper and self.job.last_result(site.site)
            }
            readers = readers | learned
        return readers

    def _learn(self, attempts: Sequence[Attempt]) -> Readers:
        learning = [attempt.fetched for attempt in attempts if attempt.kind != "reuse"]
        # Of a lone site's learning, only the search for seeds can be shared out.
        work = learning[0].size if len(learning) == 1 else sum(map(_learning_work, learning))
        options = {"pooled": self._pooled(work), "alone": len(learning) == 1}
        with self.tally.stage("learn") as counts:
            calls = {attempt.fetched: options | {"attempt": attempt} for attempt in attempts}
            readers = self._each_site(steps.learn, calls)
            counts.update(attempts=len(learning), reused=len(attempts) - len(learning))
        return {site: reader for site, reader in readers.items() if reader}

    def _extract(self, readers: Readers) -> None:
        with self.tally.stage("extract") as counts:
            counts.update(shards=0, pages=0)
            for reader, parsed in self._each_shard(steps.extract, readers):
                self.parsed[reader.site] += parsed
                counts.update(shards=1, pages=parsed)

    def _each_site(self, step: Step, calls: Mapping[FetchedSite, Mapping[str, Any]]) -> dict[FetchedSite, Any]:
        with_job = [{"job": self.job, **call} for call in calls.values()]
        return dict(zip(calls, self.runner.each(step, with_job, [site.size for site in calls]), strict=True))

    def _each_shard(self, step: Step, readers: Readers, cost: int = 1) -> list[tuple[ShardReader, Any]]:
        work = [(reader, *shard) for reader in readers.values() for shard in reader.unread_shards().items()]
        pooled = self._pooled(cost * sum(size for reader, _, size in work if not reader.base))
        calls = [{"reader": reader, "shard": shard, "pooled": pooled} for reader, shard, _ in work]
        results = self.runner.each(step, calls, [cost * size for *_, size in work])
        return [(reader, result) for (reader, *_), result in zip(work, results, strict=True)]

    def _pooled(self, size: int) -> bool:
        return self.may_pool and is_worth_a_pool(size)
