"""docs/reference/warehouse.md against a real warehouse."""

import re
from pathlib import Path

import pytest
from pipeline.shops import DirectShops, labelled

from untemplate.schemas.project import WAREHOUSE_TABLES

PAGE = (Path(__file__).parents[2] / "docs/reference/warehouse.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    shops = DirectShops(tmp_path_factory.mktemp("reference"))
    shops.settings = "documents = true\n"
    shops.more = "[[checks]]\nname = 'cheap'\nwhere = 'price < 2'\n"
    (shops.put("a", range(16)) / "empty.html").touch()
    shops.put("b", range(2, 20), labelled)
    shops.run()
    shops.put("a", [1, 9], change=lambda record: record | {"price": "1.00"})
    shops.run()
    return shops


def documented_columns(table):
    section = PAGE.partition(f"\n### {table}\n")[2].partition("\n#")[0]
    rows = section.partition("| Column | Meaning |\n")[2].partition("\n\n")[0]
    return {name for row in rows.splitlines() for name in re.findall(r"`(\w+)`", row.split("|")[1])}


def test_the_page_has_every_table_and_column_and_no_others(shops):
    columns = shops.sql("SELECT table_name, list(column_name) FROM duckdb_columns() WHERE NOT internal GROUP BY 1")
    tables = {table: set(names) for table, names in columns if table != "product"}
    assert tables.keys() == WAREHOUSE_TABLES == set(re.findall(r"^### (\w+)$", PAGE, re.MULTILINE))
    assert {table: documented_columns(table) for table in tables} == tables


def test_each_example_gives_rows(shops):
    assert len(EXAMPLES) == 10
    assert [sql for sql, rows in zip(EXAMPLES, shops.answers(EXAMPLES), strict=True) if not rows] == []
