import gzip
import random
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from crawl.servers import Reply, having, page, redirect, run
from hypothesis import given, settings
from hypothesis import strategies as st

from untemplate.engine.crawl import urls
from untemplate.warehouse.workspace import Workspace


def sitemap(root, *locations):
    return f'<?xml version="1.0"?><{root} xmlns="x">' + "".join(
        f"<url><loc>{location}</loc></url>" for location in locations
    )


def test_each_page_is_fetched_once_however_it_is_spelled(serve, workspace):
    spellings = ["/a?x=1&y=2", "a?y=2&x=1#top", "/b/../a?x=1&y=2&utm_source=z", "/%61?x=1&y=2"]
    server = serve({"/": page("home", *spellings, "mailto:a@b.c", "/logo.png", "/logout"), "/a": page("a", "/")})
    crawled, pages = run(server, workspace)
    assert server.paths == list(pages) == ["/", "/a?x=1&y=2"]
    assert pages["/"].body.decode() == server.routes["/"]
    assert crawled.notes == ["Links not followed: 1 not a web page, 1 an action such as logging out."]


def test_every_kind_of_pagination_is_followed(serve, workspace):
    server = serve(
        {
            "/": page("one", head='<link rel="next" href="/2">'),
            "/2": Reply(page("two"), headers={"link": '</3>; rel="next"'}),
            "/3": '<base href="/deep/"><select><option value="/4">4</option></select><a href="x">下一页</a>',
            "/4": page("four", head='<meta http-equiv="refresh" content="0; url=/5">'),
            "/5": page("five"),
            "/deep/x": page("x"),
        }
    )
    assert having(run(server, workspace)[1], "ok") == set(server.routes)


def test_sitemap_indexes_gzip_and_text(serve, workspace):
    server = serve({f"/{name}": page(name) for name in "abcd"})
    xml, zipped = {"content-type": "application/xml"}, {"content-type": "application/gzip"}
    maps = [f"{server.url}/{name}" for name in ("1.xml.gz", "2.txt", "bomb.gz", "index.xml")]
    listing = sitemap("urlset", f"{server.url}/a?p=1&amp;q=2", f"<![CDATA[{server.url}/b]]>")
    server.routes |= {
        "/index.xml": Reply(sitemap("sitemapindex", *maps), headers=xml),
        "/1.xml.gz": Reply(gzip.compress(listing.encode()), headers=zipped),
        "/2.txt": Reply(f"{server.url}/c\r\n{server.url}/d\r\n", headers={"content-type": "text/plain"}),
        "/bomb.gz": Reply(gzip.compress(b" " * 60_000_000, 1), headers=zipped),
    }
    _, pages = run(server, workspace, "/index.xml")
    assert having(pages, "ok") == {"/a?p=1&q=2", "/b", "/c", "/d"}
    assert "after decompression" in pages["/bomb.gz"].reason


def test_a_home_page_brings_the_sitemaps_of_robots_txt(serve, workspace):
    server = serve({"/": page("home"), "/orphan": page("orphan"), "/robots.txt": "Sitemap: /map.xml"})
    server.routes["/map.xml"] = sitemap("urlset", f"{server.url}/orphan")
    assert having(run(server, workspace)[1], "ok") == {"/", "/orphan"}


def test_a_url_list_is_fetched_and_not_followed(serve, workspace):
    server = serve({"/a": page("a", "/b"), "/b": page("b"), "/%E4%B9%A6": page("书")})
    _, pages = run(server, workspace, None, listed=[f"{server.url}/a", f"{server.url}/书", "http://[bad"])
    assert having(pages, "ok") == {"/a", "/%E4%B9%A6"}
    assert pages["http://[bad"].reason == "not a valid http(s) URL"


