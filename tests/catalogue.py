"""Generated books and a plain shop template, for tests of learning."""

import random

CITIES = ["Lisbon", "Oslo", "Vienna", "Tallinn", "Porto", "Ghent", "Turin", "Krakow", "Bergen", "Seville"]
_SYLLABLES = ["ka", "lo", "mir", "ten", "sa", "bru", "vel", "dor", "ni", "pha", "quin", "ros", "tu", "wen", "zel"]


def word(rng):
    return "".join(rng.choices(_SYLLABLES, k=3)).title()


def books(count):
    def one(n):
        rng = random.Random(n)
        return {
            "title": f"The {word(rng)} of {word(rng)}",
            "author": f"{word(rng)} {word(rng)}",
            "isbn": f"978{rng.randrange(10**10):010}",
            "publisher": f"{word(rng)} Press",
        }

    return [one(n) for n in range(count)]


def without(record, *names):
    return {name: value for name, value in record.items() if name not in names}


def page(title, main, aside=""):
    return (
        f"<!doctype html><html><head><title>{title} | Shop</title></head><body>"
        "<nav><a href=/>Home</a> <a href=/all>Catalogue</a> <a href=/help>Help</a></nav>"
        f"<main>{main}</main><aside>{aside}</aside><footer><p>&copy; 2024 Shop</p></footer></body></html>"
    )


def detail(book, aside=""):
    facts = "".join(f"<li><b>{name.title()}:</b> {book[name]}</li>" for name in book if name not in ("title", "author"))
    byline = f"<p class=byline>by <a href=#>{book['author']}</a></p>" if "author" in book else ""
    return page(book["title"], f"<h1>{book['title']}</h1>{byline}<ul class=facts>{facts}</ul>", aside)
