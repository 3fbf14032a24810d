"""JSON APIs as sources: each way of paging is followed to its end, and an early end is reported."""

import json
import random
from urllib.parse import parse_qsl, urlsplit

import pytest
from crawl.servers import Reply, having, redirect, run
from pydantic import ValidationError

from untemplate.engine.crawl.api.envelope import read_envelope
from untemplate.engine.crawl.api.listing import Listing
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.engine.page.replies import DECODER
from untemplate.schemas.fields import Field
from untemplate.schemas.project import Site
from untemplate.tasks.fetch.crawl import crawl
from untemplate.warehouse.visits import load_visits

ROWS = [{"id": f"r{n}", "name": f"灯 {n}", "maker": "Orvane", "price": n + 0.5} for n in range(35)]
QUERY = "query($where: String) { lamps(first: 10, after: $where) { edges { node { name } } } }"


def as_json(document, code=200, **headers):
    return Reply(json.dumps(document), code, {"content-type": "application/json"} | headers)


def api(answer):
    """`answer` gets the request's parameters, wherever they were, and gives a document or a reply."""

    def route(asked):
        given = dict(parse_qsl(urlsplit(asked.path).query))
        given |= json.loads(asked.body) if asked.body.startswith("{") else dict(parse_qsl(asked.body))
        reply = answer(given)
        return reply if isinstance(reply, Reply) else as_json(reply)

    return route


def rows_from(start, rows=ROWS):
    return rows[int(start) : int(start) + 10]


def numbered(number, rows=ROWS):
    return rows_from(int(number) * 10 - 10, rows)


def token(start):
    return f"c+/{start + 10}=" if start + 10 < len(ROWS) else None


def start_of(cursor):
    return int(cursor[3:-1]) if cursor else 0


def linked(given, rows=ROWS):
    number = int(given.get("page", 1))
    onward = f"/api?page={number + 1}" if number * 10 < len(rows) else None
    return {"count": len(rows), "next": onward, "results": numbered(number, rows)}


def in_header(given, rows=ROWS):
    onward = linked(given, rows)["next"]
    return as_json(linked(given, rows)["results"], link=f'<{onward}>; rel="next"' if onward else '</api>; rel="first"')


def with_cursor(taken, name):
    def answer(given):
        start = start_of(given.get(taken))
        return {"items": rows_from(start), "meta": {name: token(start)}}

    return answer


def graphql(given):
    start = start_of(given.get("variables", {}).get("where"))
    info = {"hasNextPage": bool(token(start)), "endCursor": f"c+/{start + 10}="}
    return {"data": {"lamps": {"edges": [{"node": row} for row in rows_from(start)], "pageInfo": info}}}


def inline_graphql(given):
    return graphql({"variables": {"where": given["query"].partition('after: "')[2].partition('"')[0]}})


def after_id(given):
    start = int(given.get("starting_after", "r-1")[1:]) + 1
    return {"data": rows_from(start), "has_more": bool(token(start))}