def test_a_canonical_link_is_believed_only_when_the_pages_agree(serve, workspace):
    head = '<link rel="canonical" href="/item">'
    routes = {"/item": page("item", head=head), "/print": page("item", head=head), "/other": page("other", head=head)}
    _, pages = run(serve(routes | {"/": page("home", "/print", "/other")}), workspace)
    assert having(pages, "ok") == {"/", "/item", "/other"}
    assert pages["/print"].reason.startswith("duplicate of")


def test_include_and_exclude(serve, workspace):
    links = ["/books/1", "/books/1/reviews", "/news/1", "/books/old"]
    server = serve({"/": page("home", *links), "/books/old": redirect("/books/2/reviews"), "*": page("any")})
    run(server, workspace, include="/books/", exclude=["reviews$"])
    assert sorted(server.paths) == ["/", "/books/1", "/books/old"]


def test_depth_is_the_shortest_way_and_paging_is_free(serve, workspace):
    routes = {
        "/": '<a href="/a">a</a><a href="/p2">Next</a>',
        "/a": page("a", "/b"),
        "/b": page("b", "/c"),
        "/c": page("c", "/d"),
        "/p2": 'two<a href="/p3">3</a>',
        "/p3": 'three<a href="/p4">4</a>',
        "/p4": page("four", "/b"),
    }
    assert set(run(serve(routes), workspace, max_depth=2)[1]) == set(routes)


@pytest.mark.parametrize("budget", [{"max_pages": 7}, {"sample": 7}])
def test_page_budget(serve, workspace, budget):
    server = serve({"/": page("home", *(f"/{n}" for n in range(20))), "*": page("leaf")})
    crawled, pages = run(server, workspace, **budget)
    assert (len(pages), len(server.paths), crawled.waiting) == (7, 7, 14)


def trap_site(jitter=None):
    months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905

    def answer(asked):
        time.sleep(jitter.random() * 0.004 if jitter else 0)
        path, query = urlsplit(asked.path).path, parse_qs(urlsplit(asked.path).query)
        number = int(query.get("n", [0])[0])
        if path == "/calendar":
            days = [f"/day/{number}/{day}" for day in range(1, 4)]
            return page(f"{months[number % 12]} {2026 + number // 12}", f"?n={number + 1}", f"?n={number - 1}", *days)
        if path.startswith("/day/"):
            return page(f"No events on {path}. It is {time.strftime('%H:%M:%S')}")
        if path == "/filter":
            return page("Nothing matches", *(f"{asked.path}&{name}={number}" for name in "abc"))
        if path == "/pager":
            return "No more" + "".join(f'<a href="?n={n}">{n}</a>' for n in range(number + 1, number + 4))
        if path.startswith("/loop/"):
            return page("Round again", "more/", "again/")
        if path == "/list":  # only its items say anything new
            return page("Pictures", f"/item/{number}", *([f"?n={number + 1}"] if number < 59 else []))
        return page(f"Weighs {int(path[6:]) * 7 + 1000} g")

    return {"/": page("home", "/calendar", "/filter?n=1", "/loop/", "/pager", "/list"), "/robots.txt": "", "*": answer}


@pytest.mark.slow
def test_traps_end_and_a_long_list_does_not(serve, workspace):
    crawled, pages = run(serve(trap_site()), workspace)
    assert {f"/item/{n}" for n in range(60)} <= having(pages, "ok")
    assert not crawled.waiting
    assert len(pages) < 800
    assert "endless series" in crawled.notes[-1]


@pytest.mark.slow
def test_the_pages_do_not_depend_on_timing(serve, tmp_path):
    orders = [
        list(run(serve(trap_site(random.Random(seed))), Workspace(tmp_path / str(seed)), max_pages=150)[1])
        for seed in (1, 2)
    ]
    assert orders[0] == orders[1]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(alphabet="ab/.?&=#%2e:@[] \\书;", max_size=16))
def test_a_resolved_link_is_already_normal(href):
    url = urls.resolve("http://example.test/a/b?c=1", href)
    assert url is None or urls.normalise(url) == url
