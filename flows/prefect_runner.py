"""How the stages' calls become Prefect tasks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import TaskRunner

from untemplate.flows import steps
from untemplate.flows.runner import Call, Step, report_step

# A task costs as much as a small site does, so past this many calls the small ones share tasks.
MOST_LONE_CALLS = 16
BATCH_CALLS, BATCH_BYTES = 25, 4 << 20


class PrefectRunner:
    def __init__(self, tasks: TaskRunner[Any], is_cluster: bool) -> None:
        self.tasks, self.is_cluster = tasks, is_cluster

    def one(self, step: Step, **call: Any) -> Any:
        report_step(step, 0, 1)
        return _task(step)(**call)

    def each(self, step: Step, calls: Sequence[Call], sizes: Sequence[float] | None = None) -> list[Any]:
        groups = list(_batches(calls, sizes)) if sizes and len(calls) > MOST_LONE_CALLS else [[call] for call in calls]
        futures = [
            self.tasks.submit(_task(step), parameters=group[0])
            if len(group) == 1
            else self.tasks.submit(_task(steps.batch), parameters={"calls": steps.Batch(step, group)})
            for group in groups
        ]
        results: list[Any] = []
        for group, future in zip(groups, futures, strict=True):
            report_step(step, len(results), len(calls))
            results += [future.result()] if len(group) == 1 else future.result()
        return results

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """A local pool would multiply the memory that such a stage needs."""
        if not self.is_cluster:
            return map(function, items)
        part = _task(steps.part)
        futures = [self.tasks.submit(part, parameters={"function": function, "item": item}) for item in items]
        return (future.result() for future in futures)


@cache
def _task(step: Step) -> Task[..., Any]:
    name, retries = steps.TASK_OPTIONS[step]
    return Task(step, task_run_name=name, retries=retries, cache_policy=NO_CACHE, persist_result=False)


def _batches(calls: Sequence[Call], sizes: Sequence[float]) -> Iterator[list[Call]]:
    batch: list[Call] = []
    total = 0.0
    for call, size in zip(calls, sizes, strict=True):
        if batch and (total + size > BATCH_BYTES or len(batch) == BATCH_CALLS):
            yield batch
            batch, total = [], 0
        batch.append(call)
        total += size
    yield batch
