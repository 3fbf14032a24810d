"""Where the work of a task is done: in its own thread, in a local pool of processes, or on a Dask worker."""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

import loky

from untemplate.schemas.errors import InputError

T = TypeVar("T")

# Starting a pool costs about as much as extracting a quarter of this.
POOL_WORTHY_BYTES = 150 << 20
# Each worker holds a few hundred MB. Past this many, use Dask.
CORES = min(loky.cpu_count(), 8)
DASK_CONNECT_SECONDS = 10

_cores = threading.BoundedSemaphore(CORES)


def is_worth_a_pool(size: int) -> bool:
    return CORES > 1 and size >= POOL_WORTHY_BYTES


def compute(pooled: bool, function: Callable[..., T], *args: object) -> T:
    """Call a function that needs a core to itself. If a pool's worker dies, a retry gets a new pool."""
    with _cores:
        if not pooled:
            return function(*args)
        result: T = loky.get_reusable_executor(CORES).submit(function, *args).result()
        return result


def check_dask(address: str | None) -> None:
    if address is None:
        return
    if not find_spec("prefect_dask"):
        raise InputError("Running on Dask needs prefect-dask. Install untemplate with its `dask` extra.")
    from distributed import Client

    try:
        with Client(address, timeout=DASK_CONNECT_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=DASK_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler with a worker answers at {address}: {error}") from error
