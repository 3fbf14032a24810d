"""CPU time, peak memory and accuracy of merging generated records, each size in a process of its own."""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from untemplate.engine.match import merge
from untemplate.schemas.fields import Field
from untemplate.schemas.tables import FACTS, conformed

FIELDS = {
    "title": Field(core=True),
    "author": Field(),
    "publisher": Field(),
    "published": Field(type="date"),
    "price": Field(type="money"),
}
WORDS, PUBLISHERS = 50_000, 2_000


def generate(records: int, sites: int) -> pa.Table:
    """FACTS of books, a third of them on several sites, with slips and gaps. A page is named after its book."""
    random = np.random.default_rng(0)
    books = records if sites == 1 else records * 4 // 5
    syllables = [first + second for first in "bcdfghklmnprstvwz" for second in ("a", "e", "i", "o", "u", "ar", "en")]
    words = pa.array(["".join(parts[: 2 + n % 3]) for n, parts in enumerate(random.choice(syllables, (WORDS, 4)))])

    def phrases(count: int, length: int, skew: float) -> pa.Array:
        picks = (WORDS * random.random((length, count)) ** skew).astype(int)
        return pc.binary_join_element_wise(*(words.take(pick) for pick in picks), " ")

    true = {
        "title": phrases(books, 4, 3),
        "author": phrases(books, 2, 2).take(random.integers(books // 3 + 1, size=books)),
        "publisher": phrases(PUBLISHERS, 2, 1).take((PUBLISHERS * random.random(books) ** 3).astype(int)),
        "published": pa.array(np.datetime64("1990-01-01") + random.integers(12_000, size=books)).cast(pa.string()),
    }
    price = random.uniform(5, 80, books)
    tables = []
    for site in range(sites):
        listed = random.permutation(books)[: records // sites]
        values = {name: column.take(listed) for name, column in true.items()}
        values["price"] = pa.array((price[listed] * random.uniform(0.9, 1.1, len(listed))).round(2)).cast(pa.string())
        chance = random.random(len(listed))
        title = pc.if_else(chance < 0.1, pc.utf8_replace_slice(values["title"], 3, 4, "x"), values["title"])
        values["title"] = pc.if_else(chance > 0.85, pc.binary_join_element_wise(title, "(Paperback)", " "), title)
        for name, column in values.items():
            kept = random.random(len(listed)) < (1 if name == "title" else 0.9)
            same = {"site": f"site{site}", "record": 0, "field": name, "rule_id": name, "position": 0, "stale": False}
            columns = {key: pa.repeat(value, len(listed)) for key, value in same.items()}
            table = pa.table(columns | {"page": pa.array(listed).cast(pa.string()), "value": column})
            tables.append(conformed(table, FACTS).filter(kept))
    return pa.concat_tables(tables)


def pair_f1(true: pa.Array, found: pa.Array) -> float:
    """F1 over the pairs of records that share a label."""
    labels = pa.table({"true": true, "found": found})
    sizes = (
        labels.group_by(keys).aggregate([([], "count_all")])["count_all"].to_numpy()
        for keys in (["true", "found"], ["true"], ["found"])
    )
    right, wanted, given = (int(size @ (size - 1)) for size in sizes)
    return 2 * right / (wanted + given) if wanted + given else 1.0


def save(path: Path, records: int, sites: int) -> None:
    pq.write_table(generate(records, sites), path)


def measure(path: Path) -> tuple[float, float, float]:
    facts = pq.read_table(path)
    start = time.process_time()
    members = merge(facts, FIELDS).members
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return seconds, megabytes, pair_f1(members["page"], members["entity_id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=int, nargs="*", default=[20_000, 100_000, 1_000_000])
    parser.add_argument("--sites", type=int, default=3)
    args = parser.parse_args()
    before = None
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for records in args.records:
            pool.submit(save, path := Path(folder, "facts.parquet"), records, args.sites).result()
            seconds, megabytes, f1 = pool.submit(measure, path).result()
            ratio = f", {seconds / before:.1f} times the last" if before else ""
            print(
                f"{records:9,} records: {seconds:.1f} CPU s{ratio}; peak {megabytes:,.0f} MB; F1 {f1:.3f}", flush=True
            )
            before = seconds


if __name__ == "__main__":
    main()
