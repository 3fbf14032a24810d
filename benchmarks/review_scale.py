"""Drawing the review queues, and searching the table, on generated entities that two sites list."""

import argparse
import resource
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow.dataset as ds

from untemplate.flows import run
from untemplate.review.desk import Desk
from untemplate.review.entity import entity
from untemplate.review.table import search
from untemplate.schemas.arrow.shared import RULES
from untemplate.schemas.project import load_project
from untemplate.tasks.assess.assessment import assess
from untemplate.warehouse import WAREHOUSE_FILE, Workspace
from untemplate.warehouse.database import spilling

PROJECT = """entity = "inn"
sites = [{ name = "a", source = "inns.csv" }]
[fields]
name = {}
street = {}
city = {}
price = { type = "money" }
"""
# A small real run gives the tables their columns, and these statements their rows. Site b has every fifth entity.
GROW = """
    DELETE FROM inn; DELETE FROM members; DELETE FROM facts; DELETE FROM entity_values;
    CREATE TEMP TABLE made AS SELECT n, 'e' || md5(n::VARCHAR)[:12] AS entity_id, md5('n' || n)[:10] || '酒家' AS name,
        '长江路' || n || '号' AS street, 'town' || n % 500 AS city, (10 + n % 90)::VARCHAR AS price
        FROM range({size}) r(n);
    CREATE TEMP TABLE listed AS SELECT *, n || '.html' AS page, 0 AS record
        FROM made, (VALUES ('a'), ('b')) s(site) WHERE site = 'a' OR n % 5 = 0 ORDER BY site, page;
    CREATE TEMP VIEW cells AS UNPIVOT listed ON name, street, city, price INTO NAME field VALUE value;
    INSERT INTO inn BY NAME SELECT * EXCLUDE (n) FROM made;
    INSERT INTO members BY NAME SELECT entity_id, site, page, record FROM listed;
    INSERT INTO facts BY NAME SELECT site, page, record, field, value, site || field AS rule_id, 0 AS position
        FROM cells;
    INSERT INTO entity_values BY NAME SELECT entity_id, site, page, record, field, value, value AS normalized,
        site = 'a' OR n % 100 > 0 AS chosen, site || field AS rule_id FROM cells;
"""
ASSESSED = ("facts", "entity_values", "site_agreement", "doubtful")


@contextmanager
def timed(what):
    start = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{what:45} {time.process_time() - start:6.2f} CPU s, peak so far {peak:,.0f} MB", flush=True)


def build(folder, size):
    (folder / "inns.csv").write_text("name,street,city,price\nOld Mill,1 Mill Lane,Bath,$10\n")
    (folder / "project.toml").write_text(PROJECT)
    run(folder, folder / "out")
    with duckdb.connect(folder / "out" / WAREHOUSE_FILE, config={"memory_limit": "500MB"}) as db:
        db.execute(GROW.format(size=size))
        for table in ASSESSED:
            db.table(table).write_parquet(str(folder / f"{table}.parquet"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder to build the data in, or to take it from")
    args = parser.parse_args()
    folder = args.keep or Path(tempfile.mkdtemp())
    if not (folder / "out").exists():
        folder.mkdir(exist_ok=True)
        build(folder, args.entities)
    desk = Desk(Workspace(folder / "out"))
    with timed("opening the page"):
        desk.run()
    for query in ("", "長江路123456號", "town7 酒家", "酒家"):
        with timed(f"searching for {query!r}"):
            found = search(desk, query)
    with timed("opening an entity"):
        entity(desk, found["entities"][0]["id"])
    tables = {table: ds.dataset(folder / f"{table}.parquet") for table in ASSESSED}
    with timed("drawing the sample and the suspects"), spilling(**tables) as db:
        assess(desk.workspace, db, RULES.empty_table(), load_project(folder).fields)
    if not args.keep:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
