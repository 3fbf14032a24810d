"""The process behind flows.server.Server. It prints its address when ready, and stops when its input closes."""

import asyncio
import gc
import os
import socket
import sys
from typing import Any

import filelock


def main(port: int | None) -> None:
    listener = socket.create_server(("127.0.0.1", port or 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    os.environ.setdefault("PREFECT_UI_API_URL", url)
    if port is None:
        os.environ.setdefault("PREFECT_API_BLOCKS_REGISTER_ON_START", "false")  # only the UI's catalogue needs them
    gc.disable()
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if port is None and settings.api.url:
        return
    import uvicorn
    from prefect.server.api.server import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=port is None), log_level="error", lifespan="on"))
    asyncio.run(_serve(server, listener, url, filelock.FileLock(settings.home / "untemplate-start.lock")))


async def _serve(server: Any, listener: socket.socket, url: str, starting: filelock.BaseFileLock) -> None:
    # Two servers must not migrate one database at once, and none may stop halfway through.
    with starting:
        serving = asyncio.create_task(server.serve([listener]))
        while not server.started and not serving.done():
            await asyncio.sleep(0.02)
    gc.freeze()
    gc.enable()
    try:
        if server.started:
            print(url, flush=True)
            await asyncio.to_thread(sys.stdin.read)
    finally:
        server.should_exit = True
        await serving


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
