"""The stages as Prefect tasks. Every one can be retried: its output appears whole, under a name made from its input."""

from collections.abc import Callable, Mapping
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from untemplate.flows.context import reporter, synchronous
from untemplate.flows.workers import POOL, compute
from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import Discovered, RunSummary, SiteResult
from untemplate.tasks import publish as publishing
from untemplate.tasks.assess import assess_sites
from untemplate.tasks.extract import documents, results, shards
from untemplate.tasks.fetch import fetch_site
from untemplate.tasks.job import Job
from untemplate.tasks.learn import discovery, learning
from untemplate.tasks.learn.lessons import Lesson
from untemplate.tasks.merge import merge_sites
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.stage import Stage

RETRIES = 2

P = ParamSpec("P")
R = TypeVar("R")


def step(task_run_name: str | None = None, retries: int = RETRIES) -> Callable[[Callable[P, R]], Task[P, R]]:
    return lambda function: Task(
        function, task_run_name=task_run_name, retries=retries, cache_policy=NO_CACHE, persist_result=False
    )


def _secret(name: str) -> str:
    from prefect.blocks.system import Secret

    return str(synchronous(Secret.load)(name).get())


@step(task_run_name="fetch {site}")
def fetch(job: Job, site: str) -> FetchedSite:
    return fetch_site(job, site, _secret, reporter())


@step()
def discover(job: Job, sites: list[FetchedSite]) -> Discovered:
    return discovery.discover(job, sites)


@step(task_run_name="{lesson.kind} {lesson.site}")
def learn(job: Job, lesson: Lesson, pooled: bool, alone: bool) -> ShardReader | None:
    """Several sites take a worker each. A lone one is learned here, and the workers search its pages for seeds."""
    if pooled and alone:
        return learning.learn_site(job, lesson, POOL.map)
    return compute(pooled and lesson.kind != "reuse", learning.learn_site, job, lesson)


@step(task_run_name="extract {reader.site} {shard:.8}")
def extract(reader: ShardReader, shard: str, pooled: bool) -> int:
    return compute(pooled, shards.read_shard, reader, shard)


@step(task_run_name="learn leftovers of {lesson.site}")
def learn_leftovers(job: Job, lesson: Lesson, reader: ShardReader) -> ShardReader:
    return compute(False, learning.learn_leftovers, job, lesson, reader)


@step(task_run_name="collect {lesson.site}")
def collect(job: Job, lesson: Lesson, reader: ShardReader) -> SiteResult:
    return compute(False, results.collect, job, lesson, reader)


@step(task_run_name="find boilerplate of {stored.site}")
def find_boilerplate(job: Job, stored: FetchedSite) -> ShardReader:
    return compute(False, documents.find_boilerplate, job, stored)


@step(task_run_name="read documents of {reader.site} {shard:.8}")
def read_documents(reader: ShardReader, shard: str, pooled: bool) -> None:
    compute(pooled, documents.read_documents, reader, shard)


@step()
def gather_documents(job: Job, readers: list[ShardReader]) -> Stage:
    return documents.gather_documents(job, readers)


@step()
def merge(job: Job, sites: list[SiteResult]) -> Stage:
    return merge_sites(job, sites)


@step(retries=0)  # a second try would draw a second sample
def assess(job: Job, sites: list[SiteResult], merged: Stage, redraw: bool) -> Stage:
    return assess_sites(job, sites, merged, redraw)


@step(retries=0)
def publish(job: Job, sites: list[SiteResult], stages: list[Stage], parsed: Mapping[str, int]) -> RunSummary:
    return publishing.publish(job, sites, stages, parsed)
