"""Rendered lists are read to their end. Starting Chromium is slow, so each test crawls several pages at once."""

import json
import re

import pytest
from crawl.servers import Reply, having, page, run

from untemplate.engine.page.document import parse
from untemplate.engine.page.replies import replies_in

pytestmark = pytest.mark.needs("chromium")

NAMES = [f"Lamp {first}{second}" for first in "abcdef" for second in "uvwxyz"]
COMMON = f"""const names = {json.dumps(NAMES)};
const rows = some => some.map(name => `<p style="height:50px;margin:0">${{name}}</p>`).join('');
const show = n => list.innerHTML = rows(names.slice(n * 12 - 12, n * 12));
const get = n => fetch('/api?page=' + n).then(reply => reply.json());
let n = 1;"""
NEXT = '<button id="next">Next</button>'
ASP_NET = '<input type="hidden" name="__VIEWSTATE"><footer><input type="email" name="newsletter"></footer>'
FETCHING = """async function turn() {
  const reply = await get(n++); list.innerHTML = rows(reply.names); next.disabled = !reply.more; fetch('/settings');
}
next.onclick = turn; turn();"""
TWO_LISTS = """for (const [outer, inner, own] of [[box, list, names.slice(0, 14)], [box2, list2, names.slice(14)]]) {
  (outer.onscroll = () => {
    const first = Math.floor(outer.scrollTop / 50);
    Object.assign(inner.style, {height: own.length * 50 + 'px', paddingTop: first * 50 + 'px'});
    inner.innerHTML = rows(own.slice(first, first + 7));
  })();
}"""


def app(controls, script, around='<div id="list"></div>'):
    return f"<!doctype html><h1>Lamps</h1>{around}{controls}<script>{COMMON}{script}</script>"


def api(asked):
    number = int(asked.path.rpartition("=")[2])
    reply = {"names": NAMES[number * 12 - 12 : number * 12], "more": number < 3, "accessToken": "hush-hush"}
    return Reply(json.dumps(reply), headers={"content-type": "application/json"})


def posted_pager(control, field="to"):
    def route(asked):
        number = int(asked.body.rpartition("=")[2] or 1)
        form = f'<form method="post">{control}<input type="hidden" name="{field}" value="{number + 1}"></form>'
        return app(form if number < 3 else "", f"show({number})")

    return route


def shown(pages, path):
    """The names on each page of the list at a path."""
    trees = [parse(pages[name].body) for name in sorted(having(pages, "ok")) if name.partition("#")[0] == path]
    return [[row.text() for row in tree.css("#list p")] for tree in trees]


def test_pagers_without_urls_are_pressed(serve, workspace):
    numbers = "".join(f'<li style="cursor:pointer" onclick="show({n})">{n}</li>' for n in (1, 2, 3))
    routes = {
        "/next": app(NEXT, FETCHING),
        "/numbers": app(f"<ul>{numbers}</ul>", "show(1)"),
        "/endless": app(
            '<i id="at"></i><a href="#" id="next">下一页</a>',
            "show(1); next.onclick = () => { at.innerText = `第 ${++n} 页`; setTimeout(show, 500, Math.min(n, 3)) }",
        ),
        "/submits": posted_pager('<div class="pager"><input type="submit" value="Next"></div>'),
        "/postback": posted_pager('<a href="javascript:document.forms[0].submit()">下一页</a>'),
        "/grid": posted_pager(f"{ASP_NET}<a href='javascript:document.forms[0].submit()' class=pager>Next</a>"),
        "/named": posted_pager("<button>Next</button>", field="page"),
        "/appends": app(NEXT, "show(1); next.onclick = () => list.innerHTML = rows(names.slice(0, ++n * 18))"),
        "/others": app(
            '<div class="carousel"><button onclick="show(2)">Next</button></div>'
            '<div class="rating"><button>1</button><button onclick="show(3)">2</button></div>',
            "show(1)",
        ),
    }
    server = serve(routes | {"/": page("home", *routes), "/api": api, "/settings": '{"colour": "maroon"}'})
    crawled, pages = run(server, workspace, render=True)
    for path in ("/next", "/numbers", "/endless", "/submits", "/postback", "/grid", "/named"):
        assert shown(pages, path) == [NAMES[:12], NAMES[12:24], NAMES[24:]], path
    assert (shown(pages, "/appends"), shown(pages, "/others")) == ([NAMES], [NAMES[:12]])
    assert crawled.rows_left == []
    [(address, reply)] = replies_in(parse(pages["/next#page=2"].body))
    assert (address, json.loads(reply)["names"]) == (f"{server.url}/api?page=2", NAMES[12:24])
    assert "hush" not in reply


