"""Delivery to PostgreSQL against psql's \\copy of the same generated rows from a finished CSV file.

    python benchmarks/delivery.py [ROWS]

It starts a server of its own, with the default settings. CPU time is the client's and the server's together.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from database_servers import PASSWORD, find_program, postgresql

from untemplate.tasks.deliver.address import parse_address
from untemplate.tasks.deliver.marks import Owner
from untemplate.tasks.deliver.sending import Sender
from untemplate.tasks.deliver.tables import published_tables

SENDER = Sender(Owner("films", "workspace", "file", "definition", ("site",)), share=0.25)
FILMS = """
    CREATE TABLE film AS SELECT md5(i::VARCHAR)[:16] AS entity_id, '电影 ' || md5('t' || i) AS title,
        'Studio ' || i % 5000 AS studio, 1900 + i % 125 AS year, (i % 9000) / 100 AS price, i % 3 = 0 AS in_stock,
        DATE '1990-01-01' + (i % 12000)::INT AS released, ['Drama', 'Genre ' || i % 40] AS genres
    FROM range(?) AS numbers(i) ORDER BY 1"""
COLUMNS = (
    "entity_id text, title text, studio text, year bigint, price float8, in_stock bool, released date, genres text[]"
)


def cpu_seconds() -> float:
    time.sleep(0.5)  # for the last session's process to end, and be counted
    servers = psutil.Process().children(recursive=True)
    own = (resource.getrusage(whose)[:2] for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(map(sum, own)) + sum(sum(process.cpu_times()[:4]) for process in servers)


def cost(work: Callable[[], object]) -> tuple[float, float]:
    cpu, wall = cpu_seconds(), time.perf_counter()
    work()
    wall = time.perf_counter() - wall
    return wall, cpu_seconds() - cpu


def main(rows: int) -> None:
    with postgresql("-c", "autovacuum=off") as url, tempfile.TemporaryDirectory() as folder, duckdb.connect() as db:
        db.execute(FILMS, [rows])
        file = f"{folder}/film.csv"
        db.sql("""SELECT * REPLACE ('{"' || array_to_string(genres, '","') || '"}' AS genres) FROM film""").to_csv(file)
        address = parse_address(url.render_as_string(hide_password=False), Path(folder))

        def psql(*commands: str) -> None:
            options = ["-h", url.host, "-p", str(url.port), "-U", url.username, "-d", url.database, "-vON_ERROR_STOP=1"]
            words = [find_program("psql"), "-Xq", *options, *(f"--command={command}" for command in commands)]
            subprocess.run(words, check=True, env={"PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "utf8"})

        def copy(table: str) -> None:
            psql(f"\\copy {table} FROM '{file}' (FORMAT csv, HEADER)")

        psql(f"CREATE TABLE bare ({COLUMNS})", f"CREATE TABLE keyed ({COLUMNS}, PRIMARY KEY (entity_id))")

        def deliver() -> None:
            address.send(published_tables(db, "film", {}), SENDER)

        steps = {
            "COPY into an empty table with the same key": lambda: copy("keyed"),
            "COPY into an empty table without a key": lambda: copy("bare"),
            "untemplate, first delivery": deliver,
        }
        costs = {}
        for name, work in steps.items():
            psql("CHECKPOINT")
            costs[name] = cost(work)
        for percent in (1, 100):
            db.execute("UPDATE film SET price = price + 1 WHERE hash(entity_id) % 100 < ?", [percent])
            psql("CHECKPOINT")
            costs[f"untemplate, refresh with {percent}% of rows changed"] = cost(deliver)
        psql("SELECT count(*) AS rows, sum(film.price - keyed.price) AS raised FROM keyed JOIN film USING (entity_id)")
        psql("CHECKPOINT")
        costs["a bare UPDATE of one column in all rows"] = cost(lambda: psql("UPDATE keyed SET price = price + 1"))
    (keyed_wall, keyed_cpu), (bare_wall, bare_cpu), *_ = costs.values()
    print(f"{rows:,} rows; in brackets, times COPY with and without the key")
    for name, (wall, cpu) in costs.items():
        print(
            f"{name:44} {wall:5.1f} s ({wall / keyed_wall:.2f}, {wall / bare_wall:.2f})"
            f"  {cpu:5.1f} CPU s ({cpu / keyed_cpu:.2f}, {cpu / bare_cpu:.2f})"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
