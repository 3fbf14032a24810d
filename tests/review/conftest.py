"""One real run over generated sites, copied for each test."""

import shutil
import socketserver
import threading

import duckdb
import pytest
from playwright.sync_api import expect, sync_playwright
from review.review_sites import run_directly, write_project
from review.town import Town

from untemplate.review.desk import Desk
from untemplate.review.server import create_server, listen
from untemplate.schemas.review import Item
from untemplate.warehouse import WAREHOUSE_FILE, Workspace

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def outside():
    """A second server, which the hostile pages point to. It counts connections, so a bare preconnect shows too."""
    contacts = []

    class Count(socketserver.BaseRequestHandler):
        def handle(self):
            contacts.append(self.client_address)

    with socketserver.TCPServer(("127.0.0.1", 0), Count) as server:
        server.contacts, server.address = contacts, f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def project(tmp_path_factory, outside):
    project = write_project(tmp_path_factory.mktemp("review"), outside.address)
    run_directly(project, project.with_name("out"))
    return project


@pytest.fixture
def desk(project, tmp_path):
    return Desk(Workspace(shutil.copytree(project.with_name("out"), tmp_path / "out")))


@pytest.fixture(scope="session")
def first_town(tmp_path_factory):
    town = Town(tmp_path_factory.mktemp("town"))
    town.run()
    town.desk = Desk(Workspace(town.folder / "out"))
    return town


@pytest.fixture
def town(first_town, tmp_path):
    return first_town.copy(tmp_path / "town")


@pytest.fixture
def pair(desk):
    """Two different inns, put first among the suspects as a doubtful merge."""
    names = [item.record for item in desk.published().queues.items.values() if item.field == "name"]
    left = next(record for record in names if record.site == "guide")
    right = next(record for record in names if record.site == "点评" and record.values["name"] != left.values["name"])
    item = Item(id="xpair", queue="suspects", record=left, other=right, reason="Kept apart for now")
    with duckdb.connect(desk.workspace.path(WAREHOUSE_FILE)) as db:
        db.execute(
            "INSERT INTO suspects (item_id, position, item) VALUES (?, -1, ?)", [item.id, item.model_dump_json()]
        )
    return item


@pytest.fixture
def link(desk):
    with listen(0) as listener:
        server, link = create_server(desk, listener)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield link
        server.should_exit = True
        thread.join()


@pytest.fixture
def address(link):
    return link.partition("/?")[0]


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which would trouble other tests
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, address, link):
    errors = []
    with browser.new_context(base_url=address) as context:
        context.set_default_timeout(60_000)
        context.request.get(link)  # for its cookie
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors
