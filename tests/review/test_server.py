import queue
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from untemplate.cli.review import review
from untemplate.review.server import MAX_BODY_BYTES, create_server, listen
from untemplate.schemas.errors import InputError
from untemplate.warehouse.verdicts.log import entries


@pytest.fixture
def client(address, link):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        client.get(link)
        yield client


def test_only_its_own_page_may_read_or_write(client, desk, outside):
    verdict = {"item": next(iter(desk.published().queues.items)), "answer": "right"}
    for headers in (
        {"Host": "attacker.example"},
        {"Host": "127.0.0.1.attacker.example"},
        {"Origin": outside.address},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert client.post("/api/verdicts", json=verdict, headers=headers).status_code == 403
        assert client.get("/api/run", headers=headers).status_code == 403
    assert client.get("/", headers={"Host": "attacker.example"}).status_code == 403
    assert not entries(desk.workspace)
    assert client.post("/api/verdicts", json=verdict, headers={"Origin": str(client.base_url)}).status_code == 200


def test_nothing_is_read_or_stored_without_the_token(address, link, desk):
    item = next(iter(desk.published().queues.items))
    verdict = {"item": item, "answer": "right"}
    with listen(0) as listener:
        earlier = create_server(desk, listener)[1].partition("token=")[2]
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as stranger:
        for offer in ({}, {"token": ""}, {"token": "令牌"}, {"token": earlier}):
            for path in ("/", "/api/run", "/api/table", "/api/sheet.csv", f"/saved/{item}"):
                refused = stranger.get(path, params=offer)
                assert refused.status_code == 403 and "Open the link" in refused.text
            assert stranger.post("/api/verdicts", json=verdict, params=offer).status_code == 403
        assert not entries(desk.workspace) and not stranger.cookies
        script = {"Authorization": f"token {link.partition('token=')[2]}"}
        assert stranger.post("/api/verdicts", json=verdict, headers=script).status_code == 200


def test_the_link_opens_the_page_and_its_token_leaves_the_address_bar(browser, address, link):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(link)
        expect(page.locator("#project")).to_contain_text("run 1")
        assert page.url == f"{address}/"
        page.reload()
        expect(page.locator("#project")).to_contain_text("run 1")


def test_the_command_opens_the_link_that_it_prints(desk, monkeypatch, capsys):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    review(out=desk.workspace.location)
    link = opened.get(timeout=60)
    assert "?token=" in link and f"Review at {link}\n" in capsys.readouterr().out


def test_bad_requests_store_nothing(client, desk):
    item = next(iter(desk.published().queues.items.values()))
    for verdict, message in (
        ({"item": "unknown", "answer": "right"}, "no longer up for review"),
        ({"item": item.id, "answer": "same"}, "must be right or wrong"),
        ({"item": item.id, "answer": "wrong", "correction": item.value}, "repeats the value"),
        ({"item": item.id, "answer": "wrong", "correction": "x" * 40_000}, "longer than"),
    ):
        assert message in client.post("/api/verdicts", json=verdict).json()["error"]
    assert client.post("/api/undo", json={"entry": "../../workspace"}).status_code == 400
    assert client.post("/api/sheet.xlsx", content=b"not a workbook").json()["error"].startswith("The sheet is not")
    assert client.post("/api/sheet.csv", content=bytes(MAX_BODY_BYTES + 1)).status_code == 413
    assert not entries(desk.workspace)


@pytest.mark.slow
def test_the_command_serves_on_loopback_until_it_is_interrupted(desk):
    command = [Path(sys.executable).with_name("untemplate"), "review", "--out", desk.workspace.location, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            assert "<title>Review" in httpx.get(address, trust_env=False, timeout=60).text
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_command_names_a_missing_run_and_a_busy_port(desk, tmp_path):
    with pytest.raises(InputError, match="holds no warehouse"):
        review(out=str(tmp_path / "nowhere"))
    with listen(0) as taken, pytest.raises(InputError, match="another --port"):
        review(out=desk.workspace.location, port=taken.getsockname()[1], browser=False)
