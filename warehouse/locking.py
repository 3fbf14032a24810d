"""One writer at a time in a workspace."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import filelock

from untemplate.warehouse.workspace import Workspace

LOCK_FILE = ".lock"
# An object store cannot tell that a holder died, so the holder renews a lease. Six missed renewals end it.
LEASE_SECONDS = 60.0
RENEWALS_PER_LEASE = 6
POLL_SECONDS = 0.5


def locked(workspace: Workspace, on_wait: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
    """Hold the workspace, after waiting for whoever holds it now."""
    return _file_lock(workspace, on_wait) if workspace.is_local else _lease(workspace, on_wait)


@contextmanager
def _file_lock(workspace: Workspace, on_wait: Callable[[], None]) -> Iterator[None]:
    lock = filelock.FileLock(workspace.path(LOCK_FILE))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        on_wait()
        lock.acquire(poll_interval=POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _lease(workspace: Workspace, on_wait: Callable[[], None]) -> Iterator[None]:
    path = workspace.path(LOCK_FILE)
    while True:
        try:
            workspace.fs.pipe_file(path, uuid.uuid4().bytes, mode="create")
            break
        except FileExistsError:
            on_wait()
            _outwait(workspace)
    released = threading.Event()

    def renew() -> None:
        while not released.wait(LEASE_SECONDS / RENEWALS_PER_LEASE):
            with suppress(OSError):  # the next renewal may get through
                workspace.fs.pipe_file(path, uuid.uuid4().bytes)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        workspace.remove(LOCK_FILE)


def _outwait(workspace: Workspace) -> None:
    """Return once the lease is released or has lapsed. Only our own clock is trusted."""
    seen, since = b"", time.monotonic()
    with suppress(FileNotFoundError):
        while (token := workspace.read_bytes(LOCK_FILE)) != seen or time.monotonic() - since < LEASE_SECONDS:
            if token != seen:
                seen, since = token, time.monotonic()
            time.sleep(POLL_SECONDS)
        workspace.remove(LOCK_FILE)
