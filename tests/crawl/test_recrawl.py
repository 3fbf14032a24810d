import random
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import timedelta

import pytest
from crawl.generated import FIELDS, portal, seeds_of
from crawl.servers import Reply, having, page, redirect, run

from untemplate.warehouse import journal
from untemplate.warehouse.workspace import Workspace

ITEMS = [f"/item/{name}" for name in "abcde"]


@pytest.fixture
def shop(serve, workspace):
    """A site that has been crawled once, and a function that crawls it again."""
    server = serve({"/": page("home", *ITEMS)} | {path: page(path) for path in ITEMS}, etags=True)
    stored = set()

    def again(start="/", **keys):
        server.log.clear()
        crawled, pages = run(server, workspace, start, stored=set(stored), **keys)
        assert stored <= {fetched.page for fetched in pages.values()}
        stored.update(fetched.page for fetched in pages.values() if fetched.status == "ok")
        stored.difference_update(fetched.page for fetched in pages.values() if fetched.status in ("gone", "skipped"))
        crawled.commit()
        return {path: fetched.status for path, fetched in pages.items()}

    again()
    return server, again


def test_a_recrawl_tells_unchanged_changed_gone_and_failed_apart(shop):
    server, again = shop
    server.routes |= {"/item/a": page("new text", "/item/f"), "/item/f": page("f"), "/item/c": Reply(code=500)}
    del server.routes["/item/b"]
    changed = {"/item/a": "ok", "/item/f": "ok", "/item/b": "gone", "/item/c": "failed"}
    assert again() == dict.fromkeys(["/", *ITEMS], "unchanged") | changed
    server.routes["/item/c"] = page("/item/c")
    assert again()["/item/c"] == "unchanged"


def test_last_modified(serve, workspace):
    date = "Mon, 05 Jan 2026 10:00:00 GMT"
    fresh = Reply(page("home"), headers={"last-modified": date})
    server = serve({"/": lambda asked: Reply(code=304) if asked.headers["if-modified-since"] == date else fresh})
    run(server, workspace)[0].commit()
    assert run(server, workspace, stored={server.url + "/"})[1]["/"].status == "unchanged"
    assert run(server, workspace, stored=())[1]["/"].status == "ok"  # the store has lost it


def test_a_page_that_nothing_links_to_any_more_is_still_asked_for(shop):
    server, again = shop
    server.routes["/"] = page("home")
    del server.routes["/item/a"]
    assert again() == dict.fromkeys(ITEMS, "unchanged") | {"/": "ok", "/item/a": "gone"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "outage",
    [
        {"*": Reply(code=503)},
        {"*": Reply(code=503), "/robots.txt": ""},
        {"*": Reply(code=404)},
        {"*": page("Back soon")},
        {"*": redirect("/down"), "/down": page("Back soon")},
        {"*": redirect("/login"), "/login": "<form><input type=password></form>"},
        {"/robots.txt": "User-agent: *\nDisallow: /"},
        {"*": b""},
    ],
)
def test_an_outage_deletes_nothing(shop, outage):
    server, again = shop
    healthy, server.routes = server.routes, outage
    verdicts = again()
    assert {verdicts[path] for path in ["/", *ITEMS]} <= {"failed", "blocked"}
    server.routes = healthy
    assert {again()[path] for path in ITEMS} == {"unchanged"}


def test_a_notice_on_the_detail_pages_alone_is_stored_for_the_guard_to_judge(shop):
    server, again = shop
    server.routes |= dict.fromkeys(ITEMS, page("The database is busy"))
    assert again() == dict.fromkeys(ITEMS, "ok") | {"/": "unchanged"}


