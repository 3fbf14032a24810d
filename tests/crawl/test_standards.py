"""The crawler against the URL and HTML standards, sitemaps and WARC."""

import gzip
from datetime import date, timedelta

import brotli
import pytest
from babel.dates import format_date
from crawl.servers import Reply, having, page, run
from hypothesis import given, settings
from hypothesis import strategies as st
from w3lib.url import safe_url_string

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.forms.reading import read_forms
from untemplate.engine.crawl.frontier.novelty import text_phrases
from untemplate.engine.crawl.frontier.queue import PATIENCE
from untemplate.engine.crawl.frontier.sitemaps import read_sitemap
from untemplate.engine.crawl.http.sniffing import is_sitemap
from untemplate.engine.page.document import parse
from untemplate.tasks.fetch.warc import read_warc

HERE = "http://shop.test/a/b?c=1"


@pytest.mark.parametrize(
    ("href", "encoding", "url"),
    [
        ("..\\x\\y", "utf-8", "http://shop.test/x/y"),
        (" \n/x\t\ny ", "utf-8", "http://shop.test/xy"),
        ("x//y/../z", "utf-8", "http://shop.test/a/x//z"),
        ("/x/%2e%2E/y", "utf-8", "http://shop.test/y"),
        ("?", "utf-8", "http://shop.test/a/b"),
        ("http:x", "utf-8", "http://shop.test/a/x"),
        ("HTTPS:///me:pw@Faß.test:443", "utf-8", "https://xn--fa-hia.test/"),
        ("//0x7f.1/", "utf-8", "http://127.0.0.1/"),
        ("?a[]=1|2 '", "utf-8", "http://shop.test/a/b?a[]=1|2%20%27"),
        ("/书?q=书#书", "gbk", "http://shop.test/%E4%B9%A6?q=%CA%E9"),
        ("?q=é书", "cp1252", "http://shop.test/a/b?q=%E9%26%2320070%3B"),
        ("java\nscript:go()", "utf-8", None),
        ("blob:http://shop.test/x", "utf-8", None),
    ],
)
def test_links_resolve_as_in_a_browser(href, encoding, url):
    assert urls.resolve(HERE, href, encoding) == url


@pytest.mark.slow
@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(alphabet="az?&=%[]|^`{}'\"<>@!$(),;:*+ 书", max_size=10))
def test_a_page_stored_under_a_more_escaped_name_is_the_same_page(tail):
    url = f"http://shop.test/{tail}x"
    assert urls.identity(urls.normalise(safe_url_string(url))) == urls.identity(urls.normalise(url))


@pytest.mark.parametrize(("encoding", "query"), [("gbk", "%B1%B1%BE%A9"), ("utf-16", "%E5%8C%97%E4%BA%AC")])
def test_a_query_is_in_the_encoding_that_the_page_was_found_to_have(serve, workspace, encoding, query):
    home = page("欢迎来到餐厅大全，这里收录了全国各地的餐厅信息", "/list?city=北京").encode(encoding)
    server = serve({"/": Reply(home, headers={"content-type": "text/html"})})
    run(server, workspace)
    assert server.paths == ["/", f"/list?city={query}"]


def submitted(html, keyword="k"):
    [form] = read_forms(parse(html), HERE, "http://shop.test/base/", "utf-8")
    return form.request(keyword)


