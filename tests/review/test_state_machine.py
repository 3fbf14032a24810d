"""Seeded random verdicts, pointings, undos, imports, page edits and runs, and what must hold through them all."""

import csv
import os
import random
from collections import defaultdict

import pytest
from review.town import READ, inn

from untemplate.review.entity import entity
from untemplate.warehouse.verdicts.log import entries
from untemplate.warehouse.verdicts.sheets.handout import export_sheet

pytestmark = pytest.mark.slow

SEEDS = [int(seed) for seed in os.environ.get("REVIEW_SEEDS", "1").split()]  # name more for a longer search


class Machine:
    def __init__(self, town, chance):
        self.town, self.chance, self.count = town, chance, 0
        self.judged = {}  # by entry, the very records that it was made on
        self.published = town.places()

    def unique(self):
        self.count += 1
        return self.count

    def some_entity(self, fits=lambda shown: True):
        ids = sorted(self.town.table())
        self.chance.shuffle(ids)
        return next(filter(fits, (entity(self.town.desk, id) for id in ids)))

    def some_cell(self, field):
        def cell(shown):
            return next(cell for cell in shown["fields"] if cell["field"] == field)

        return cell(self.some_entity(lambda shown: cell(shown).get("variants") or cell(shown).get("children")))

    # What a reviewer does. Each gives its entry.

    def correct(self):
        field = self.chance.choice(["name", "street", "price"])
        text = f"${self.unique()}.10" if field == "price" else f"Mended {self.unique()}"
        return self.town.edit("correct", self.some_cell(field)["variants"][0]["targets"], text=text)

    def remove(self):
        return self.town.edit(
            "correct", self.some_cell(self.chance.choice(["price", "tags"]))["variants"][0]["targets"]
        )

    def add(self):
        return self.town.edit("fill", self.some_cell("tags")["fullest"], text=f"tag {self.unique()}")

    def junk(self):
        return self.town.edit("junk", [self.chance.choice(self.some_entity()["records"])])

    def junk_child(self):
        return self.town.edit("junk", self.chance.choice(self.some_cell("staff")["children"])["targets"])

    def split(self):
        shown = self.some_entity(lambda shown: shown["members"] > 1)
        return self.town.edit("split", [self.chance.choice(shown["records"])], entity=shown["id"])

    def join(self):
        one, other = self.chance.sample(sorted(self.town.table()), 2)
        return self.town.edit("join", entity=one, other=other)

    def point(self):
        number = int(self.chance.choice(self.town.sites["guide"])["page"].removesuffix(".html"))
        return self.town.point(number, "host", "host", naming={})

    def import_sheet(self):
        desk, path = self.town.desk, self.town.folder / "sheet.csv"
        export_sheet(desk.workspace, desk.published().queues, path)
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["field"] == "street" and not row["verdict"]]
        right, wrong = self.chance.sample(rows, 2)
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(right))
            writer.writeheader()
            writer.writerows([right | {"verdict": "right"}, wrong | {"correction": f"{self.unique()} Sheet Street"}])
        return desk.import_sheet(path)[0]

    ACTIONS = (correct, remove, add, junk, junk_child, split, join, point, import_sheet)

    def act(self, action):
        entry = action(self)
        records = [verdict.item.record for verdict in entry.verdicts if not verdict.item.other]
        self.judged[entry.id] = [self.published[r.site, r.page, r.record] for r in records]
        return entry

    def undo_any(self):
        if in_force := entries(self.town.desk.workspace):
            self.undo(self.chance.choice(in_force))

    def undo(self, entry):
        self.town.desk.undo(entry.id)
        del self.judged[entry.id]

    def edit_pages(self):
        rows, chance = self.town.sites["list"], self.chance
        judged = [row for some in self.judged.values() for row in some]
        likely = [row for row in rows if any(row is other for other in judged)] or rows
        rows.remove(chance.choice(likely))
        rows.insert(chance.randrange(len(rows)), inn(100 + self.unique()) | {"name": chance.choice(likely)["name"]})
        rows.insert(0, rows.pop(chance.randrange(len(rows))))
        chance.choice(self.town.sites["guide"])["price"] = chance.choice(likely)["price"] = f"${300 + self.unique()}.50"
        chance.choice(self.town.sites["union"])["staff"].reverse()

    def run(self, is_previewed=False):
        before = self.town.table()
        preview = self.town.run(dry_run=True) if is_previewed else None
        assert self.town.table() == before
        summary = self.town.run()
        assert not any(site.held for site in summary.sites)
        self.published = self.town.places()
        self.check_unjudged_records()
        if preview:
            assert preview.changes == summary.changes
            self.check_preview(preview.differences, before, self.town.table())

    def check_unjudged_records(self):
        facts = defaultdict(lambda: defaultdict(list))
        for fact in self.town.sql("FROM facts WHERE field <> 'host' ORDER BY child, position"):
            facts[fact["site"], fact["page"], fact["record"]][fact["field"]].append(fact["value"])
        judged = {id(row) for rows in self.judged.values() for row in rows}
        for place, row in self.published.items():
            true = {name: [row[name]] for name in READ.get(place[0], ("name", "street"))}
            if "staff" in row:
                true |= {f"staff.{part}": [child[part] for child in row["staff"]] for part in ("name", "job")}
                true["tags"] = row["tags"]
            assert id(row) in judged or facts[place] == true, place

    def check_preview(self, differences, before, after):
        def changed(id):
            old, new = before.get(id, {}), after.get(id, {})
            return {field for field in old.keys() | new.keys() if old.get(field) != new.get(field)}

        shown = {
            difference.entity_id: difference
            for difference in differences
            if difference.change != "regrouped" or difference.cells
        }
        assert shown.keys() == {id for id in before.keys() | after.keys() if changed(id)}
        for id, difference in shown.items():
            assert (id not in before, id not in after) == (
                difference.change in ("added", "split"),
                difference.change in ("removed", "joined"),
            )
            assert difference.change == "joined" or {cell.field for cell in difference.cells} == changed(id)
            for cell in difference.cells:
                if cell.field in ("name", "street", "host"):
                    assert (cell.old, cell.new) == tuple(side.get(id, {}).get(cell.field) for side in (before, after))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_reviews(town, seed):
    chance = random.Random(seed)
    machine, actions = Machine(town, chance), chance.sample(Machine.ACTIONS, len(Machine.ACTIONS))
    for turn in range(2):
        before = town.table()
        done = [machine.act(action) for action in actions[turn::2]]
        machine.run(is_previewed=True)
        for entry in chance.sample(done, len(done)):
            machine.undo(entry)
        machine.run()
        assert town.table() == before

        for action in chance.sample(actions, 6):
            machine.act(action)
        machine.undo_any()
        machine.edit_pages()
        machine.run(is_previewed=turn == 1)
