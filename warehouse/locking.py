"""One writer at a time in a workspace."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from http import HTTPStatus

import filelock

from untemplate.warehouse.workspace import LOCK_FILE, Workspace

# An object store cannot tell that a holder died, so the holder renews a lease. Six missed renewals end it.
LEASE_SECONDS = 60.0
RENEWALS_PER_LEASE = 6
POLL_SECONDS = 0.5

_leases: dict[str, "_Lease"] = {}  # those of this process, by the workspace's location


def locked(workspace: Workspace, on_wait: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
    """Hold the workspace, after waiting for whoever holds it now."""
    return _file_lock(workspace, on_wait) if workspace.is_local else _leased(workspace, on_wait)


def confirm_held(workspace: Workspace) -> None:
    """A process that was paused or cut off for longer than its lease must not publish over its successor."""
    if (lease := _leases.get(workspace.location)) and not lease.is_held():
        raise OSError(f"Another run took over {workspace.location} while this one was stalled")


@contextmanager
def _file_lock(workspace: Workspace, on_wait: Callable[[], None]) -> Iterator[None]:
    lock = filelock.FileLock(workspace.path(LOCK_FILE))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        on_wait()
        lock.acquire(poll_interval=POLL_SECONDS)
    try:
        workspace.discard_drafts()  # of a killed run, and first, as the disk may be full of them
        yield
        workspace.discard_drafts()  # of a killed worker
    finally:
        lock.release()


def _says_taken(error: OSError) -> bool:
    """s3fs knows a refused write only in the words of AWS. Other stores say no more than the HTTP status."""
    reply = getattr(error.__cause__, "response", {})
    status = reply.get("ResponseMetadata", {}).get("HTTPStatusCode") if isinstance(reply, dict) else None
    return isinstance(error, FileExistsError) or status in (HTTPStatus.PRECONDITION_FAILED, HTTPStatus.CONFLICT)


class _Lease:
    """The lock file holds its holder's name, and after it something that changes with each renewal."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.holder = workspace, uuid.uuid4().hex.encode()

    def write(self, mode: str = "overwrite") -> None:
        self.workspace.fs.pipe_file(self.workspace.path(LOCK_FILE), self.holder + uuid.uuid4().hex.encode(), mode=mode)

    def take(self) -> bool:
        try:
            self.write("create")
        except OSError as error:
            if not _says_taken(error):
                raise
        return self.is_held()  # also if the store took the write, but its answer was lost

    def is_held(self) -> bool:
        try:
            return self.workspace.read_bytes(LOCK_FILE).startswith(self.holder)
        except FileNotFoundError:
            return False

    def renew_until(self, released: threading.Event) -> None:
        while not released.wait(LEASE_SECONDS / RENEWALS_PER_LEASE):
            with suppress(Exception):  # each storage library has errors of its own; the next renewal may get through
                if not self.is_held():
                    return
                self.write()


@contextmanager
def _leased(workspace: Workspace, on_wait: Callable[[], None]) -> Iterator[None]:
    lease, released = _Lease(workspace), threading.Event()
    while not lease.take():
        on_wait()
        _outwait(workspace)
    _leases[workspace.location] = lease
    renewer = threading.Thread(target=lease.renew_until, args=[released], daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        _leases.pop(workspace.location, None)
        if lease.is_held():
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