@pytest.mark.parametrize(
    ("html", "sent"),
    [
        ("<form><input name=q></form>", "/a/b?q=k"),
        ("<form action='s?old=1#/x'><input name=q type=odd></form>", "/base/s?q=k"),
        ("<form id=f action=/s></form><input name=q form=f><input name=x>", "/s?q=k"),
        ("<table><form action=/s><tr><td><input name=q></td></tr></form></table><input name=x>", "/s?q=k"),
        ("<form action=/s><button name=b value=1 formaction=/t>Go</button><input name=q></form>", "/t?b=1&q=k"),
        ("<form action=/s><input name=q><input type=image name=go></form>", "/s?q=k&go.x=0&go.y=0"),
        ("<form action=/s><input name=q><fieldset disabled><input name=x></fieldset></form>", "/s?q=k"),
        ("<form action=/s><input name=q><input type=checkbox name=c value='' checked></form>", "/s?q=k&c="),
        ("<form action=/s><input name=q><input type=hidden name=h value='*~\n'></form>", "/s?q=k&h=*%7E%0D%0A"),
        ("<form action=/s><input name=q><select name=s><option disabled>a<option> b  c </select>", "/s?q=k&s=b+c"),
        ("<form action=/s><input name=q><select name=s multiple><option>a</select>", "/s?q=k"),
        ("<form><input name=q><select name=s multiple><option selected>a<option selected>b", "/a/b?q=k&s=a&s=b"),
        (
            "<form><input name=q><input type=radio name=r checked><input type=radio name=r value=2 checked>",
            "/a/b?q=k&r=2",
        ),
        ("<form accept-charset='x gb2312'><input name=q><input type=hidden name=_charset_>", "/a/b?q=k&_charset_=GBK"),
    ],
)
def test_a_form_sends_what_a_browser_would(html, sent):
    assert submitted(html).url == f"http://shop.test{sent}"


def test_a_posted_form_keeps_its_enctype_and_encoding():
    request = submitted(
        "<form class=search method=post enctype=multipart/form-data accept-charset=gbk><input name=q>", "书"
    )
    boundary = request.headers["content-type"].removeprefix("multipart/form-data; boundary=")
    body = f'--{boundary}\r\nContent-Disposition: form-data; name="q"\r\n\r\n书\r\n--{boundary}--\r\n'
    assert (request.url, request.body, request.headers["referer"]) == (HERE, body.encode("gbk"), HERE)


URLSET = '<urlset xmlns="s" xmlns:i="i"><url><loc>{}</loc><i:image><i:loc>/picture</i:loc></i:image></url></urlset>'
LINK = "http://shop.test/书?a=1&b=2"
ESCAPED = "http://shop.test/&#20070;?a=1&#x26;b=2"


@pytest.mark.parametrize(
    "sitemap",
    [
        URLSET.format(ESCAPED),
        URLSET.format(LINK),
        URLSET.format(f"\n <![CDATA[{LINK}]]> "),
        f'\n<?xml version="1.0"?><!-- <html> {" " * 3000} -->{URLSET.format(ESCAPED)}cached',
        f"<s:urlset xmlns:s='s'><!--<s:url><s:loc>/old</s:loc></s:url>-->"
        f"<s:url><s:loc >{ESCAPED}</s:loc></s:url></s:urlset>",
        f'<!DOCTYPE urlset [<!ENTITY all "{ESCAPED.replace("&#x26;", "&amp;")}">]>{URLSET.format("&all;")}',
        f'<?xml version="1.0" encoding="gbk"?>{URLSET.format(LINK)}'.encode("gbk"),
        URLSET.format(LINK).encode("utf-16"),
        gzip.compress(b"<urlset><url>") + gzip.compress(f"<loc>{ESCAPED}</loc></url></urlset>".encode()),
        f"<rss><channel><link>/</link><item><link>{ESCAPED}</link><guid>1</guid></item></channel></rss>",
        f"<rss><channel><item><guid>{ESCAPED}</guid></item></channel></rss>",
        f"<rdf:RDF xmlns:rdf='r' xmlns='s'><item><link>{ESCAPED}</link></item></rdf:RDF>",
        "<feed xmlns='a' xml:base='http://shop.test/'><link href='/'/>"
        "<entry><link rel='edit' href='/edit'/><link href='书?a=1&amp;b=2'/></entry></feed>",
        f"\ufeff{LINK}\r\n\r\n",
    ],
    ids=range(14),
)
def test_sitemaps_are_xml_feeds_or_text(sitemap):
    body = sitemap.encode() if isinstance(sitemap, str) else sitemap
    assert is_sitemap(body)
    assert read_sitemap(body, "text/xml") == ([LINK], [], None)