@pytest.mark.slow
def test_records_that_all_vanish_at_once_are_kept_unless_they_moved(serve, workspace):
    routes, records = portal(seed=3, size=100)
    server, given = serve(routes), {"seeds": seeds_of(random.Random(0), records, 5), "fields": FIELDS}

    def statuses(routes):
        server.routes = routes
        crawled, pages = run(server, workspace, **given)
        crawled.commit()
        given["stored"] = {server.url + path for path in ["/", *records]}
        return {pages[path].status for path in records}

    assert statuses(routes) == {"ok"}
    assert statuses({"/": routes["/"]}) == {"failed"}
    assert statuses({"/": routes["/"], "/sorry": page("Sorry")} | dict.fromkeys(records, redirect("/sorry"))) == {
        "failed"
    }
    redesigned = {f"/new{path}": page(path) for path in records}
    assert statuses(redesigned | {"/": page("home", *redesigned)}) == {"gone"}


def test_a_dead_server_deletes_nothing(shop):
    server, again = shop
    server.stop()
    assert set(again().values()) == {"failed"}


def test_a_smaller_budget_deletes_nothing_but_an_exclusion_does(shop):
    _, again = shop
    assert Counter(again(max_pages=3).values()) == {"unchanged": 3, "failed": 3}
    assert again(exclude="/a$")["/item/a"] == "skipped"


def test_a_url_taken_off_the_list_is_dropped(shop):
    server, again = shop
    verdicts = again(None, listed=[server.url + "/item/a"])
    assert verdicts == dict.fromkeys(["/", *ITEMS], "skipped") | {"/item/a": "ok"}


@pytest.mark.slow
def test_a_killed_crawl_resumes(serve, tmp_path):
    resumed = threading.Event()

    def answer(asked):
        number = int(asked.path[1:] or 0)
        if number >= 40 and not resumed.is_set():
            resumed.wait(60)
        return page(f"item {number * 7}", *(f"/{n}" for n in (2 * number + 1, 2 * number + 2) if n < 100))

    server = serve({"/robots.txt": "", "*": answer})
    script = (
        "import sys; from untemplate.schemas.project import Site; from untemplate.tasks.fetch.crawl import crawl;"
        "from untemplate.warehouse.workspace import Workspace;"
        "crawl(Site(name='site', source=sys.argv[2:], rate=1e9), Workspace(sys.argv[1]), starts=[sys.argv[2]])"
    )
    workspace = Workspace(tmp_path)
    with subprocess.Popen([sys.executable, "-c", script, tmp_path, server.url]) as child:
        while (
            child.poll() is None
            and sum(map(len, map(workspace.read_table, workspace.names("crawl/site/journal")))) < 40
        ):
            time.sleep(0.05)
        child.kill()
    resumed.set()
    server.log.clear()
    _, pages = run(server, workspace)
    assert len(having(pages, "ok")) == 100
    assert pages["/7"].body.decode() == page("item 49", "/15", "/16")
    assert {int(path[1:]) for path in server.paths} == set(range(40, 100))


@pytest.mark.parametrize(
    "trouble",
    [
        {"*": page("Back soon")},
        {"*": Reply(code=404)},
        {"/": page("home", *ITEMS), "*": "<form><input type=password></form>"},
    ],
)
def test_a_sample_that_met_an_outage_or_a_login_is_not_reused(serve, workspace, trouble):
    server = serve(trouble | {"/robots.txt": ""})
    _, pages = run(server, workspace, sample=3)
    assert all(pages[path].body.decode() == trouble.get(path, trouble["*"]) for path in having(pages, "ok"))
    server.routes = {"/": page("home", *ITEMS)} | {path: page(path) for path in ITEMS}
    assert having(run(server, workspace)[1], "ok") == set(server.routes)


def test_a_sample_is_reused_on_remote_storage_until_it_is_old(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT_PAGES", 1)
    workspace = Workspace(f"memory://{tmp_path}")
    server = serve({"/": page("home", *ITEMS), "*": page("item"), "/robots.txt": ""})
    run(server, workspace, sample=3)
    assert len(having(run(server, workspace)[1], "ok")) == len(server.paths) == 6
    monkeypatch.setattr(journal, "RESUMABLE_FOR", timedelta(0))
    run(server, workspace)[0].commit()
    assert len(server.paths) == 12
    assert workspace.names("crawl/site/journal") == []
