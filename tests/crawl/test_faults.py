import gzip
import socket
import struct
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
from crawl.servers import Reply, having, page, redirect, run

from untemplate.engine.page.document import decode


def reset(asked):
    asked.handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    asked.handler.connection.close()


def cut_short(asked):
    asked.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n<html><p>half</p>")


def trickle(start):
    def answer(asked):
        asked.handler.wfile.write(start)
        for _ in range(1000):
            asked.handler.wfile.write(b"x")
            time.sleep(0.02)

    return answer


def one_page(serve, workspace, reply, **keys):
    server = serve({"/": page("home", "/it", "/fine"), "/fine": page("fine"), "/it": reply} | keys.pop("also", {}))
    crawled, pages = run(server, workspace, **keys)
    assert pages["/fine"].status == "ok"
    return pages["/it"], crawled


@pytest.mark.slow
def test_passing_faults_lose_nothing(serve, workspace):
    zipped = {"content-encoding": "gzip"}
    faults = [
        Reply(code=429, headers={"retry-after": "0"}),
        Reply(code=500),
        Reply(code=503),
        reset,
        cut_short,
        Reply(b"not gzip", headers=zipped),
    ]
    faults.append(Reply(gzip.compress(page("cut").encode())[:-12], headers=zipped))
    routes = {f"/{n}": [faults[n % 7], faults[n // 7], page(f"item {n}")] for n in range(49)}
    server = serve(routes | {"/": page("home", *routes), "/robots.txt": [Reply(code=429), Reply(code=500), reset, ""]})
    _, pages = run(server, workspace)
    assert {path: pages[path].body.decode() for path in routes} == {f"/{n}": page(f"item {n}") for n in range(49)}


@pytest.mark.parametrize(
    ("reply", "status", "reason"),
    [
        (Reply(code=404), "gone", "HTTP 404"),
        (Reply(code=410), "gone", "HTTP 410"),
        (Reply(code=500), "failed", "HTTP 500"),
        (Reply(code=304), "failed", "HTTP 304"),
        (reset, "failed", "connection failed"),
        (redirect("/it"), "failed", "redirect loop"),
        (redirect("file:///nothing"), "failed", "HTTP 302"),
        (redirect("http://[bad"), "failed", ""),
        (b"", "failed", "empty"),
        ("<div>" * 2000, "failed", "too deep"),
        (Reply(b"%PDF-", headers={"content-type": "application/pdf"}), "skipped", "not a web page"),
        (Reply(code=401), "blocked", "login page"),
        (Reply("<p>Please complete the CAPTCHA", 403), "blocked", "bot wall"),
        (Reply(code=503, headers={"cf-mitigated": "challenge"}), "blocked", "bot wall"),
        ("<title>Just a moment...</title><p>One second</p>", "blocked", "bot wall"),
        ("<h1>请登录</h1><form><input name=u><input type=password name=p></form>", "blocked", "login page"),
        ("<form><input type=password></form><h1>Dune</h1><p>A novel</p>", "ok", None),
        ("<h1>Are You a Robot?</h1><p>" + "A book about machines. " * 40, "ok", None),
        ('<div id="root"></div><script src="/app.js"></script>', "ok", "set render = true"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_verdicts(serve, workspace, reply, status, reason):
    fetched, crawled = one_page(serve, workspace, reply)
    assert fetched.status == status
    assert fetched.reason is None if reason is None else reason in fetched.reason
    if reason and status not in ("gone", "skipped"):
        assert reason in crawled.notes[0]


def test_a_redirect_to_a_login_page_is_a_login_wall(serve, workspace):
    login = {"/login": "<form><input type=password></form>"}
    assert one_page(serve, workspace, redirect("/login?next=it"), also=login)[0].status == "blocked"


@pytest.mark.slow
def test_a_body_is_capped_after_decompression(serve, workspace):
    bomb = Reply(gzip.compress(b"<p>" + b" " * 100_000_000, 1), headers={"content-encoding": "gzip"})
    fetched, _ = one_page(serve, workspace, bomb)
    assert (fetched.status, fetched.body, fetched.reason[:9]) == ("failed", b"", "oversized")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow: "])
def test_a_trickle_is_ended(serve, workspace, start):
    """Even robots.txt may time out on a busy machine, which gives the same reason."""
    _, pages = run(serve({"/": trickle(start)}), workspace, timeout=0.5)
    assert pages["/"].reason.endswith("no whole answer within 0.5 s")


def test_a_redirect_that_sets_a_cookie_is_no_loop(serve, workspace):
    def gate(asked):
        return (
            page("in") if "seen=1" in asked.headers.get("cookie", "") else redirect("/it", **{"set-cookie": "seen=1"})
        )

    assert one_page(serve, workspace, gate)[0].status == "ok"


def test_a_redirected_page_is_named_by_its_last_url(serve, workspace):
    server = serve({"/": page("home", "/old"), "/old": redirect("/new/", 301), "/new/": page("new", "x", "/new/")})
    _, pages = run(server, workspace)
    assert (pages["/old"].status, pages["/new/"].status) == ("skipped", "ok")
    assert server.paths == ["/", "/old", "/new/", "/new/x"]


@pytest.mark.parametrize("allowed", [False, True])
def test_a_second_host_is_reached_only_when_allowed(serve, workspace, allowed):
    other = serve({"*": page("elsewhere")})
    routes = {"/": page("home", "/away", f"{other.url}/linked"), "/away": redirect(f"{other.url}/moved")}
    server = serve(routes | {"/robots.txt": f"Sitemap: {other.url}/map"})
    crawled, pages = run(server, workspace, allow_hosts=[other.host] if allowed else [])
    if allowed:
        assert {f"{other.url}/linked", f"{other.url}/moved"} <= having(pages, "ok")
    else:
        assert other.connections == 0
        assert "allow_hosts" in pages["/away"].reason
        assert f"Links to {other.host} were not followed" in crawled.notes[-1]


@pytest.mark.parametrize("declared", ["text/html; charset=gb2312", "text/html", "text/html; charset=no-such"])
def test_wrong_charsets_keep_their_bytes_and_links(serve, workspace, declared):
    body = page("朱镕基", "/find?name=镕", head='<meta charset="gb2312">').encode("gbk")
    server = serve({"/": Reply(body, headers={"content-type": declared}), "/find?name=%E9F": page("found")})
    _, pages = run(server, workspace)
    assert having(pages, "ok") == set(server.routes)
    assert pages["/"].body == body
    assert "朱镕基" in decode(body, pages["/"].content_type)


def test_robots_rules(serve, workspace):
    rules = "\ufeffUser-agent: Untemplate\nDisallow: /private\nAllow: /private/open\nDisallow: /*.php$\n"
    links = ["/private/a", "/private/open", "/x.php", "/x.php?y", "/hop"]
    routes = {"/robots.txt": redirect("/rules"), "/rules": rules + "\nUser-agent: *\nDisallow: /"}
    server = serve(routes | {"/": page("home", *links), "/hop": redirect("/private/b"), "*": page("any")})
    _, pages = run(server, workspace)
    assert set(server.paths) == {"/rules", "/", "/private/open", "/x.php?y", "/hop"}
    assert pages["/private/a"].reason == pages["/hop"].reason == "forbidden by robots.txt"
    assert all(asked.headers["user-agent"].startswith("untemplate/") for asked in server.log)


@pytest.mark.parametrize(("code", "fetched"), [(403, ["/"]), (404, ["/"]), (500, [])])
def test_robots_errors(serve, workspace, code, fetched):
    server = serve({"/robots.txt": Reply(code=code), "/": page("home")})
    crawled, _ = run(server, workspace)
    assert server.paths == fetched
    assert fetched or "robots.txt cannot be read" in crawled.notes[0]


@pytest.mark.parametrize(("robots", "rate"), [("", 10), ("User-agent: *\nCrawl-delay: 0.1", 1000)])
def test_pace(serve, workspace, robots, rate):
    """A lower bound, which a busy machine can only help."""
    server = serve({"/robots.txt": robots, "/": page("home", *"abcdef"), "*": page("leaf")})
    began = time.monotonic()
    run(server, workspace, rate=rate)
    assert all(asked.at - began >= 0.1 * number for number, asked in enumerate(server.log))


@pytest.mark.slow
@pytest.mark.parametrize("pause", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after(serve, workspace, pause):
    server = serve({"/": [lambda _: Reply(code=429, headers={"retry-after": pause()}), page("home")]})
    assert run(server, workspace)[1]["/"].status == "ok"
    assert all(later.at - earlier.at > 0.9 for earlier, later in pairwise(server.log[1:]))


def test_a_very_long_retry_after_leaves_the_host(serve, workspace):
    server = serve({"/": Reply(code=503, headers={"retry-after": "86400"})})
    assert "pause of 86,400 s" in run(server, workspace)[1]["/"].reason
    assert server.paths == ["/"]


@pytest.mark.slow
def test_a_run_of_broken_pages_does_not_end_the_crawl(serve, workspace):
    server = serve({"/": page("home", *(f"/{n}" for n in range(30)), "/last"), "/last": page("last")})
    server.routes |= {f"/{n}": Reply(code=500) for n in range(30)}
    assert having(run(server, workspace)[1], "ok") == {"/", "/last"}


def test_a_host_that_walls_us_off_is_left_alone(serve, workspace):
    server = serve({"*": Reply("Please solve the captcha", 403)})
    _, pages = run(server, workspace, None, listed=[f"{server.url}/{n}" for n in range(200)])
    assert len(server.log) < 50
    assert sum("bot wall" in fetched.reason for fetched in pages.values()) == 200
