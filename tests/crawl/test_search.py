import random
from urllib.parse import parse_qs

import pytest
from crawl.generated import FIELDS, anchors, catalogue, document, seeds_of, vocabulary
from crawl.servers import Reply, having, page, run

from untemplate.engine.crawl.forms.reading import Form
from untemplate.engine.crawl.frontier.queue import CrawlUrl
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.engine.crawl.links import Link
from untemplate.engine.crawl.outline import CrawlOutline
from untemplate.engine.crawl.search import Search
from untemplate.engine.crawl.urls import SiteScope
from untemplate.schemas.crawl import CrawlOptions
from untemplate.schemas.records import Seed


def search(server, workspace, records, **given):
    return run(server, workspace, search=True, seeds=seeds_of(random.Random(0), records, 10), fields=FIELDS, **given)


@pytest.mark.slow
def test_ten_seeds_reach_a_site_without_an_index(serve, workspace):
    routes, records = catalogue(seed=11, count=600)
    server = serve(routes)
    crawled, pages = search(server, workspace, records)
    assert len(records.keys() & having(pages, "ok")) >= 0.95 * len(records) == 570
    assert crawled.notes[-1].startswith("The search is exhausted")
    assert {asked.method for asked in server.log} == {"GET"}


@pytest.mark.slow
def test_a_post_form_with_paging_buttons_and_its_recrawl(serve, workspace):
    routes, records = catalogue(seed=12, count=150, method="post")
    server = serve(routes, etags=True)
    crawled, pages = search(server, workspace, records)
    crawled.commit()
    found = records.keys() & having(pages, "ok")
    assert len(found) >= 0.95 * len(records)
    assert {asked.path for asked in server.log if asked.method == "POST"} == {"/results"}
    assert any(path.endswith("&page=2") for path in pages)

    stored = {pages[path].page for path in having(pages, "ok")}
    again = search(server, workspace, records, stored=stored)[1]
    assert found <= having(again, "unchanged")
    assert not having(again, "skipped")
    server.routes["/results"] = Reply(code=400)
    assert not having(search(server, workspace, records, stored=stored)[1], "skipped")


@pytest.mark.parametrize(
    "form",
    [
        '<form action="/search"><input name="q"><input type="PASSWORD" name="p"></form>',
        '<form action="/go"><input name="q"><button>Sign in</button></form>',
        '<form action="/search" method="post"><input name="q"><input name="card_number"></form>',
        '<form action="/search" method="post"><input name="q"><button>Save this search</button></form>',
        '<form action="/find"><input name="q"><textarea name="t"></textarea></form>',
        '<form action="/go" method="post"><input name="q"></form>',
        '<form action="/go" method="post"><input name="step"><button>Next</button></form>',
        '<form action="/go" method="post" class="search-box"><input name="a"><button>订阅</button></form>',
        '<form action="/research"><input name="name"></form>',
        '<form action="OTHER/search"><input name="q"></form>',
    ],
)
def test_no_other_form_is_submitted(serve, workspace, form):
    other = serve({})
    server = serve({"/": "<h1>Home</h1>" + form.replace("OTHER", other.url)})
    crawled, _ = run(server, workspace, search=True, seeds=[Seed({"title": ("Dune",)})], fields=FIELDS)
    assert (server.paths, other.connections) == (["/"], 0)
    assert "no search form" in crawled.notes[-1]


def test_no_form_is_submitted_unless_asked(serve, workspace):
    routes, records = catalogue(seed=1, count=20)
    server = serve(routes)
    crawled, _ = run(server, workspace, seeds=seeds_of(random.Random(0), records, 10), fields=FIELDS)
    assert server.paths == ["/"]
    assert "set search = true" in crawled.notes[-1]


def test_a_sample_gets_to_the_search_on_a_site_with_many_other_pages(serve, workspace):
    routes, records = catalogue(seed=1, count=200)
    news = {f"/news/{word}": document(word, "") for word in vocabulary(random.Random(0), 100)}
    server = serve(routes | news | {"/": routes["/"] + anchors("news", [(path, "News") for path in news])})
    crawled, pages = search(server, workspace, records, sample=60)
    assert len(records.keys() & having(pages, "ok")) >= 10
    assert crawled.notes[-1].startswith("The search was cut short")


def test_a_line_of_results_and_its_page_count_as_one_record():
    form = Form("http://shop.test/s", "GET", "utf-8", [["q", ""]], "q")
    search = Search(FIELDS, [Seed({"title": ("Dune",)})], [], SiteScope(CrawlOptions(), [form.action]))
    home, book = (CrawlUrl(PageRequest(url, url), Link(url)) for url in ("http://shop.test/", "http://shop.test/dune"))
    search.observe(home, home.link.url, CrawlOutline(forms=[form]), has_wrapper=True)
    query = search.next_query()
    lines = [{"title": ["Dune"]}, {"title": ["Dune Messiah"]}]
    search.observe(query, query.link.url, CrawlOutline([book.link], records=lines), has_wrapper=True)
    search.observe(book, book.link.url, CrawlOutline(records=[lines[0] | {"isbn": ["1"]}]), has_wrapper=True)
    search.next_query()
    assert "found 2 records" in search.note()


def test_a_chinese_form_is_filled_in_its_own_encoding_with_its_defaults(serve, workspace):
    form = """<form action="/cx"><select name="by"><option value="a">甲<option value="t" selected>乙</select>
    <input name="gjc"><input type="checkbox" name="off"><input type="submit" name="go" value="查询"></form>"""
    home = Reply(form.encode("gbk"), headers={"content-type": "text/html; charset=gb2312"})
    server = serve({"/": home, "/cx": page("无")})
    run(server, workspace, search=True, seeds=[Seed({"title": ("中国历史",)})], fields=FIELDS)
    queries = [parse_qs(path.partition("?")[2], encoding="gbk") for path in server.paths[1:]]
    assert queries == [{"by": ["t"], "gjc": [word], "go": ["查询"]} for word in ("中国", "历史")]