STYLES = {
    "link": ("", None, linked),
    "inner host": ("", None, lambda q: linked(q) | {"next": (to := linked(q)["next"]) and f"http://app.invalid{to}"}),
    "header": ("", None, in_header),
    "hal": ("", None, lambda q: {"lamps": linked(q)["results"], "_links": {"next": {"href": linked(q)["next"]}}}),
    "page": ("?page=1", None, lambda q: numbered(q["page"])),
    "page in another language": ("?seite=1", None, lambda q: numbered(q["seite"])),
    "last page repeats": ("?pageNo=1", None, lambda q: {"data": {"list": numbered(min(4, int(q["pageNo"])))}}),
    "error past the end": ("?p=1", None, lambda q: numbered(q["p"]) or as_json({}, 400)),
    "null past the end": ("?page=1", None, lambda q: {"code": 0, "data": numbered(q["page"]) or None}),
    "unsaid page": ("", None, lambda q: {"products": numbered(q.get("page", 1))}),
    "from zero": ("", None, lambda q: {"totalElements": 35, "content": numbered(int(q.get("page", 0)) + 1)}),
    "pages in header": ("", None, lambda q: as_json(numbered(q.get("page", 1)), **{"x-wp-totalpages": "4"})),
    "offset": ("?offset=0&limit=10", None, lambda q: {"facets": ROWS, "lamps": rows_from(q["offset"])}),
    "echoed offset": ("", None, lambda q: {"skip": 0, "total": 35, "lamps": rows_from(q.get("skip", 0))}),
    "cursor": ("", None, with_cursor("cursor", "next_cursor")),
    "page token": ("", None, with_cursor("pageToken", "nextPageToken")),
    "cursor under another name": ("", None, with_cursor("after", "next")),
    "last id": ("", None, after_id),
    "graphql": ("", {"query": QUERY}, graphql),
    "graphql without variables": ("", {"query": "{ lamps(first: 10) { edges { node { name } } } }"}, inline_graphql),
    "form within json": ("", {"params": "q=&page=1"}, lambda q: {"results": [{"hits": numbered(q["params"][-1])}]}),
    "marked names": ("?$limit=10", None, lambda q: rows_from(q.get("$offset", 0))),
    "bracketed name": ("?pagination[page]=1", None, lambda q: numbered(q["pagination[page]"])),
    "json body": ("", {"from": 0}, lambda q: {"hits": {"total": {"value": 35}, "hits": rows_from(q["from"])}}),
    "form body": ("", "kind=lamp&pageNum=1", lambda q: {"total": 35, "rows": numbered(q["pageNum"])}),
}  # fmt: skip


def names(pages):
    bodies = "".join(pages[path].body.decode("unicode_escape") for path in having(pages, "ok"))
    return [
        row["name"] for row in ROWS for _ in range(bodies.count(f'"{row["name"]}"') if "facets" not in bodies else 1)
    ]


def again(server, workspace, crawled, start="/api", **given):
    crawled.commit()
    stored = {visit.page for visit in crawled.visits if visit.answered}
    return run(server, workspace, start, stored=stored, **given)


@pytest.mark.parametrize("style", STYLES)
def test_paging_needs_no_settings(serve, workspace, style):
    query, body, answer = STYLES[style]
    server = serve({"/api": api(answer)})
    crawled, pages = run(server, workspace, "/api" + query, body=body)
    assert names(pages) == [row["name"] for row in ROWS]
    assert ([page.status for page in pages.values()], crawled.rows_left) == (["ok"] * 4, [])
    assert len(server.paths) <= 8
    assert {asked.method for asked in server.log[1:]} == {"POST" if body else "GET"}


@pytest.mark.parametrize(("query", "is_rising"), [("since=2024-01-01", True), ("created_before=2025-01-01", False)])
def test_paging_by_dates_loses_no_row_that_shares_a_date(serve, workspace, query, is_rising):
    rows = [row | {"day": f"2024-03-{number // 3 + 1:02}"} for number, row in enumerate(ROWS)]

    def answer(given):
        if is_rising:
            return [row for row in rows if row["day"] > given["since"]][:10]
        return [row for row in reversed(rows) if row["day"] < given["created_before"]][:10]

    crawled, pages = run(serve({"/api": api(answer)}), workspace, f"/api?{query}")
    assert (set(names(pages)), crawled.rows_left) == ({row["name"] for row in ROWS}, [])


@pytest.mark.parametrize("query", ["batch=1", "limit=10", "day=2024-03-01"])
def test_a_full_page_with_no_way_onward_is_reported(serve, workspace, query):
    crawled, _ = run(serve({"/api": as_json(ROWS[:10])}), workspace, f"/api?{query}")
    [sentence] = crawled.rows_left
    assert "ends with a full page after 10 rows" in sentence


@pytest.mark.parametrize("query", ["page=1&limit=10", "limit=10"])
def test_a_full_page_before_an_empty_one_is_the_last(serve, workspace, query):
    server = serve({"/api": api(lambda q: numbered(q.get("page", 1), ROWS[:10]))})
    crawled, _ = run(server, workspace, f"/api?{query}")
    assert (crawled.rows_left, crawled.notes) == ([], [])


