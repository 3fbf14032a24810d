import random
from collections import Counter

import pytest
from crawl.generated import FIELDS, anchors, breadth_first, details, document, fetches_to_reach, portal, seeds_of
from crawl.servers import run

from untemplate.tasks.page_classes import page_classes


@pytest.mark.slow
def test_focus_needs_a_third_of_the_fetches_of_breadth_first(serve, workspace):
    routes, records = portal(seed=11)
    budget = fetches_to_reach(0.9, records, breadth_first(routes)) // 3
    server = serve(routes)
    run(server, workspace, seeds=seeds_of(random.Random(0), records, 10), fields=FIELDS, max_pages=budget)
    assert (len(routes), len(records)) == (5000, 500)
    assert len(records.keys() & server.paths) >= 450


def test_page_classes(serve, workspace):
    menu = anchors("menu", [("/", "Home"), ("/about", "About"), ("/shop", "Shop")])
    books = [(f"/book/{name}", name) for name in "abcdefgh"]
    pages = {
        "/": "Welcome",
        "/about": anchors("text", [("/jobs", "Jobs"), ("/press", "Press"), books[0]]),
        "/jobs": "None",
        "/press": "Nothing",
        "/shop": anchors("shelves", [("/shelf", "Shelf"), ("/table", "Table")]),
        "/shelf": anchors("items", books),
        "/table": "Two records",
    } | {url: details({"author": name, "isbn": name}) for url, name in books}
    server = serve({path: document(path, main, menu) for path, main in pages.items()})
    run(server, workspace)[0].commit()
    counts = Counter({"/table": 2} | {url: 1 for url, _ in books})
    rows = [(server.url + path, path[:5], counts[path]) for path in pages]
    classes = {page.removeprefix(server.url): kind for page, kind in page_classes(workspace, "site", rows).items()}
    assert classes == (
        dict.fromkeys(["/", "/shop"], "navigation")
        | dict.fromkeys(["/shelf", "/table"], "list")
        | dict.fromkeys(["/about", "/jobs", "/press"], "off-topic")
        | {url: "detail" for url, _ in books}
    )
    saved = [("a", "t1", 1), ("b", "t2", 5), ("last", "t2", 1), ("c", None, 0)]
    assert list(page_classes(workspace, "not crawled", saved).values()) == ["detail", "list", "list", "off-topic"]
