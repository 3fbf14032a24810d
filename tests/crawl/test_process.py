"""The crawl as a process: signals, and the proxy variables around it."""

import os
import signal
import threading

import pytest
from crawl.servers import Reply, page
from operations.processes import PATIENCE, Program

from untemplate.warehouse.workspace import Workspace

PROJECT = """
entity = "book"
fields.title = {{}}
sites = [{{ name = "shop", source = "{}/", rate = inf, timeout = 900 }}]
"""


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_signal_ends_a_waiting_crawl_and_keeps_its_answers(serve, prefect_server, tmp_path, sign, status):
    """The server here is the proxy. It never answers for the second page, and must not be asked for Prefect."""
    site, stuck, over = "http://127.0.0.1:1", threading.Event(), threading.Event()

    def hang(_):
        stuck.set()
        over.wait()

    routes = {f"{site}/": page("home", "/slow"), f"{site}/slow": hang}
    proxy = serve(routes | {"*": Reply(code=404)})
    (tmp_path / "project.toml").write_text(PROJECT.format(site))
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    options = {"cwd": tmp_path, "env": env | {"http_proxy": proxy.url, "all_proxy": "socks4://127.0.0.1:1"}}
    try:
        with Program("untemplate", "run", preexec_fn=lambda: signal.signal(sign, signal.SIG_DFL), **options) as run:
            run.until(stuck.is_set)
            run.process.send_signal(sign)
            assert run.process.wait(PATIENCE) == status
    finally:
        over.set()
    assert proxy.paths == [f"{site}/robots.txt", f"{site}/", f"{site}/slow"]
    workspace = Workspace(tmp_path / "out")
    [segment] = workspace.names("crawl/shop/journal")
    assert workspace.read_table(segment)["page"].to_pylist() == [f"{site}/"]
