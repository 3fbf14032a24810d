"""Where the work of a task is done: in its own thread, in a local pool of processes, or on a Dask worker."""

import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

import loky

T = TypeVar("T")

# Starting a pool costs about as much as extracting a quarter of this.
POOL_WORTHY_BYTES = 150 << 20
# Each worker holds a few hundred MB. Past this many, use Dask.
CORES = min(loky.cpu_count(), 8)
# In pages: about a tenth of a second of work, and about as long as a worker takes to load.
MAP_BATCH, WHILE_WORKERS_LOAD = 64, 768

_cores = threading.BoundedSemaphore(CORES)
_turn = threading.Lock()


class WorkerPool:
    """One for all threads. loky's own reusable executor is one for each thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._executor: loky.ProcessPoolExecutor | None = None
        self._users = 0

    def __reduce__(self) -> str:
        """Dask is sent the flow with the names that it uses. There, this one means that process's own pool."""
        return "POOL"

    @contextmanager
    def _running(self) -> Iterator[loky.ProcessPoolExecutor]:
        with self._lock:
            executor = self._executor = self._executor or loky.ProcessPoolExecutor(
                CORES, initializer=_end_with, initargs=(os.getpid(),)
            )
        try:
            yield executor
        except loky.BrokenProcessPool:  # a worker died, and the task's retry gets a new pool
            with self._lock:
                if self._executor is executor:
                    self._executor = None
            raise

    def call(self, function: Callable[..., T], *args: object) -> T:
        with self._running() as executor:
            result: T = executor.submit(function, *args).result()
            return result

    def map(self, function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        """Works only a little ahead of its reader, who may stop at any point."""
        pickled, remaining = pickle.dumps(function), iter(items)
        with self._running() as executor:
            for _ in range(CORES):
                executor.submit(_map_batch, pickled, [])
            yield from map(function, islice(remaining, WHILE_WORKERS_LOAD))
            batches = iter(lambda: list(islice(remaining, MAP_BATCH)), [])
            futures = (executor.submit(_map_batch, pickled, batch) for batch in batches)
            ahead = deque(islice(futures, CORES + 1))
            while ahead:
                results = ahead.popleft().result()
                ahead.extend(islice(futures, 1))
                yield from results

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The workers give their memory back when the last run in this process is done with them."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._executor is not None and not self._users:
                    self._executor.shutdown(kill_workers=True)
                    self._executor = None


POOL = WorkerPool()


def is_worth_a_pool(size: int) -> bool:
    return CORES > 1 and size >= POOL_WORTHY_BYTES


def compute(pooled: bool, function: Callable[..., T], *args: object) -> T:
    """Call a function that needs a core to itself."""
    with _cores:
        return POOL.call(function, *args) if pooled else function(*args)


def taking_turns() -> AbstractContextManager[object]:
    """For many small calls. Threads that make them side by side gain no time, and spend CPU on passing the GIL."""
    return _turn


_unpickled = lru_cache(1)(pickle.loads)  # a function may carry an index of many seeds


def _map_batch(pickled: bytes, batch: Sequence[Any]) -> list[Any]:
    return list(map(_unpickled(pickled), batch))


def _end_with(parent: int) -> None:
    """A killed run cannot stop its pool, so each worker watches for that."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
