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
}
POLL_SECONDS = 0.01

_has_database_open, _is_unwanted = threading.Event(), threading.Event()


def main(port: int | None) -> None:
    gc.disable()
    threading.Thread(target=_watch_input, daemon=True).start()
    listener = socket.create_server(("127.0.0.1", port or 0))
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
    asyncio.run(_serve(server, listener, url, filelock.FileLock(settings.home / "untemplate-start.lock")))


def _watch_input() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    _is_unwanted.set()
    if not _has_database_open.is_set():  # so that a run with bad input need not wait for the imports
        os._exit(0)


async def _serve(server: Any, listener: socket.socket, url: str, starting: Any) -> None:
    # Two servers must not migrate one database at once, and none may stop halfway through.
    with starting:
        _has_database_open.set()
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


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