def test_no_form_but_a_pagers_is_submitted(serve, workspace):
    def form(controls, attributes='method="post" action="/sent"'):
        return app(f"<form {attributes}>{controls}</form>", "show(1)")

    sends = "fetch('/sent', {method: 'POST'}); return false"
    routes = {
        "/plain": form("<button>Next</button>"),
        "/bag": form('<input name="qty" value="1"><input type="hidden" name="page" value="1"><button>Next</button>'),
        "/scores": form("".join(f'<button name="score" value="{n}">{n}</button>' for n in (1, 2, 3))),
        "/script": form(f'<input name="quantity"><button type="button" onclick="{sends}">Next</button>'),
        "/more": form('<a href="#" onclick="document.forms[0].submit()">Load more</a>', 'action="/sent" id="order"'),
        "/news": form('<input type="email"><button>Next page</button>', f'onsubmit="{sends}"'),
        "/sheet": form('<input name="qty_1"><p class="pager"><button name="page" value="2">下一页</button></p>'),
        "/within": form('<input name="qty"><p class="pager"><button type="button" onclick="show(2)">Next</button></p>'),
    }
    server = serve(routes | {"/": page("home", *routes)})
    crawled, pages = run(server, workspace, render=True)
    assert {(asked.method, asked.path) for asked in server.log[1:]} == {("GET", path) for path in ("/", *routes)}
    assert shown(pages, "/within") == [NAMES[:12], NAMES[12:24]]
    assert re.fullmatch(r"\S*/news .*form.*/sheet .*form[^/]*", " ".join(crawled.rows_left))


def test_the_rows_of_a_virtual_list_are_gathered(serve, workspace):
    box = '<div id="box" style="height:300px;overflow:auto"><div id="list" style="box-sizing:border-box"></div></div>'
    draw = """function draw() {
      const first = Math.floor(box.scrollTop / 50);
      Object.assign(list.style, {height: known.length * 50 + 'px', paddingTop: first * 50 + 'px'});
      list.innerHTML = rows(known.slice(first, first + 7));
    }"""
    loading = """let known = [], more = true;
    async function load() {
      more = false; const reply = await get(n++); known.push(...reply.names); more = reply.more; draw();
    }
    box.onscroll = () => { draw(); if (more && box.scrollTop + 350 > box.scrollHeight) load() }; load();"""
    routes = {
        "/whole": app("", f"const known = names; {draw}; box.onscroll = draw; draw()", box),
        "/late": app("", f"const known = names; {draw}; box.onscroll = () => setTimeout(draw, 100); draw()", box),
        "/loading": app("", draw + loading, box),
        "/two": app("", TWO_LISTS, box + box.replace('"box"', '"box2"').replace('"list"', '"list2"')),
        "/shadow": app("<div id=host></div>", "host.attachShadow({mode: 'open'}).innerHTML = '<b>Within</b>'"),
    }
    crawled, pages = run(serve(routes | {"/": page("home", *routes), "/api": api}), workspace, render=True)
    for path in ("/whole", "/late", "/loading"):
        assert shown(pages, path) == [NAMES], path
    assert [row.text() for row in parse(pages["/two"].body).css("p")] == NAMES
    assert parse(pages["/shadow"].body).css_first("b").text() == "Within"
    assert crawled.rows_left == []


def test_a_list_that_is_cut_short_says_so_and_keeps_its_later_pages(serve, workspace):
    routes = {
        "/next": app(NEXT, FETCHING),
        "/grows": app('<button onclick="list.innerHTML += rows([n++])">Load more</button>', "show(1)"),
        "/posts": app('<form method="post"></form><a href="javascript:document.forms[0].submit()">Next</a>', "show(1)"),
    }
    server = serve(routes | {"/": page("home", *routes), "/api": api})
    crawled, pages = run(server, workspace, "/next", render=True, scrolls=2)
    crawled.commit()
    server.routes["/api?page=2"] = Reply(code=500)
    crawled, pages = run(server, workspace, render=True, scrolls=2, stored={page.page for page in pages.values()})
    assert having(pages, "failed") == {"/next#page=2", "/next#page=3"}
    assert re.fullmatch(r".*/next .*HTTP 500.*/grows .*scrolls = 2.*/posts .*form.*", " ".join(crawled.rows_left))
