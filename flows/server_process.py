"""The process behind flows.server.Server. It prints its address when ready, and stops when its input closes."""

import asyncio
import gc
import os
import socket
import sys
import threading
from typing import Any

# Only the UI's catalogue needs the block types. The memo of their registration imports every integration.
TEMPORARY_SETTINGS = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
}
POLL_SECONDS = 0.01

_has_database_open, _is_unwanted = threading.Event(), threading.Event()


def main(port: int | None) -> None:
    gc.disable()
    threading.Thread(target=_watch_input, daemon=True).start()
    listener = socket.create_server(("127.0.0.1", port or 0))
    # asyncio does this only for sockets that it made. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    for name, value in {"PREFECT_UI_API_URL": url, **(TEMPORARY_SETTINGS if port is None else {})}.items():
        os.environ.setdefault(name, value)
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if port is None and settings.api.url:
        return
    import filelock
    import uvicorn
    from prefect.server.api.server import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=port is None), log_level="error", lifespan="on"))
    asyncio.run(_serve(server, listener, url, filelock.FileLock(settings.home / "untemplate-start.lock"), port is None))


def _watch_input() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    _is_unwanted.set()
    if not _has_database_open.is_set():  # so that a run with bad input need not wait for the imports
        os._exit(0)


async def _serve(server: Any, listener: socket.socket, url: str, starting: Any, is_temporary: bool) -> None:
    from prefect.settings import temporary_settings

    # Two servers must not migrate one database at once, and none may stop halfway through.
    with starting:
        _has_database_open.set()
        with temporary_settings(await _spared_work() if is_temporary else {}):
            serving = asyncio.create_task(server.serve([listener]))
        while not server.started and not serving.done():
            await asyncio.sleep(POLL_SECONDS)
    gc.freeze()
    gc.enable()
    try:
        if server.started:
            print(url, flush=True)
            await asyncio.to_thread(_is_unwanted.wait)
    finally:
        server.should_exit = True
        await serving


async def _spared_work() -> dict[Any, bool]:
    """Settings for a temporary server. The services for automations take a tenth of its time, and few have any."""
    from prefect import settings
    from prefect.server.database import provide_database_interface
    from prefect.server.events.models.automations import count_automations_for_workspace

    database = provide_database_interface()
    if settings.PREFECT_API_DATABASE_MIGRATE_ON_START.value():
        await database.create_db()
    spared = [settings.PREFECT_API_DATABASE_MIGRATE_ON_START]
    async with database.session_context() as session:
        if not await count_automations_for_workspace(session):  # type: ignore[attr-defined]
            spared.append(settings.PREFECT_API_SERVICES_TRIGGERS_ENABLED)
    return dict.fromkeys(spared, False)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
    os._exit(0)  # the server has shut down, and its caller need not wait for Python to free all that was imported
