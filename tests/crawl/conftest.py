import pytest
from crawl.servers import Server

from untemplate.engine.crawl.http import host
from untemplate.warehouse.workspace import Workspace


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(host, "FIRST_BACKOFF", 0.002)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "out")


@pytest.fixture
def serve():
    servers = []

    def start(routes, **options):
        servers.append(Server(routes, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
