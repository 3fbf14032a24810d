"""Each stage's time and counts, for the run's summary."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from untemplate.schemas.runs import StageSummary


class Tally:
    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    @contextmanager
    def stage(self, name: str) -> Iterator[Counter[str]]:
        """Times the block, which adds to the stage's counts. A stage may run in several rounds."""
        start = time.perf_counter()
        yield self._counts[name]
        self._seconds[name] += time.perf_counter() - start

    def stages(self) -> tuple[StageSummary, ...]:
        return tuple(
            StageSummary(name=name, seconds=round(seconds, 3), counts=self._counts[name])
            for name, seconds in self._seconds.items()
        )
