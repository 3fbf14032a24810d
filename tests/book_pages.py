"""Small pages about the catalogue's books, and a short way to learn from them."""

from catalogue import books, page, without

import untemplate

BOOKS = books(40)
SHORT = [without(book, "isbn", "publisher") for book in BOOKS]


def headed(book, inner, heading="{title}"):
    return page(book["title"], f"<h1>{heading.format(**book)}</h1>{inner}")


def filled(book, heading="{title}", facts="<p>{publisher}</p>"):
    return page("Book", f"<h1>{heading}</h1>{facts}".format(**book))


def items(values):
    return "<ul>" + "".join(f"<li>{value}</li>" for value in values) + "</ul>"


def cards(some, kind="card"):
    return "".join(
        f"<div class='{kind}'><h3 class=name>{b['title']}</h3><p class=by>{b['author']}</p></div>" for b in some
    )


def learned(render, records, fields=None, seeds=3):
    """What a wrapper learned from the first records gives on all of them."""
    pages = list(map(render, records))
    known = [{name: value for name, value in record.items() if value} for record in records]
    wrapper = untemplate.learn(pages[: seeds + 3], known[:seeds], fields)
    return [record for html in pages for record in wrapper.extract(html)], known
