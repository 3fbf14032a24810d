"""How the stages' calls become Prefect tasks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from prefect import Task
from prefect.task_runners import TaskRunner

from untemplate.flows import steps
from untemplate.flows.context import reporter
from untemplate.schemas.runs import Progress

# A task costs as much as a small site does, so past this many calls the small ones share tasks.
MOST_LONE_CALLS = 16
BATCH_CALLS, BATCH_BYTES = 25, 4 << 20

Call = dict[str, Any]


class Runner(Protocol):
    def one(self, step: Task[..., Any], **call: Any) -> Any:
        """In the flow's own process."""

    def each(self, step: Task[..., Any], calls: Sequence[Call], sizes: Sequence[float] | None = None) -> list[Any]:
        """The results, in order. `sizes` are the bytes of pages that each call has to do with."""

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """For a stage that divides its own work."""


class PrefectRunner:
    def __init__(self, tasks: TaskRunner[Any], is_cluster: bool) -> None:
        self.tasks, self.is_cluster = tasks, is_cluster

    def one(self, step: Task[..., Any], **call: Any) -> Any:
        reporter()(Progress(_stage(step), 0, 1))
        return step(**call)

    def each(self, step: Task[..., Any], calls: Sequence[Call], sizes: Sequence[float] | None = None) -> list[Any]:
        groups = list(_batches(calls, sizes)) if sizes and len(calls) > MOST_LONE_CALLS else [[call] for call in calls]
        futures = [
            self.tasks.submit(step, parameters=group[0])
            if len(group) == 1
            else self.tasks.submit(steps.batch, parameters={"calls": steps.Batch(step, group)})
            for group in groups
        ]
        results: list[Any] = []
        for group, future in zip(groups, futures, strict=True):
            reporter()(Progress(_stage(step), len(results), len(calls)))
            results += [future.result()] if len(group) == 1 else future.result()
        return results

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """A local pool would multiply the memory that such a stage needs."""
        if not self.is_cluster:
            return map(function, items)
        futures = [self.tasks.submit(steps.part, parameters={"function": function, "item": item}) for item in items]
        return (future.result() for future in futures)


def _stage(step: Task[..., Any]) -> str:
    return step.name.replace("_", " ")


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