@pytest.mark.parametrize(("count", "is_noted"), [(10, True), (20, True), (13, False)])
def test_a_round_number_of_rows_alone_gives_a_note_and_no_alert(serve, workspace, count, is_noted):
    server = serve({"/api": as_json(ROWS[:count])})
    crawled, _ = run(server, workspace, start := "/api?in_stock=1&shop_id=1&v=1")
    note = f"{server.url}{start} gave {count} rows and no next page. Check that these are all."
    assert (note in crawled.notes, crawled.rows_left) == (is_noted, [])


def test_a_file_that_ignores_paging_is_one_page(serve, workspace):
    crawled, pages = run(serve({"/all.json": as_json(ROWS[:20])}), workspace, "/all.json")
    assert (list(pages), crawled.rows_left) == (["/all.json"], [])


def test_changing_values_do_not_make_a_repeated_page_new(serve, workspace):
    server = serve({"/api": api(lambda q: [row | {"price": len(server.log)} for row in ROWS[:10]])})
    assert list(run(server, workspace, "/api", max_pages=20)[1]) == ["/api"]


def test_the_api_takes_the_place_of_the_shell(serve, workspace):
    server = serve({"/": "<p>Loading</p>", "/api": api(linked)})
    _, pages = again(server, workspace, run(server, workspace)[0])
    assert (having(pages, "skipped"), len(names(pages))) == ({"/"}, 35)


def test_an_api_is_asked_for_json(serve, workspace):
    def negotiate(asked):
        return api(linked)(asked) if asked.headers["accept"].startswith("application/json") else "<p>Browse me</p>"

    assert len(names(run(serve({"/api": negotiate}), workspace, "/api")[1])) == 35


@pytest.mark.parametrize(
    ("answer", "keys", "said"),
    [
        (lambda q: {"total": 35, "items": ROWS[:10]}, {}, "states 35 rows, and its pages gave 10"),
        (lambda q: {"hasMore": True, "items": ROWS[:10]}, {}, "goes on after 10 rows"),
        (with_cursor("unusual", "next_cursor"), {}, "goes on after 10 rows"),
        (lambda q: as_json({}, 400) if q.get("page") == "3" else linked(q), {}, "20 of 35 rows"),
        (lambda q: {"errors": [{"message": "Slow down"}]} if q else linked(q), {}, "error: Slow down"),
        (lambda q: linked(q) | {"next": "http://other.invalid/more"}, {}, "allow_hosts"),
        (linked, {"max_pages": 2}, "max_pages"),
    ],
)
def test_rows_that_were_left_are_reported(serve, workspace, answer, keys, said):
    crawled, _ = run(serve({"/api": api(answer)}), workspace, "/api", **keys)
    [sentence] = crawled.rows_left
    assert said in sentence


def test_a_sample_and_a_list_of_all_pages_leave_nothing(serve, workspace):
    server = serve({"/api": api(linked)})
    assert run(server, workspace, "/api", sample=2)[0].rows_left == []
    site = Site(name="all", source=(server.url,), rate=float("inf"))
    crawled = crawl(site, workspace, starts=[f"{server.url}/api?page={n}" for n in range(1, 5)])
    assert (len(crawled.visits), crawled.rows_left) == (4, [])


def test_an_html_pager_that_goes_on_is_reported(serve, workspace):
    routes = {"/": '<p>One</p><a href="/2">Next</a>', "/2": Reply(code=500)}
    assert "/2, which was not read: HTTP 500" in run(serve(routes), workspace)[0].rows_left[0]
    assert "max_pages" in run(serve(routes), workspace, max_pages=1)[0].rows_left[0]


def test_a_recrawl_follows_a_list_that_grows_and_shrinks(serve, workspace):
    rows = ROWS[:20]
    server = serve({"/api": api(lambda q: in_header(q, rows))}, etags=True)
    crawled, _ = run(server, workspace, "/api")
    rows = ROWS
    crawled, pages = again(server, workspace, crawled)
    assert [page.status for page in pages.values()] == ["unchanged", "ok", "ok", "ok"]
    rows = ROWS[5:20]
    _, pages = again(server, workspace, crawled)
    assert [page.status for page in pages.values()] == ["ok", "ok", "skipped", "skipped"]


