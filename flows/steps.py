"""The steps of the stages, a task each. One can be retried: its output appears whole, under a name from its input."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeVar

from untemplate.flows.context import reporter
from untemplate.flows.runner import Step
from untemplate.flows.secret_blocks import read_secret
from untemplate.flows.stopping import stoppable
from untemplate.flows.workers import POOL, compute, taking_turns
from untemplate.schemas.records import FetchedSite, ParallelMap
from untemplate.schemas.runs import Discovered, RunSummary, SiteResult
from untemplate.tasks import deliver as delivering
from untemplate.tasks import publish as publishing
from untemplate.tasks.assess import assess_sites
from untemplate.tasks.extract import documents, results, shards
from untemplate.tasks.fetch import fetch_site
from untemplate.tasks.fetch.parts import Part, store_part
from untemplate.tasks.guard import guard_site
from untemplate.tasks.job import Job
from untemplate.tasks.learn import discovery, learning, seed_pool
from untemplate.tasks.learn.attempts import Attempt
from untemplate.tasks.merge import merge_sites
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.stage import Stage

RETRIES = 2

F = TypeVar("F", bound=Step)


class TaskOptions(NamedTuple):
    run_name: str | None  # a format string over the step's arguments
    retries: int


TASK_OPTIONS: dict[Step, TaskOptions] = {}


def step(run_name: str | None = None, retries: int = RETRIES) -> Callable[[F], F]:
    """Notes how Prefect is to run the function, which stays a plain one."""

    def register(function: F) -> F:
        TASK_OPTIONS[function] = TaskOptions(run_name, retries)
        return function

    return register


class Batch:
    """Calls of one step that share a task. A plain class, so that Prefect does not search it for futures."""

    def __init__(self, step: Step, calls: Sequence[Mapping[str, Any]]) -> None:
        self.step, self.calls = step, calls

    def __str__(self) -> str:
        return f"{self.step.__name__} x {len(self.calls)}"


@step("{calls}")
def batch(calls: Batch) -> list[Any]:
    is_pooled = any(call.get("pooled") for call in calls.calls)
    with nullcontext() if is_pooled else taking_turns():
        return [calls.step(**call) for call in calls.calls]


@step()
def part(function: Callable[[Any], Any], item: Any) -> Any:
    return function(item)


@step("fetch {site}")
def fetch(job: Job, site: str, stored_parts: Sequence[Part] = ()) -> FetchedSite | list[Part]:
    return fetch_site(job, site, read_secret, stoppable(reporter()), stored_parts)


@step("store {part.site} {part.number}")
def store(part: Part, pooled: bool) -> None:
    report = stoppable(reporter())
    compute(pooled, store_part, part, None if pooled else report)


@step()
def discover(job: Job, sites: list[FetchedSite]) -> Discovered:
    return discovery.discover(job, sites)


@step()
def gather_pool(job: Job, sites: list[SiteResult]) -> seed_pool.Pool:
    return seed_pool.gather_pool(job, sites)


@step("offer seeds to {attempt.site}")
def offer(job: Job, attempt: Attempt, pool: seed_pool.Pool) -> tuple[Attempt, bool]:
    return compute(False, seed_pool.make_offer, job, attempt, pool)


@step("{attempt.kind} {attempt.site}")
def learn(job: Job, attempt: Attempt, pooled: bool, alone: bool) -> ShardReader | None:
    """Several sites take a worker each. A lone one is learned here, and the workers search its pages for seeds."""
    if pooled and alone:
        return learning.learn_site(job, attempt, POOL.map)
    return compute(pooled and attempt.kind != "reuse", learning.learn_site, job, attempt)


@step("extract {reader.site} {shard:.8}")
def extract(reader: ShardReader, shard: str, pooled: bool) -> int:
    return compute(pooled, shards.read_shard, reader, shard)


@step("learn leftovers of {attempt.site}")
def learn_leftovers(job: Job, attempt: Attempt, reader: ShardReader) -> ShardReader:
    return compute(False, learning.learn_leftovers, job, attempt, reader)


@step("collect {fetched.site}")
def collect(job: Job, fetched: FetchedSite, reader: ShardReader) -> SiteResult:
    return compute(False, results.collect, job, fetched, reader)


@step("guard {result.summary.name}")
def guard(job: Job, result: SiteResult, healing: bool) -> SiteResult:
    return compute(False, guard_site, job, result, healing)


@step("find boilerplate of {fetched.site}")
def find_boilerplate(job: Job, fetched: FetchedSite) -> ShardReader:
    return compute(False, documents.find_boilerplate, job, fetched)


@step("read documents of {reader.site} {shard:.8}")
def read_documents(reader: ShardReader, shard: str, pooled: bool) -> None:
    compute(pooled, documents.read_documents, reader, shard)


@step()
def gather_documents(job: Job, readers: list[ShardReader]) -> Stage:
    return documents.gather_documents(job, readers)


@step()
def merge(job: Job, sites: list[SiteResult], parallel_map: ParallelMap) -> Stage:
    return merge_sites(job, sites, parallel_map)


@step(retries=0)  # a second try would draw a second sample
def assess(job: Job, sites: list[SiteResult], merged: Stage, redraw: bool) -> Stage:
    return assess_sites(job, sites, merged, redraw)


@step(retries=0)
def publish(job: Job, sites: list[SiteResult], stages: list[Stage], parsed: Mapping[str, int]) -> RunSummary:
    return publishing.publish(job, sites, stages, parsed)


@step(retries=0)  # a target that is down is tried again by the next run
def deliver(job: Job) -> delivering.Delivered:
    return delivering.deliver(job, read_secret)


@step(retries=0)
def record_delivery(job: Job, summary: RunSummary, delivered: delivering.Delivered) -> RunSummary:
    return publishing.record_delivery(job, summary, *delivered)
