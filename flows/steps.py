"""The stages as Prefect tasks. Every one can be retried: its output appears whole, under a name made from its input."""

from collections.abc import Callable, Mapping
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from untemplate.flows.context import reporter, synchronous
from untemplate.flows.workers import POOL, compute
from untemplate.schemas.runs import Discovered, RunSummary, SiteResult
from untemplate.tasks import documents
from untemplate.tasks import publish as publishing
from untemplate.tasks.fetch import Stored, fetch_site
from untemplate.tasks.job import Job
from untemplate.tasks.wrappers import discovery, learning, results, shards
from untemplate.tasks.wrappers.lessons import Lesson
from untemplate.tasks.wrappers.shards import Reader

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
def fetch(job: Job, site: str) -> Stored:
    return fetch_site(job, site, _secret, reporter())


@step()
def discover(job: Job, sites: list[Stored]) -> Discovered:
    return discovery.discover(job, sites)


@step(task_run_name="{lesson.kind} {lesson.site}")
def learn(job: Job, lesson: Lesson, pooled: bool, alone: bool) -> Reader | None:
    """Several sites take a worker each. A lone one is learned here, and the workers search its pages for seeds."""
    if pooled and alone:
        return learning.learn_site(job, lesson, POOL.map)
    return compute(pooled and lesson.kind != "reuse", learning.learn_site, job, lesson)


@step(task_run_name="extract {reader.site} {shard:.8}")
def extract(reader: Reader, shard: str, pooled: bool) -> int:
    return compute(pooled, shards.read_shard, reader, shard)


@step(task_run_name="learn leftovers of {lesson.site}")
def learn_leftovers(job: Job, lesson: Lesson, reader: Reader) -> Reader:
    return compute(False, learning.learn_leftovers, job, lesson, reader)


@step(task_run_name="collect {lesson.site}")
def collect(job: Job, lesson: Lesson, reader: Reader) -> SiteResult:
    return compute(False, results.collect, job, lesson, reader)


@step(task_run_name="find boilerplate of {stored.site}")
def find_boilerplate(job: Job, stored: Stored) -> Reader:
    return compute(False, documents.find_boilerplate, job, stored)


@step(task_run_name="read documents of {reader.site} {shard:.8}")
def read_documents(reader: Reader, shard: str, pooled: bool) -> None:
    compute(pooled, documents.read_documents, reader, shard)


@step()
def gather_documents(job: Job, readers: list[Reader]) -> publishing.Stage:
    return publishing.gather_documents(job, readers)


@step()
def merge(job: Job, sites: list[SiteResult]) -> publishing.Stage:
    return publishing.merge_sites(job, sites)


@step(retries=0)  # a second try would draw a second sample
def assess(job: Job, sites: list[SiteResult], merged: publishing.Stage, redraw: bool) -> publishing.Stage:
    return publishing.assess_sites(job, sites, merged, redraw)


@step(retries=0)
def publish(job: Job, sites: list[SiteResult], stages: list[publishing.Stage], parsed: Mapping[str, int]) -> RunSummary:
    return publishing.publish(job, sites, stages, parsed)
