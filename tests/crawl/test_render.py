import json
import os
from types import SimpleNamespace

import pytest
from crawl.servers import Reply, having, page, redirect, run

from untemplate.engine.crawl.render.tab import Tab
from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site
from untemplate.tasks.fetch import check_crawl

SCRIPT = {"content-type": "text/javascript"}
APP = """
let next = 0;
async function more() {
  const items = await (await fetch('/api?page=' + next++)).json();
  for (const item of items) list.insertAdjacentHTML('beforeend', `<p style="height:900px">${item}</p>`);
  if (!items.length) document.querySelector('button')?.remove();
}
more();
"""


def shell(extra=""):
    return f'<html><body><div id="list"></div><script src="/app.js"></script>{extra}</body></html>'


def api(asked):
    number = int(asked.path.rpartition("=")[2])
    return Reply(json.dumps([f"书 {number}"] if number < 3 else []), headers={"content-type": "application/json"})


@pytest.mark.needs("chromium")
def test_scrolling_waiting_and_load_more(serve, workspace):
    late = "<p>Wait</p><script>setTimeout(() => document.body.innerHTML = '<p id=list>Late</p>', 1000)</script>"
    routes = {
        "/": '<div id="list"></div><script>list.innerHTML = ["button","scroll","late"].map(a => a.link(a))</script>',
        "/button": shell('<button onclick="more()">加载更多</button>'),
        "/scroll": shell("<script>onscroll = more</script>"),
        "/late": late,
    }
    server = serve(routes | {"/app.js": Reply(APP, headers=SCRIPT), "/api": api})
    _, pages = run(server, workspace, render=True, wait_for="#list")
    assert having(pages, "ok") == set(routes)
    for path in ("/button", "/scroll"):
        assert all(f"书 {number}" in pages[path].body.decode() for number in range(3))
    assert b'<p id="list">Late' in pages["/late"].body
    assert server.paths.count("/app.js") == 1


@pytest.mark.needs("chromium")
def test_a_page_is_held_to_the_rules_of_the_crawl(serve, workspace):
    other = serve({"*": page("elsewhere")})
    home = f"""<link rel="preconnect" href="{other.url}"><link rel="prefetch" href="{other.url}/p"><p>Home</p>
    <img src="{other.url}/i.png"><iframe src="{other.url}/frame"></iframe><script src="{other.url}/s.js"></script>
    <form method="post" action="/pay"></form><script>
    for (const url of ['{other.url}/x', '/hop', '/private', '/open']) fetch(url).catch(() => 0);
    new WebSocket('ws://{other.host}/'); navigator.sendBeacon('{other.url}/b'); open('{other.url}/w');
    new Worker(URL.createObjectURL(new Blob(["fetch('{other.url}/k'); new WebSocket('ws://{other.host}/')"])));
    onload = () => document.forms[0].submit();</script>"""
    robots = "User-agent: *\nDisallow: /private"
    server = serve({"/": home, "/hop": redirect(other.url), "/robots.txt": robots, "*": page("any")})
    crawled, pages = run(server, workspace, render=True)
    assert (pages["/"].status, pages["/"].reason) == ("ok", None)
    assert other.connections == 0
    assert sorted(server.paths) == ["/", "/hop", "/open"]
    assert all(asked.headers["user-agent"].startswith("untemplate/") for asked in server.log)
    assert other.host in crawled.notes[-1]


@pytest.mark.needs("chromium")
def test_a_page_that_hangs_or_lacks_its_data_fails_alone(serve, workspace, monkeypatch):
    extend = Tab._extend

    def impatient_with_one_page(tab):  # a short timeout for all would fail the others on a busy machine
        if tab.url.endswith("/hang"):
            tab._options = SimpleNamespace(timeout=0)
        extend(tab)

    monkeypatch.setattr(Tab, "_extend", impatient_with_one_page)
    routes = {
        "/": page("home", "/hang", "/half", "/moves"),
        "/hang": "<p>x<script>for (;;);</script>",
        "/half": shell(),
    }
    routes |= {"/moves": "<p>Moved</p><script>location = '/there'</script>", "/there": page("there")}
    server = serve(routes | {"/app.js": Reply(APP, headers=SCRIPT), "/api": Reply(code=500)})
    _, pages = run(server, workspace, render=True, scrolls=0)
    assert having(pages, "ok") == {"/", "/moves", "/there"}
    assert "hung" in pages["/hang"].reason
    assert "/api failed: HTTP 500" in pages["/half"].reason


def test_a_missing_browser_is_bad_input(monkeypatch, tmp_path):
    monkeypatch.setenv("UNTEMPLATE_CHROMIUM", str(tmp_path / "none"))
    with pytest.raises(InputError, match="UNTEMPLATE_CHROMIUM"):
        check_crawl(Site(name="shop", source=("http://127.0.0.1/",), render=True))


@pytest.mark.needs("chromium")
def test_scripts_see_their_cookies_and_the_pages_encoding(serve, workspace):
    script = """(async () => {
      document.cookie = 'made=here';
      await fetch('/token');
      await fetch('/api?city=北京', {headers: {seen: document.cookie}});
      document.body.innerHTML = '<a href="/list?city=北京">北京</a>';
    })()"""
    home = '<meta charset="gbk"><p>…</p><script src="/app.js"></script>'.encode("gbk")
    routes = {
        "/": Reply(home, headers={"content-type": "text/html", "set-cookie": "csrf=one"}),
        "/app.js": Reply(script.encode("gbk"), headers=SCRIPT | {"set-cookie": "session=kept; httponly"}),
        "/token": Reply(headers={"set-cookie": "csrf=two"}),
    }
    server = serve(routes)
    _, pages = run(server, workspace, render=True, scrolls=0, cookies={"lang": "zh"})
    [asked] = [asked for asked in server.log if asked.path.startswith("/api")]
    assert set(asked.headers["seen"].split("; ")) == {"csrf=two", "lang=zh", "made=here"}
    assert set(asked.headers["cookie"].split("; ")) == {"csrf=two", "lang=zh", "made=here", "session=kept"}
    assert "北京</a>" in pages["/"].body.decode()
    assert server.paths[-1] == "/list?city=%B1%B1%BE%A9"


@pytest.mark.parametrize(("user", "is_sandboxed"), [(0, False), (1000, True)])
def test_chromium_keeps_its_sandbox_unless_it_runs_as_root(serve, workspace, monkeypatch, tmp_path, user, is_sandboxed):
    (program := tmp_path / "chromium").write_text('#!/bin/sh\necho "$@" > "$0.flags"\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("UNTEMPLATE_CHROMIUM", str(program))
    monkeypatch.setattr(os, "geteuid", lambda: user)
    with pytest.raises(InputError, match="does not start"):
        run(serve({}), workspace, render=True)
    assert ("--no-sandbox" not in (tmp_path / "chromium.flags").read_text()) == is_sandboxed