def test_a_sitemap_reads_no_file(tmp_path):
    (tmp_path / "private").write_text("hush")
    body = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>{URLSET.format("/&x;")}'
    assert "hush" not in str(read_sitemap(body.encode(), None))


def test_a_cut_sitemap_is_followed_and_reported(serve, workspace):
    server = serve({"/map": "<urlset><url><loc>/a</loc></url><url><lo", "/a": page("a")})
    crawled, pages = run(server, workspace, "/map")
    assert (having(pages, "ok"), having(pages, "failed")) == ({"/a"}, {"/map"})
    assert "damaged sitemap" in crawled.notes[0]


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "ru", "zh", "ja", "ko", "fi", "cs"])
@pytest.mark.parametrize("style", ["full", "medium", "short", "EEE d MMM"])
def test_one_empty_day_says_what_another_does(language, style):
    days = (date(2027, 1, 1) + timedelta(days) for days in range(0, 400, 5))
    runs = ([format_date(day, style, language), "No events"] for day in days)
    assert len({tuple(text_phrases(texts, "", language)) for texts in runs}) == 1


def test_values_beside_a_date_are_news():
    runs = ["$19.99", "$19.98", "Dune (1965)", "Emma (1965)", "1 May: 312 mm", "1 May: 313 mm", "3 rooms", "4 rooms"]
    assert len(text_phrases(runs, "", "en")) == len(runs)


def test_an_empty_calendar_is_left_at_the_limit(serve, workspace):
    def day(asked):
        number = int(asked.path.partition("=")[2])
        return page(f"No events on {date.fromordinal(number):%A, %d %B %Y}", f"?day={number + 1}")

    server = serve({"/": page("home", "/events?day=740000"), "/events": day})
    run(server, workspace)
    assert PATIENCE <= len(server.paths) <= PATIENCE + 3


WHOLE = page("书").encode()
HALF = WHOLE[: WHOLE.index(b"<ul>")]


def chunked(body):
    return b"%x\r\n%s\r\n" % (len(body), body)


@pytest.mark.parametrize(
    ("warc_header", "head", "payload", "is_whole"),
    [
        ("", "200 OK\r\nContent-Encoding: br", brotli.compress(WHOLE), True),
        ("", "200 OK\r\nContent-Encoding: gzip", gzip.compress(HALF) + gzip.compress(WHOLE[len(HALF) :]), True),
        (
            "",
            "200 OK\r\nContent-Encoding: br\r\nTransfer-Encoding: chunked",
            chunked(brotli.compress(WHOLE)) + chunked(b""),
            True,
        ),
        ("", "200 OK\r\nContent-Encoding: br\r\nTransfer-Encoding: chunked\r\nContent-Length: 999", WHOLE, True),
        ("", "200 OK\r\nContent-Encoding: gzip", gzip.compress(WHOLE)[:-12], False),
        ("", "200 OK\r\nTransfer-Encoding: chunked", chunked(HALF), False),
        ("", f"200 OK\r\nContent-Length: {len(WHOLE)}", HALF, False),
        ("", "206 Partial Content", HALF, False),
        ("WARC-Truncated: length\r\n", "200 OK", HALF, False),
    ],
    ids=range(9),
)
def test_a_warc_gives_the_whole_page_or_a_failure(tmp_path, warc_header, head, payload, is_whole):
    block = f"HTTP/1.1 {head}\r\n\r\n".encode() + payload
    start = f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {HERE}\r\n{warc_header}Content-Length: {len(block)}"
    (tmp_path / "a.warc").write_bytes(f"{start}\r\n\r\n".encode() + block + b"\r\n\r\n")
    [found] = read_warc(str(tmp_path / "a.warc"))
    assert (found.status, found.body) == ((None, WHOLE) if is_whole else ("failed", b""))