@pytest.mark.parametrize("broken", [0, 10])
def test_a_failed_page_keeps_those_after_it(serve, workspace, broken):
    answer = with_cursor("cursor", "next_cursor")
    server = serve({"/api": api(answer)})
    crawled, pages = run(server, workspace, "/api")
    assert list(pages) == ["/api", "/api#page=2", "/api#page=3", "/api#page=4"]
    server.routes["/api"] = api(lambda q: as_json({}, 500) if start_of(q.get("cursor")) == broken else answer(q))
    _, pages = again(server, workspace, crawled)
    assert len(having(pages, "failed")) == 4 - broken // 10


def test_another_query_takes_the_place_of_the_old_one(serve, workspace):
    server = serve({"/api": api(with_cursor("cursor", "next_cursor"))})
    crawled, old = run(server, workspace, "/api?kind=a")
    _, pages = again(server, workspace, crawled, "/api?kind=b")
    assert having(pages, "skipped") == set(old)


def test_rows_lead_to_their_pages_only_if_they_are_too_thin(serve, workspace):
    rows = [{"name": row["name"], "maker": "Orvane", "url": f"/api/{row['id']}"} for row in ROWS[:3]]
    server = serve({"/api": as_json(rows), "*": as_json(ROWS[0])})
    for number, (fields, keys, fetched) in enumerate([("ab", {}, 1), ("abc", {}, 4), ("ab", {"include": "r[01]"}, 3)]):
        _, pages = run(server, workspace, "/api", name=f"s{number}", fields=dict.fromkeys(fields, Field()), **keys)
        assert len(pages) == fetched


def test_secrets_in_the_url_and_body_are_sent_and_never_kept(serve, workspace, monkeypatch):
    monkeypatch.setenv("LAMP_KEY", key := 'k3J9/xQ2m"7Lp')

    def answer(given):
        if (given["key"], given["token"]) != (key, key):
            return as_json({}, 401)
        reply = linked(given)
        return reply | {"you": key, "next": reply["next"] and f"{reply['next']}&key={key}"}

    server = serve({"/old": redirect("/api", 307), "/api": api(answer)})
    start = "/old?key=${LAMP_KEY}"
    crawled, pages = run(server, workspace, start, source=(server.url + start,), body={"token": "${LAMP_KEY}"})
    crawled.commit()
    assert len(names(pages)) == 35
    assert "xQ2m" not in repr([pages, load_visits(workspace, "site")])


@pytest.mark.parametrize("body", ["{ lamps { name } }", "query { lamps }", '{"a": }'])
def test_a_body_that_cannot_be_sent_is_refused(body):
    with pytest.raises(ValidationError, match="GraphQL"):
        Site(name="a", source=("http://127.0.0.1/",), body=body)


def test_any_reply_can_be_read_and_its_paging_ends():
    dice = random.Random(0)
    keys = ["next", "data", "total", "page", "cursor", "links", "meta", "hasMore", "error", "id", "href", "offset", ""]

    def anything(depth):
        if depth and dice.random() < 0.5:
            members = [anything(depth - 1) for _ in range(dice.randrange(5))]
            return members if dice.random() < 0.3 else {dice.choice(keys): member for member in members}
        return dice.choice(
            [None, True, False, 0, 3, -1, 1e99, "", "²", "x", "/a?page=2", "http://[", "\ud800", {"id": 1}]
        )

    for _ in range(1500):
        envelope = read_envelope(DECODER.decode(json.dumps(anything(4))), {})
        body = dice.choice([None, b"page=1", json.dumps({"query": QUERY, "variables": anything(2)}).encode()])
        request = PageRequest("http://a.test/a?page=1", "http://a.test/a?page=1", body=body)
        listing = Listing(request, is_source=True)
        for _ in range(20):
            listing.add(request, envelope)
            if not (request := listing.next_request()):
                break
        assert request is None
