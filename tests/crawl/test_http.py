"""The crawler against HTTP: codings, partial replies, dates, redirects, cookies, TLS and proxies."""

import gzip
import os
import socket
import ssl
import threading
import zlib

import brotli
import httpx
import pyarrow as pa
import pytest
from crawl.servers import Reply, having, page, redirect, run
from hypothesis import given, settings
from hypothesis import strategies as st

from untemplate.engine.crawl.http import proxies
from untemplate.engine.crawl.http.compression import Undecodable, decompress
from untemplate.engine.crawl.http.cookies import Cookies
from untemplate.engine.crawl.http.replies import next_links, refresh_target, retry_after
from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site
from untemplate.tasks.fetch import check_crawl


def zstd(body):
    return pa.compress(body, "zstd", asbytes=True)


CODINGS = [
    ("gzip", lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:])),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("BR", lambda body: brotli.compress(body, quality=1)),
    ("zstd", lambda body: zstd(body[:9]) + zstd(body[9:])),
    ("gzip, identity, br", lambda body: brotli.compress(gzip.compress(body), quality=1)),
]


@pytest.mark.slow
@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary(min_size=10), st.sampled_from([1, 9000]), st.sampled_from(CODINGS), st.integers(1, 5))
def test_a_body_is_decoded_whole_or_not_at_all(part, times, coding, cut):
    name, compress = coding
    body = part * times
    assert decompress(compress(body), name, len(body) + 100) == body
    with pytest.raises(Undecodable):
        decompress(compress(body)[:-cut], name, len(body) + 100)


@pytest.mark.parametrize(("name", "compress"), CODINGS)
def test_decoding_stops_at_the_limit(name, compress):
    assert 1000 < len(decompress(compress(b" " * 8_000_000), name, 1000)) < 2_000_000


def test_what_browsers_forgive_in_a_coding():
    assert decompress(gzip.compress(b"<p>") + b"\n<!-- cached -->", "x-gzip", 99) == b"<p>"
    assert decompress(b"<p>", "UTF-8", 99) == b"<p>"
    assert decompress(b"", "br", 99) == b""


def test_compressed_pages_and_robots_txt(serve, workspace):
    def coded(text, name, compress):
        return Reply(compress(text.encode()), headers={"content-encoding": name})

    routes = {f"/{n}": coded(page(n), *coding) for n, coding in enumerate(CODINGS)}
    robots = coded("User-agent: *\nDisallow: /private", *CODINGS[3])
    server = serve(routes | {"/": page("home", *routes, "/private"), "/robots.txt": robots})
    _, pages = run(server, workspace, headers={"Accept-Encoding": "br, dcb"})
    assert [pages[path].body.decode() for path in routes] == [page(n) for n in range(len(CODINGS))]
    assert "/private" not in server.paths
    assert {asked.headers["accept-encoding"] for asked in server.log} == {"gzip, deflate, br, zstd"}


def test_robots_rules_are_matched_in_any_encoding(serve, workspace):
    robots = "User-agent: *\nDisallow: /书\n".encode() + "Disallow: /?q=北京".encode("gbk")
    server = serve({"/robots.txt": robots, "*": page("any", "/书", "/?q=%B1%B1%BE%A9", "/报")})
    run(server, workspace)
    assert server.paths == ["/", "/%E6%8A%A5"]


def until_close(body):
    def answer(asked):
        asked.handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + body.encode())

    return answer


def test_a_part_of_a_page_is_not_the_page(serve, workspace):
    whole = page("text")
    half, size = whole[: whole.index("</ul>")], len(whole)
    parts = {
        "/range": Reply(half, 206, {"content-range": f"bytes 0-{len(half) - 1}/{size}"}),
        "/unknown": Reply(half, 206),
        "/closed": until_close(half),
    }
    wholes = {
        "/all": Reply(whole, 206, {"content-range": f"bytes 0-{size - 1}/{size}"}),
        "/ended": until_close(whole),
        "/terse": until_close("<!doctype html><title>A</title><p>text</p>"),
    }
    _, pages = run(serve(parts | wholes | {"/": page("home", *parts, *wholes)}), workspace)
    assert (having(pages, "failed"), having(pages, "ok")) == (set(parts), {"/", *wholes})


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        (" 1.5 ", 1.5),
        ("7, 7", 7),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 7),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 7),
        ("Sun Nov  6 08:49:37 1994", 7),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        ("soon", None),
        ("-1", None),
    ],
)
def test_retry_after_by_the_servers_clock(value, seconds):
    assert retry_after({"retry-after": value, "date": "Sun, 06 Nov 1994 08:49:30 GMT"}) == seconds


