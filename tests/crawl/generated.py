"""Generated sites: a portal where few pages are records, and a catalogue that can only be searched."""

import random
import re
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

from untemplate.schemas.fields import Field
from untemplate.schemas.records import Seed

FIELDS = {"title": Field(core=True), "author": Field(), "isbn": Field(type="id")}


def vocabulary(rng, size):
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    return list(dict.fromkeys("".join(rng.choices(syllables, k=3)) for _ in range(2 * size)))[:size]


def books(rng, count):
    """Words and authors follow Zipf's law."""
    words, names = vocabulary(rng, 3000), [name.title() for name in vocabulary(rng, 600)]
    authors = [f"{rng.choice(names[:100])} {rng.choice(names[100:])}" for _ in range(count // 2)]
    common, prolific = ([1 / (rank + 2) for rank in range(len(names))] for names in (words, authors))
    return [
        {
            "title": " ".join(rng.choices(words, common, k=rng.randint(2, 4))).title(),
            "author": rng.choices(authors, prolific)[0],
            "isbn": f"978{rng.randrange(10**10):010}",
        }
        for _ in range(count)
    ]


def seeds_of(rng, records, count):
    return [
        Seed({name: (value,) for name, value in record.items()}) for record in rng.sample([*records.values()], count)
    ]


def document(title, main, top=""):
    return (
        f"<!doctype html><html><head><title>{title}</title></head><body><header>{top}</header>"
        f"<main><h1>{title}</h1>{main}</main><footer><p>A generated site</p></footer></body></html>"
    )


def details(book):
    return f'<table class="facts"><tr><th>Author</th><td>{book["author"]}</td></tr><tr><th>ISBN</th><td>{book["isbn"]}</td></tr></table>'  # noqa: E501


def anchors(css, pairs):
    return f'<ul class="{css}">' + "".join(f'<li><a href="{url}">{text}</a></li>' for url, text in pairs) + "</ul>"


def portal(seed, size=5000):
    """Returns the routes and the records by path.

    Sections hold topics, and topics hold paginated lists of 10 items. A tenth of the pages are books, in topics
    scattered over all sections. Every URL is /p/ and a random token. Lists of books and of articles have one template,
    and their anchors and the topics' names come from one vocabulary. Each item links to three random others.
    """
    rng = random.Random(seed)
    tokens = iter(rng.sample(range(16**7), size))
    words = vocabulary(rng, 400)

    def new_url():
        return f"/p/{next(tokens):07x}"

    def phrase(length):
        return " ".join(rng.choices(words, k=length)).title()

    sections = [(new_url(), phrase(1), []) for _ in range(10)]
    menu = anchors("menu", [("/", "Home"), *((url, name) for url, name, _ in sections)])
    routes, records, items, topics = {"/": document("Portal", "<p>Welcome</p>", menu)}, {}, [], []
    left, record_count = size - 11, size // 10
    pool = books(rng, size)
    while left:
        of_books = len(records) < record_count
        count = min(rng.randint(20, 80), record_count - len(records) if of_books else left * 10 // 11)
        lists = [new_url() for _ in range(max(1, -(-count // 10)))]
        left -= count + len(lists)
        listed = [(new_url(), pool.pop()) for _ in range(count)]
        records |= dict(listed) if of_books else {}
        items += listed
        topics.append((lists[0], name := phrase(2)))
        for number, url in enumerate(lists):
            shown = anchors("items", [(address, item["title"]) for address, item in listed[10 * number :][:10]])
            routes[url] = document(
                name, shown + anchors("pager", [(to, "Next") for to in lists[number + 1 :][:1]]), menu
            )
    rng.shuffle(topics)
    for number, (url, name, _) in enumerate(sections):
        routes[url] = document(name, anchors("items", topics[number::10]), menu)
    for url, item in items:
        related = anchors("related", [(address, other["title"]) for address, other in rng.sample(items, 3)])
        story = f"<article><p>{phrase(12)}</p><p>{phrase(9)}</p></article>"
        routes[url] = document(item["title"], (details(item) if url in records else story) + related, menu)
    return routes, records


def catalogue(seed, count=2000, method="get", cap=30):
    """Returns the routes and the records by path. A query gives its first `cap` matches, always in one order."""
    rng = random.Random(seed)
    tokens = rng.sample(range(16**7), count)
    records = {f"/b/{token:07x}": book for token, book in zip(tokens, books(rng, count), strict=True)}
    index = {}
    for url, book in records.items():
        for word in dict.fromkeys(" ".join(book.values()).lower().split()):
            index.setdefault(word, []).append((url, book["title"]))
    forms = (
        '<form method="post" action="/session"><input name="user"><input type="password" name="pw"></form>'
        '<form method="post" action="/letter"><input name="address"><button>Subscribe</button></form>'
        f'<form method="{method}" action="/results"><input type="hidden" name="token" value="t1">'
        '<input name="text"><button>Search</button></form>'
    )

    def results(asked):
        form = dict(parse_qsl(asked.body if method == "post" else urlsplit(asked.path).query))
        if form.get("token") != "t1" or asked.method != method.upper():
            return document("Bad request", "")
        found, start = index.get(form["text"], [])[:cap], int(form.get("start", 0))
        onward = form | {"start": start + 10}
        pager = f'<a href="/results?{escape(urlencode(onward))}">Next</a>'
        if method == "post":
            hidden = "".join(f'<input type="hidden" name="{name}" value="{value}">' for name, value in onward.items())
            pager = f'<form method="post" action="/results">{hidden}<button>Next</button></form>'
        return document("Results", anchors("hits", found[start:][:10]) + pager * (len(found) > start + 10), forms)

    routes = {url: document(book["title"], details(book), forms) for url, book in records.items()}
    return routes | {"/": document("Catalogue", "<p>Welcome</p>", forms), "/results": results}, records


def breadth_first(routes):
    order = ["/"]
    seen = set(order)
    for path in order:
        new = [link for link in dict.fromkeys(re.findall('href="([^"]*)"', routes[path])) if link not in seen]
        order += new
        seen.update(new)
    return order


def fetches_to_reach(share, records, paths):
    places = [number for number, path in enumerate(paths, 1) if path in records]
    needed = round(share * len(records))
    return places[needed - 1] if len(places) >= needed else None
