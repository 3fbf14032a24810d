import runpy
import shutil
from pathlib import Path

import pytest
from pipeline.shops import Shops, labelled, product, truth

import untemplate
from untemplate.warehouse import Workspace, connect


class Seedless(Shops):
    def write(self):
        text = super().write().read_text(encoding="utf-8")
        self.project.write_text('entity = "product"\n' + text[text.index("[[sites]]") :], encoding="utf-8")
        return self.project


def headed(record):
    return labelled(record, ["maker", "code", "price"]).replace("<main>", f"<main><h1>{record['title']}</h1>")


def shown(record):
    return {name: record[name] for name in ("title", "maker", "code", "price")}


@pytest.fixture
def shops(tmp_path, prefect_server):
    return Seedless(tmp_path)


def test_a_project_without_seeds_keeps_its_columns_as_sites_are_added(shops):
    shops.put("first", range(20), headed)
    assert shops.run().exit_status == 0
    assert shops.records("first") == truth(range(20), shown)
    columns = shops.sql("DESCRIBE product")
    assert [site.parsed for site in shops.run().sites] == [0]

    shops.put("second", range(15, 35), lambda r: headed(r).replace("Maker:", "厂家").replace("Price:", "售价"))
    assert shops.run().entities == 35
    assert shops.records("second") == truth(range(15, 35), shown)
    assert shops.sql("DESCRIBE product") == columns


def test_fields_are_discovered_once_there_are_pages(shops):
    (shops.put("first", []) / "blank.html").write_text("")
    assert shops.run().exit_status == 3
    shops.put("first", range(12), headed)
    assert shops.run().entities == 12


def test_a_suggested_field_is_adopted_by_adding_its_name(tmp_path, prefect_server):
    shops = Shops(tmp_path)
    shops.put("shop", range(20), lambda r: headed(r).replace("</table>", f"<tr><th>Colour:</th><td>c{r['code'][::-3]}"))
    shops.run()
    assert shops.sql("SELECT site, field, fill FROM suggested_fields") == [("shop", "colour", 1.0)]
    text = shops.project.read_text().replace("[[sites]]", "colour = {}\n[[sites]]")
    shops.project.write_text(text)
    untemplate.run(shops.project, shops.out)
    assert {value for (value,) in shops.sql("SELECT colour FROM product")} == {
        f"c{product(n)['code'][::-3]}" for n in range(20)
    }


def test_the_drug_example_raises_each_alert_once(tmp_path, prefect_server):
    example = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "drugs" / "generate.py"))
    example["generate"](tmp_path)

    def sql(query):
        with connect(Workspace(tmp_path / "out")) as db:
            return db.sql(query).fetchall()

    def run():
        summary = untemplate.run(tmp_path / "project.toml", tmp_path / "out")
        return summary.exit_status, sorted((alert.site, alert.page) for alert in summary.alerts)

    assert run() == (3, [("mall", "107.html"), ("mall", "121.html"), ("pharmacy", "12.html")])
    numbers = set().union(*example["SITES"].values())
    assert set(sql("SELECT * EXCLUDE (entity_id) FROM 药品")) == {tuple(example["drug"](n).values()) for n in numbers}
    assert sql("SELECT DISTINCT site FROM rules WHERE basis = 'meaning'") == [("mall",)]
    assert sql("SELECT site FROM suspects ORDER BY position LIMIT 1") == [("mall",)]
    assert sql("SELECT count(*) FROM documents WHERE text LIKE '%药师%' AND text NOT LIKE '%首页%'") == [(120,)]
    assert run() == (0, [])
    shutil.copy(tmp_path / "pharmacy" / "12.html", tmp_path / "pharmacy" / "12-copy.html")
    assert run() == (3, [("pharmacy", "12-copy.html")])
