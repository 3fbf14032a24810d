"""Writes the saved workspace of this version's format: python tests/warehouse/write_fixture.py

Once a format has been released, its archive must never be written again. Later versions have to open it as it is.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from untemplate.schemas.review import Item, Verdict
from untemplate.schemas.runs import WORKSPACE_FORMAT
from untemplate.warehouse import Workspace
from untemplate.warehouse.verdicts.log import record_verdicts

sys.path.insert(0, str(Path(__file__).parents[1]))
from pipeline.shops import DirectShops, document, labelled, truth, write_table

ARCHIVE = Path(__file__).parent / "workspaces" / f"format-{WORKSPACE_FORMAT}.tar.xz"
# What a later version must still answer alike after a run of its own.
QUERIES = [
    "SELECT entity_id, title, maker, code, price, weight FROM product ORDER BY ALL",
    "SELECT entity_id, site, page, record FROM members ORDER BY ALL",
    "SELECT site, page, record, field, value FROM facts ORDER BY ALL",
    "SELECT site, page, status FROM pages ORDER BY ALL",
    "SELECT site, page, field, value, verdict, correction FROM reviews ORDER BY ALL",
    "SELECT run_id, entity_id, field, change, old_value, new_value FROM changes ORDER BY ALL",
    "SELECT run_id, name, message, evidence FROM alerts ORDER BY ALL",
    "SELECT run_id, pages, records, entities, exit_status FROM runs WHERE run_id <= 2 ORDER BY ALL",
]


def two_runs(shops):
    """Generated shops, with verdicts, a price cut that raises an alert, and an old version of its page."""
    shops.settings = "documents = true\n"
    shops.more = "[[checks]]\nname = 'price halved'\nchange = 'price'\nfalls = 0.5\n"
    pages = shops.put("cards", range(16))
    (pages / "about.html").write_text(document("<p>Every product in this shop is generated.</p>"))
    (pages / "empty.html").touch()
    shops.put("书店", range(12, 28), labelled)
    write_table(shops.folder / "stock.csv", truth(range(26, 30)))
    shops.sources["stock"] = "stock.csv"
    shops.run()

    sample = shops.sql("SELECT item FROM review_sample WHERE field = 'maker' AND site = 'cards' ORDER BY page LIMIT 4")
    wrong, *right = (Item.model_validate_json(item) for (item,) in sample)
    record_verdicts(Workspace(shops.out), [Verdict(item=item, answer="right") for item in right])
    record_verdicts(Workspace(shops.out), [Verdict(item=wrong, answer="wrong", correction=("Corrected Maker",))])
    shops.put("cards", [9], change=lambda record: record | {"price": "1.00"})
    assert [alert.name for alert in shops.run(redraw=True).alerts] == ["price halved"]


def assert_names_no_local_path(shops):
    tables = [f"SELECT COLUMNS(*)::TEXT FROM {name}" for (name,) in shops.sql("SHOW TABLES")]
    contents = [repr(shops.answers(tables)).encode()]
    for path in filter(Path.is_file, shops.folder.rglob("*")):
        contents.append(
            repr(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()
        )
    for path in (shops.folder, Path(__file__).parent.parent.parent.resolve(), Path(sys.prefix)):
        assert not any(bytes(path) in content for content in contents), path


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shops = DirectShops(Path(scratch))
        two_runs(shops)
        answers = dict(zip(QUERIES, shops.answers(QUERIES), strict=True))
        (shops.folder / "answers.json").write_text(json.dumps(answers))
        for state in (shops.out / "workspace.json", *shops.out.glob("history/run-*.json")):
            state.write_text(state.read_text().replace(json.dumps(str(shops.project)), "null"))
        assert_names_no_local_path(shops)
        ARCHIVE.parent.mkdir(exist_ok=True)
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            archive.add(scratch, ".", filter=anonymous)
    print(f"Wrote {ARCHIVE}, {ARCHIVE.stat().st_size:,} bytes.")