def test_link_and_refresh_headers():
    assert next_links('</a>; rel=prev, </b,c>; title="x, <y>"; REL="last Next", </d>; rel=next-archive') == ["/b,c"]
    values = ["0;URL='/a'", "5, /a", '0.5 ; url = "/a" ', "0; url=/it's", "30"]
    assert list(map(refresh_target, values)) == ["/a", "/a", "/a", "/it's", None]


def test_a_location_is_followed_byte_for_byte(serve, workspace):
    locations = ["/书?q=书".encode("gbk").decode("latin-1"), "/书".encode().decode("latin-1"), "\\a b"]
    routes = {f"/{n}": redirect(location) for n, location in enumerate(locations)}
    _, pages = run(serve(routes | {"/": page("home", *routes), "*": page("there")}), workspace)
    assert having(pages, "ok") == {"/", "/%CA%E9?q=%CA%E9", "/%E4%B9%A6", "/a%20b"}


@pytest.mark.parametrize(
    ("lines", "sent"),
    [
        (["id=new"], "id=new"),
        (["id=new; Domain=shop.test; Path=/"], "id=new"),
        (["id=one; Path=/", "id=two; Domain=.shop.test; Path=/"], "id=two"),
        (["id=new; Path=/account"], "id=given"),
        (["id=new; Domain=other.test"], "id=given"),
        (["id=; Max-Age=0"], ""),
        (["a=1", "a=; Domain=shop.test; Expires=Thu, 01 Jan 1970 00:00:00 GMT"], "id=given"),
        (["a=1; Secure"], "id=given"),
        (['a="x y"'], 'a="x y"; id=given'),
    ],
)
def test_a_renewed_cookie_replaces_the_old_one(lines, sent):
    cookies = Cookies({"id": "given"})
    for line in lines:
        cookies.store("http://shop.test/", [line])
    assert cookies.header("http://shop.test/books") == sent


def test_a_cookie_without_a_domain_stays_on_its_host():
    cookies = Cookies({})
    cookies.store("http://shop.test/", ["own=1", "shared=2; Domain=shop.test"])
    assert cookies.header("http://cdn.shop.test/") == "shared=2"


def test_a_cookie_goes_back_as_the_bytes_it_came_in(serve, workspace):
    cookie = "city=北京".encode("gbk").decode("latin-1")
    server = serve({"/": Reply(page("home", "/a"), headers={"set-cookie": cookie}), "/a": page("a")})
    run(server, workspace)
    assert server.log[-1].headers["cookie"] == cookie


def test_a_tls_alert_fails_the_page_and_not_the_crawl(serve, workspace, monkeypatch):
    async def alert(*_):
        raise ssl.SSLError("tlsv13 alert certificate required")

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", alert)
    assert "certificate required" in run(serve({}), workspace)[1]["/"].reason


@pytest.fixture
def set_proxies(monkeypatch):
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")})
    return os.environ.update


def test_a_crawl_goes_through_the_proxy_unless_told_not_to(serve, workspace, set_proxies):
    site, proxy = serve({"/": page("direct")}), serve({"*": page("relayed")})
    set_proxies(http_proxy=proxy.host)
    assert run(site, workspace)[1]["/"].body.decode() == page("relayed")
    run(site, workspace)[0].commit()
    proxies.bypass_proxy(site.url)
    assert run(site, workspace)[1]["/"].body.decode() == page("direct")
    assert proxies.proxy_for(proxy.url) == proxy.url  # another port


def test_a_crawl_speaks_socks(serve, workspace, set_proxies):
    site, greetings = serve({"/": page("direct")}), []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def refuse():
            for _ in range(5):
                with listener.accept()[0] as client:
                    greetings.append(client.recv(1))

        threading.Thread(target=refuse, daemon=True).start()
        set_proxies(ALL_PROXY=f"socks://127.0.0.1:{listener.getsockname()[1]}")
        assert run(site, workspace)[1]["/"].status == "failed"
    assert (set(greetings), site.connections) == ({b"\x05"}, 0)


def test_an_unusable_proxy_stops_only_a_crawl(set_proxies, tmp_path):
    unreadable = {"all_proxy": "socks4://me:hush@127.0.0.1:1", "no_proxy": "[::1],fe80::/10,.corp"}
    set_proxies(unreadable)
    check_crawl(Site(name="saved", source=(str(tmp_path),)))
    with pytest.raises(InputError, match="all_proxy is not") as error:
        check_crawl(Site(name="live", source=("http://127.0.0.1:1/",)))
    assert "hush" not in str(error.value)
    with proxies.tidy_proxy_variables():
        httpx.Client(verify=False).close()
    assert unreadable.items() <= os.environ.items()
