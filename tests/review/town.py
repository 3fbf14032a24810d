"""Generated inns on a list site, a site of detail pages and two tables. A test changes them and runs again."""

import copy
import csv
import json
import shutil

from pipeline.shops import product

from untemplate.flows import run_directly
from untemplate.review.desk import Desk
from untemplate.review.edits import Edit, record_edit
from untemplate.review.entity import entity
from untemplate.review.table import search
from untemplate.review.teach.pointing import Pointing, Tutor
from untemplate.warehouse import Workspace, connect

PROJECT = """entity = "inn"
seeds = "seeds.csv"
sites = [
    { name = "list", source = "list" },
    { name = "guide", source = "guide" },
    { name = "agency", source = "agency.jsonl" },
    { name = "union", source = "union.jsonl" },
]
[fields]
name = {}
street = {}
price = { type = "money" }
opened = { type = "date" }
tags = { many = true }
staff = { type = "records", fields = { name = {}, job = {} } }
"""
PAGE = '<!doctype html><html><head><meta charset="utf-8"><title>Inns</title></head><body>{}</body></html>'
ROW = """<tr class="inn"><td class="name">{name}</td><td class="street">{street}</td><td class="price">{price}</td>
<td class="opened">{opened}</td></tr>"""
DETAIL = """<nav><a href="/">Home</a></nav><h1>{name}</h1><p class="street">{street}</p><p class="price">{price}</p>
<p class="a">{host}</p><p class="b">{motto}</p>"""
READ = {"list": ("name", "street", "price", "opened"), "guide": ("name", "street", "price")}
ROWS_ON_PAGE = 6


def inn(number):
    words, more = product(number), product(number + 1000)
    return {
        "name": words["title"],
        "street": f"{number + 3} {words['maker']} Road",
        "price": f"${words['price']}",
        "opened": f"{13 + number % 15}/{1 + number % 12:02}/{1990 + number}",
        "host": more["title"],
        "motto": f"Sleep well at {more['maker']}",
    }


def staffed(number, tags):
    people = (product(2000 + 10 * number + n)["title"] for n in range(3))
    staff = [{"name": name, "job": job} for name, job in zip(people, ("Cook", "Porter", "Maid"), strict=True)]
    return {"name": inn(number)["name"], "street": inn(number)["street"], "tags": tags, "staff": staff}


class Town:
    """Inns 0 to 17 are on the list, 12 to 23 in the guide, and 20 to 25 in both tables. Two rows share a name."""

    def __init__(self, folder):
        self.folder = folder
        self.sites = {
            "list": [inn(n) for n in range(18)],
            "guide": [inn(n) | {"page": f"{n}.html"} for n in range(12, 24)],
            "agency": [staffed(n, ["spa"]) for n in range(20, 26)],
            "union": [staffed(n, ["spa", "bar", "yard"]) for n in range(20, 26)],
        }
        self.sites["list"].insert(3, inn(40) | {"name": inn(2)["name"]})
        folder.mkdir(parents=True, exist_ok=True)
        self.project.write_text(PROJECT)
        with (folder / "seeds.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, READ["list"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(inn(n) for n in range(8, 18))

    @property
    def project(self):
        return self.folder / "project.toml"

    def copy(self, folder):
        other = copy.copy(self)
        other.folder, other.sites = shutil.copytree(self.folder, folder), copy.deepcopy(self.sites)
        state = json.loads((folder / "out" / "workspace.json").read_text())
        (folder / "out" / "workspace.json").write_text(json.dumps(state | {"project": str(other.project)}))
        other.desk = Desk(Workspace(folder / "out"))
        return other

    def places(self):
        """By site, page and row, the record that stands there."""
        found = {
            ("list", f"{n // ROWS_ON_PAGE}.html", n % ROWS_ON_PAGE): row for n, row in enumerate(self.sites["list"])
        }
        found |= {("guide", row["page"], 0): row for row in self.sites["guide"]}
        return found | {
            (site, f"{site}.jsonl", n): row for site in ("agency", "union") for n, row in enumerate(self.sites[site])
        }

    def write(self):
        rows = self.sites["list"]
        tables = (
            "".join(ROW.format(**row) for row in rows[n : n + ROWS_ON_PAGE]) for n in range(0, len(rows), ROWS_ON_PAGE)
        )
        pages = {
            "list": {f"{n}.html": f"<h1>All inns</h1><table>{table}</table>" for n, table in enumerate(tables)},
            "guide": {row["page"]: DETAIL.format(**row) for row in self.sites["guide"]},
        }
        for site, bodies in pages.items():
            shutil.rmtree(self.folder / site, ignore_errors=True)
            (self.folder / site).mkdir()
            for name, body in bodies.items():
                (self.folder / site / name).write_text(PAGE.format(body))
        for site in ("agency", "union"):
            (self.folder / f"{site}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in self.sites[site]))

    def run(self, **options):
        self.write()
        return run_directly(self.project, self.folder / "out", **options)

    def on(self, site, number):
        return next(row for row in self.sites[site] if row["street"] == inn(number)["street"])

    def sql(self, query, *values):
        with connect(Workspace(self.folder / "out")) as db:
            return db.sql(query, params=values).to_arrow_table().to_pylist()

    def table(self):
        return {row.pop("entity_id"): row for row in self.sql("FROM inn")}

    def row(self, number):
        (row,) = self.sql("FROM inn WHERE street = ?", inn(number)["street"])
        return row

    def entity(self, number):
        return entity(self.desk, search(self.desk, inn(number)["street"])["entities"][0]["id"])

    def cell(self, number, field):
        return next(cell for cell in self.entity(number)["fields"] if cell["field"] == field)

    def edit(self, action, targets=(), **more):
        return record_edit(self.desk, Edit(stamp=self.desk.published().stamp, action=action, targets=targets, **more))

    def correct(self, number, field, text):
        """As the Correct button beside the table's value does."""
        return self.edit("correct", self.cell(number, field)["variants"][0]["targets"], text=text)

    def point(self, number, field, part, **more):
        """At a value of an inn in the guide."""
        text = self.on("guide", number)[part]
        return Tutor(self.desk).point(Pointing(site="guide", page=f"{number}.html", field=field, text=text, **more))

    def states(self):
        """Of the entries in Changes, oldest first."""
        return [entry["state"] for entry in sorted(self.desk.history()["entries"], key=lambda entry: entry["entry"])]
