"""Generated shops whose true records are known, and a project over them."""

import copy
import csv
import json
import random
import shutil
import time
from html import escape

from untemplate.flows import run, run_directly
from untemplate.warehouse import Workspace, connect

FIELDS = {"title": "text", "maker": "text", "code": "id", "price": "money", "weight": "number"}


def _word(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(3, 4))).title()


def product(number):
    rng = random.Random(number)
    return {
        "title": f"{_word(rng)} {_word(rng)}",
        "maker": f"{_word(rng)} {_word(rng)}",
        "code": f"{rng.randrange(10**9, 10**10)}",
        "price": f"{rng.randrange(1000, 99999) / 100:.2f}",
        "weight": f"{rng.randrange(1000, 9999)}",
    }


def document(body):
    return (
        '<!doctype html><html><head><meta charset="utf-8"><title>Shop</title></head><body>'
        f'<nav><a href="/">Home</a> <a href="/about">About us</a></nav>{body}</body></html>'
    )


def _shown(record, names):
    return [(name, escape(record[name])) for name in names if name in record]


def classed(record, prefix="p", order=tuple(FIELDS)):
    cells = "".join(f'<span class="{prefix}-{name}">{value}</span>' for name, value in _shown(record, order))
    return document(f'<div class="{prefix}-card">{cells}</div>')


def labelled(record, order=tuple(FIELDS)):
    rows = "".join(f"<tr><th>{name.title()}:</th><td>{value}</td></tr>" for name, value in _shown(record, order))
    return document(f"<main><section><table>{rows}</table></section></main><footer><p>Thanks</p></footer>")


def bare(record, order=tuple(FIELDS)):
    """Only its place tells one value from another."""
    return document("<article><ul>" + "".join(f"<li>{v}</li>" for _, v in _shown(record, order)) + "</ul></article>")


def off_topic(record):
    """Nothing on it is a product's."""
    number = int(record["code"])
    return document(f"<h1>Forecast for day {number % 997}</h1><p>Clear at first, with wind force {number % 12}.</p>")


def listing(records, order=tuple(FIELDS)):
    rows = ("<tr>" + "".join(f"<td>{v}</td>" for _, v in _shown(record, order)) + "</tr>" for record in records)
    return document(f"<table>{''.join(rows)}</table>")


def write_table(path, records):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)


class Shops:
    def __init__(self, folder, seeds=range(8)):
        self.folder, self.out, self.project = folder, folder / "out", folder / "project.toml"
        self.sources, self.settings, self.more = {}, "", ""
        folder.mkdir(parents=True, exist_ok=True)
        write_table(folder / "seeds.csv", [product(number) for number in seeds])

    def copy(self, folder):
        other = copy.deepcopy(self)
        other.folder, other.out, other.project = (
            shutil.copytree(self.folder, folder),
            folder / "out",
            folder / "project.toml",
        )
        return other

    def put(self, site, numbers, render=classed, change=dict, name="{}.html"):
        folder = self.folder / self.sources.setdefault(site, f"site{len(self.sources)}")
        folder.mkdir(exist_ok=True)
        for number in numbers:
            (folder / name.format(number)).write_text(render(change(product(number))), encoding="utf-8")
        return folder

    def write(self):
        fields = "".join(f'{name} = {{ type = "{kind}" }}\n' for name, kind in FIELDS.items())
        sites = (f"[[sites]]\nname = {json.dumps(n)}\nsource = {json.dumps(s)}\n" for n, s in self.sources.items())
        text = f'entity = "product"\nseeds = "seeds.csv"\n{self.settings}[fields]\n{fields}{"".join(sites)}{self.more}'
        if (
            not self.project.exists() or self.project.read_text(encoding="utf-8") != text
        ):  # another run may be reading it
            self.project.write_text(text, encoding="utf-8")
        return self.project

    def run(self, out=None, **options):
        return run(self.write(), out or self.out, **options)

    def run_directly(self, out=None, **options):
        return run_directly(self.write(), out or self.out, **options)

    def sql(self, query, out=None):
        return self.answers([query], out)[0]

    def answers(self, queries, out=None):
        with connect(Workspace(out or self.out)) as db:
            return [db.sql(query).fetchall() for query in queries]

    def records(self, site, out=None):
        """The site's records, in the order of their titles."""
        found = {}
        for owner, *place, field, value in self.sql("SELECT site, page, record, field, value FROM facts", out):
            if owner == site:
                found.setdefault(tuple(place), {})[field] = value
        return by_title(found.values())

    def result(self, out=None):
        """What two runs on the same pages must agree on."""
        queries = [
            "SELECT site, page, record, field, value, stale FROM facts ORDER BY ALL",
            "SELECT site, page, status, records FROM pages ORDER BY ALL",
            "SELECT * EXCLUDE (entity_id) FROM product ORDER BY ALL",
            "SELECT observed, estimated FROM coverage",
        ]
        return self.answers(queries, out)

    def from_scratch(self):
        out = self.folder / f"scratch{len(list(self.folder.glob('scratch*')))}"
        self.run(out)
        return self.result(out)


class DirectShops(Shops):
    run = Shops.run_directly


def by_title(records):
    return sorted(records, key=lambda record: record.get("title", ""))


def truth(numbers, change=dict):
    return by_title(change(product(number)) for number in numbers)


def without(name):
    return lambda record: {field: value for field, value in record.items() if field != name}


def eventually(find, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found
