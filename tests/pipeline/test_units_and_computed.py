"""Units, relative dates, date formats and computed columns, from the project file to the warehouse."""

import datetime
import os

import pytest
from pipeline.shops import DirectShops

from untemplate.evaluate import evaluate
from untemplate.schemas.errors import InputError
from untemplate.tasks.preflight import check_inputs
from untemplate.warehouse import Workspace
from untemplate.warehouse.database import connect

PROJECT = """
entity = "item"
[fields]
name = {{}}
weight = {{ type = "number"{unit} }}
price = {{ type = "money" }}
posted = {{ type = "date", format = "%d%m%y" }}
[computed]
{computed}
[[sites]]
name = "shop"
source = "pages"
pin = {{ name = "h1", weight = "b", price = "i", posted = "u" }}
[[sites]]
name = "stock"
source = "stock.csv"
"""
ITEMS = [
    ("Heron Lamp", "1.5 kg", "CAD $30.00", "050324"),
    ("Otter Rug", "500 g", "CAD $20.00", "3 days ago"),
    ("Wren Tin", "0 kg", "CAD $5.00", "yesterday"),
    ("Vole Jug", "2 litres", "CAD $8.00", "2024-01-09"),
]
SAVED = datetime.datetime(2024, 3, 20, 12, tzinfo=datetime.UTC).timestamp()


class Items(DirectShops):
    unit = computed = ""

    def write(self):
        self.project.write_text(PROJECT.format(unit=self.unit, computed=self.computed))
        return self.project

    def save(self, name, weight, price, posted):
        page = self.project.parent / "pages" / f"{name}.html"
        page.parent.mkdir(exist_ok=True)
        page.write_text(f"<html><body><h1>{name}</h1><b>{weight}</b><i>{price}</i><u>{posted}</u></body></html>")
        os.utime(page, (SAVED, SAVED))

    def select(self, query):
        with connect(Workspace(self.out)) as db:
            return db.sql(query).fetchall()

    def column(self, name):
        return [value for (value,) in self.select(f"SELECT {name} FROM item ORDER BY name")]


@pytest.fixture
def items(tmp_path):
    items = Items(tmp_path)
    for item in ITEMS:
        items.save(*item)
    (items.project.parent / "stock.csv").write_text("name,Weight (g)\nAlder Cup,\n")
    return items


@pytest.mark.slow
def test_values_are_converted_and_computed_and_stay_so(items):
    items.computed = """
        per_kg = "price / weight"
        label = "name || ': ' || per_kg::INT || ' ' || price_currency"
        age = "TIMESTAMP '2024-03-21' - posted"
    """
    notes = " ".join(items.run().notes)
    days = [None, *(datetime.date(2024, *day) for day in [(3, 5), (3, 17), (1, 9), (3, 19)])]
    assert (items.column("weight"), items.column("posted")) == ([None, 1.5, 0.5, None, 0], days)
    assert items.column("per_kg") == [None, 20, 40, None, None]
    assert (items.column("label")[1], items.column("age")[1]) == ("Heron Lamp: 20 CAD", datetime.timedelta(16))
    assert items.select("SELECT field, unit FROM fields WHERE unit NOT NULL") == [("weight", "kg"), ("price", "CAD")]
    assert 'as number in kg, such as "2 litres"' in notes and '"per_kg": it is empty in 1 of the rows' in notes

    # The pages are copied anew, and grams become the commonest unit.
    for page in (items.project.parent / "pages").iterdir():
        page.touch()
    (items.project.parent / "stock.csv").write_text("name,Weight (g)\nAlder Cup,250\nAsh Peg,5\nAspen Pot,900\n")
    items.computed = ""
    items.run()
    assert (items.column("weight")[:4], items.column("posted")[2:]) == ([0.25, 0.005, 0.9, 1.5], days)

    items.unit = ', unit = "g"'
    items.run()
    assert items.column("weight")[:5] == [250, 5, 900, 1500, 500]

    labels = items.project.parent / "labels.csv"
    for text in (
        "name,price,weight\nHeron Lamp,$30,1.5 kg\nOtter Rug,USD 20,500\nWren Tin,5,0\n",
        "site,page,price,price_currency,posted\nshop,Heron Lamp.html,30,CAD,2024-03-05\n"
        "shop,Otter Rug.html,20,EUR,3 days ago\nshop,Wren Tin.html,5,,2024-03-19\n",
    ):
        labels.write_text(text)
        with connect(Workspace(items.out)) as db:
            wrong = {score.field: len(score.mistakes) for score in evaluate(db, labels) if score.mistakes}
        assert wrong == {"price": 1}


@pytest.mark.parametrize(
    ("unit", "computed", "message"),
    [
        (', unit = "furlongs a day"', "", "not a unit"),
        ("", 'x = "prise * 2"', "prise"),
        ("", 'x = "price / avg(price) over ()"', "one value from one row"),
        ("", 'x = "current_date - posted"', "time of the run"),
        ("", 'x = "1; DROP TABLE merged"', r"\[computed\] x"),
        ("", "x = \"(SELECT content FROM read_text('stock.csv'))\"", "disabled"),
        ("", 'Price = "1"', "column of that name"),
    ],
)
def test_a_mistake_is_named_before_the_run(items, unit, computed, message):
    items.unit, items.computed = unit, computed
    with pytest.raises(InputError, match=message):
        check_inputs(items.write(), items.out)
