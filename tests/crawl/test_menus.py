"""Search forms that have only menus."""

from itertools import product
from urllib.parse import parse_qsl

import pytest
from crawl.servers import having, page, run

TOWNS, TRADES = ["Alden", "Marlow", "北京"], ["baker", "cooper", "glazier", "rigger"]


def menu(name, values, first=""):
    return f'<select name="{name}">{first}{"".join(f"<option>{value}" for value in values)}</select>'


@pytest.mark.parametrize(("method", "first"), [("get", '<option value="">Any'), ("post", "")])
def test_every_record_is_reached_through_the_options(serve, workspace, method, first):
    firms = {f"/firm/{number}": pair for number, pair in enumerate(product(TOWNS, TRADES))}

    def results(asked):
        given = dict(parse_qsl(asked.body or asked.path.partition("?")[2]))
        assert given["sort"] == "name"
        found = [
            path for path, pair in firms.items() if pair == (given.get("town", pair[0]), given.get("trade", pair[1]))
        ]
        return page("Results", *found[:2])

    menus = menu("town", TOWNS, first) + menu("trade", TRADES, first) + menu("sort", ["name", "age"])
    home = f'<form action="/list" method="{method}">{menus}<button>Search</button></form>'
    server = serve({"/": home, "/list": results} | {path: page(" ".join(pair)) for path, pair in firms.items()})
    assert run(server, workspace, name="unasked")[0].fetched == 1
    crawled, pages = run(server, workspace, search=True)
    assert firms.keys() <= having(pages, "ok")
    assert "menus" in crawled.notes[-1]
    crawled.commit()
    stored = {fetched.page for fetched in pages.values()}
    assert having(run(server, workspace, search=True, stored=stored)[1], "ok") == set(pages)


def test_combinations_end_when_they_bring_nothing_new(serve, workspace):
    home = f'<form action="/list">{"".join(menu(name, range(10)) for name in "abcdef")}</form>'
    server = serve({"/": home, "/list": page("The same")})
    run(server, workspace, search=True)
    assert 55 < len(server.paths) < 100


@pytest.mark.parametrize(
    "form",
    [
        f'<form action="/set">{menu("language", ["en", "de"])}</form>',
        f'<form action="/go" method="post">{menu("answer", ["yes", "no"])}<button>OK</button></form>',
        f'<form action="/cart/add">{menu("colour", ["red", "blue"])}</form>',
    ],
)
def test_other_menus_are_left_alone(serve, workspace, form):
    server = serve({"/": "<h1>Home</h1>" + form})
    run(server, workspace, search=True)
    assert server.paths == ["/"]
