"""What the stages ask of whatever makes their calls, and the plainest way to make them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from untemplate.flows.context import reporter
from untemplate.schemas.progress import Progress

Step = Callable[..., Any]
"""One of the functions in flows.steps."""
Call = dict[str, Any]


class Runner(Protocol):
    def one(self, step: Step, **call: Any) -> Any:
        """In the flow's own process."""

    def each(self, step: Step, calls: Sequence[Call], sizes: Sequence[float] | None = None) -> list[Any]:
        """The results, in order. `sizes` are the bytes of pages that each call has to do with."""

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """For a stage that divides its own work."""


class DirectRunner:
    def one(self, step: Step, **call: Any) -> Any:
        return self.each(step, [call])[0]

    def each(self, step: Step, calls: Sequence[Call], sizes: Sequence[float] | None = None) -> list[Any]:
        results: list[Any] = []
        for call in calls:
            report_step(step, len(results), len(calls))
            results.append(step(**call))
        return results

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return map(function, items)


def report_step(step: Step, done: int, total: int) -> None:
    reporter()(Progress(step.__name__.replace("_", " "), done, total))
