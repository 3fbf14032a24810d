"""A generated shop and its project, driven through a random history of good and bad nights.

After each night the published table is held against what the shop truly has, with no help from the guard's own code.
"""

import random
import shutil
from functools import partial

from pipeline.shops import FIELDS, DirectShops, bare, classed, document, labelled, listing, product, write_table

from untemplate.schemas.review import Item, Verdict
from untemplate.tasks.publish import rollback
from untemplate.warehouse import Workspace
from untemplate.warehouse.verdicts.log import entries, record_verdicts

SIZE, ROWS_A_PAGE = 24, 6
LARGE, FEW = 0.25, 3  # as docs/operations.md promises
STEADY = ("title", "maker", "code")
DETAIL_LAYOUTS = [classed, partial(classed, prefix="x9"), labelled, bare]
LIST_LAYOUTS = [listing, partial(listing, order=("code", "title", "price", "maker", "weight"))]
BAD_PAGES = {
    "maintenance": lambda page: document("<h2>Down for maintenance</h2>"),
    "emptied": lambda page: "",
    "cut": lambda page: page[: len(page) // 2].rstrip(">"),
    "missing": lambda page: None,
}


def _by_code(rows):
    return {row["code"]: row for row in rows}


def damage(before, after):
    """The most rows, or values of one steady field, that are lost or changed."""
    rows = _by_code(after)
    fields = [name for name in STEADY if before and name in before[0]]
    spoiled = ([row[name] not in (None, rows.get(row["code"], {}).get(name)) for row in before] for name in fields)
    return max(map(sum, spoiled), default=0)


class History(DirectShops):
    def __init__(self, folder, seed):
        super().__init__(folder, seeds=range(5))
        self.rng = rng = random.Random(seed)
        self.layouts = rng.choice([DETAIL_LAYOUTS, LIST_LAYOUTS])
        self.layout = rng.choice(self.layouts)
        self.stock = {number: product(number) for number in range(SIZE)}
        self.next_number = SIZE
        self.spoil_page, self.spoil_record = {}, {}  # the site's faults, by page name and by product
        self.bad_pin = False
        self.maker, self.has_weight = "maker", True
        self.corrections = {}  # (code, wrong maker) -> right one
        self.sources, self.told = {"shop": "shop"}, []
        self.tables = []  # of the runs that stand
        self.night()

    # What happens to the site.

    def some(self, items):
        items = sorted(items)
        return self.rng.sample(items, max(1, round(len(items) * self.rng.choice([0.1, 0.3, 0.5, 0.75, 1]))))

    def trade(self):
        """An ordinary day."""
        del self.stock[self.rng.choice(sorted(self.stock))]
        self.arrive(2)
        self.stock[self.rng.choice(sorted(self.stock))]["maker"] = product(self.rng.random())["maker"]
        for number in self.some(self.stock):
            self.stock[number]["price"] = product(self.rng.random())["price"]

    def arrive(self, count):
        self.stock |= {number: product(number) for number in range(self.next_number, self.next_number + count)}
        self.next_number += count

    def clearance(self):
        for number in self.rng.sample(sorted(self.stock), len(self.stock) // 2):
            del self.stock[number]
        self.arrive(SIZE - len(self.stock))

    def outage(self):
        self.spoil_page = dict.fromkeys(self.some(self.pages()), self.rng.choice(list(BAD_PAGES.values())))

    def garbling(self):
        spoil = self.rng.choice(
            [
                lambda record: record | {"maker": "Not available"},
                lambda record: record | {"maker": ""},
                lambda record: record | {"title": "Sign in to see this"},
                lambda record: record | {"title": record["maker"], "maker": record["title"]},
            ]
        )
        self.spoil_record = dict.fromkeys(self.some(self.stock), spoil)

    def redesign(self):
        self.layout = self.rng.choice([layout for layout in self.layouts if layout is not self.layout])

    def recovery(self):
        self.spoil_page, self.spoil_record, self.bad_pin = {}, {}, False

    # What the user does.

    def new_seeds(self):
        """Of this shop, or only of some other."""
        known = self.rng.sample(sorted(self.stock), 5)
        records = self.rng.choice([[self.stock[n] for n in known], [product(-1 - n) for n in known]])
        write_table(self.folder / "seeds.csv", records)

    def wrong_pin(self):
        self.bad_pin = True

    def rename_field(self):
        self.maker = "brand"

    def toggle_field(self):
        self.has_weight = not self.has_weight

    def verdict(self):
        items = self.sql(f"SELECT item FROM review_sample WHERE field = '{self.maker}' ORDER BY item_id")
        makers = {record["maker"]: record["code"] for record in self.stock.values()}
        for item in (Item.model_validate_json(text) for (text,) in items):
            if (makers.get(item.value), item.value) not in self.corrections and item.value in makers:
                right = self.corrections[makers[item.value], item.value] = f"{item.value} Ltd"
                record_verdicts(Workspace(self.out), [Verdict(item=item, answer="wrong", correction=(right,))])
                return

    def roll_back(self):
        if len(self.tables) > 1:
            workspace, run_id = Workspace(self.out), self.rng.randrange(max(1, len(self.tables) - 3), len(self.tables))
            verdicts = entries(workspace)
            rollback(workspace, run_id)
            del self.tables[run_id:]
            assert self.table() == self.tables[-1]
            assert self.sql("SELECT max(run_id) FROM runs") == [(run_id,)]
            assert entries(workspace) == verdicts

    EVENTS = (trade, trade, clearance, outage, outage, garbling, redesign, recovery, recovery, recovery)
    EVENTS += (new_seeds, wrong_pin, rename_field, toggle_field, verdict, roll_back)

    # Nights.

    def pages(self):
        records = {n: self.spoil_record.get(n, dict)(record) for n, record in sorted(self.stock.items())}
        if self.layouts is DETAIL_LAYOUTS:
            return {f"{number}.html": self.layout(record) for number, record in records.items()}
        rows = list(records.values())
        return {f"{at}.html": self.layout(rows[at : at + ROWS_A_PAGE]) for at in range(0, len(rows), ROWS_A_PAGE)}

    def write(self):
        shutil.rmtree(site := self.folder / "shop", ignore_errors=True)
        site.mkdir()
        for name, page in self.pages().items():
            if (served := self.spoil_page.get(name, str)(page)) is not None:
                (site / name).write_text(served, encoding="utf-8")
        fields = {name: f'{name} = {{ type = "{kind}" }}' for name, kind in FIELDS.items()}
        fields["maker"] = 'brand = { aliases = ["maker"] }' if self.maker == "brand" else fields["maker"]
        fields["weight"] *= self.has_weight
        lines = ['entity = "product"', 'seeds = "seeds.csv"', "[fields]", *fields.values()]
        lines += ["[[sites]]", 'name = "shop"', 'source = "shop"', f'pin.{self.maker} = "nav a"' * self.bad_pin]
        self.project.write_text("\n".join(lines), encoding="utf-8")
        return self.project

    def table(self):
        [names, rows] = self.answers(["SELECT column_name FROM (DESCRIBE product)", "FROM product"])
        names = ["maker" if name == "brand" else name for (name,) in names]
        return sorted(({n: v for n, v in zip(names, row, strict=True) if n != "entity_id"} for row in rows), key=repr)

    def truth(self):
        rows = []
        for record in self.stock.values():
            maker = self.corrections.get((record["code"], record["maker"]), record["maker"])
            row = record | {"maker": maker, "price": float(record["price"]), "weight": float(record["weight"])}
            rows.append({name: value for name, value in row.items() if name != "weight" or self.has_weight})
        return sorted(rows, key=repr)

    def night(self, accept=False):
        before = self.tables[-1] if self.tables else []
        was_stale = self.tables and self.sql("SELECT any_value(1) FROM facts WHERE stale") == [(1,)]
        summary = self.run(accept=accept)
        self.tables.append(table := self.table())
        is_stale = self.sql("SELECT any_value(1) FROM facts WHERE stale") == [(1,)]
        if not accept and damage(before, table) >= FEW and damage(before, table) > LARGE * len(before):
            assert summary.alerts, "a large loss or change was published without an alert"
        if is_stale and not was_stale:
            assert summary.alerts, "values went stale without an alert"
        if is_stale or summary.alerts:
            assert summary.exit_status == 3
        if self.spoil_page or self.spoil_record or self.bad_pin:
            return
        # The shop is well. What truly changed on a large scale waits for the user, and nothing else may.
        if is_stale and not accept and damage(before, self.truth()) >= FEW:
            self.told.append("accept")
            self.night(accept=True)
        else:
            assert not is_stale, summary.sites[0].reason
            assert table == self.truth()

    def live(self, nights):
        """Raises AssertionError, with the events so far, if a promise is broken."""
        for events in [
            *(self.rng.sample(self.EVENTS, self.rng.randint(1, 2)) for _ in range(nights)),
            [History.recovery],
        ]:
            self.told.append("+".join(event.__name__ for event in events))
            try:
                for event in events:
                    event(self)
                self.night()
            except AssertionError as error:
                raise AssertionError(f"after {', '.join(self.told)}: {error}") from error
