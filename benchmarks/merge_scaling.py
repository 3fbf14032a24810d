"""CPU time, peak memory and accuracy of merging and publishing generated records, each run in a process of its own."""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.arrow.pages import PAGES
from untemplate.schemas.arrow.shared import FACTS, RULES, conformed
from untemplate.schemas.fields import Field
from untemplate.schemas.runs import SiteResult, SiteSummary
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.assess import assess_sites
from untemplate.tasks.job import Job
from untemplate.tasks.merge import merge_sites
from untemplate.tasks.preflight import check_inputs
from untemplate.tasks.publish import publish
from untemplate.warehouse.state import load_state
from untemplate.warehouse.workspace import Workspace

FIELDS = {
    "title": Field(core=True),
    "author": Field(),
    "publisher": Field(),
    "published": Field(type="date"),
    "price": Field(type="money"),
}
WORDS, PUBLISHERS = 50_000, 2_000


def generate(records: int, sites: int) -> pa.Table:
    return pa.concat_tables(site_facts(records, sites))


def site_facts(records: int, sites: int) -> Iterator[pa.Table]:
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
    for site in range(sites):
        tables = []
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
        yield pa.concat_tables(tables)


def pair_f1(true: pa.Array, found: pa.Array) -> float:
    """F1 over the pairs of records that share a label."""
    labels = pa.table({"true": true, "found": found})
    sizes = (
        labels.group_by(keys).aggregate([([], "count_all")])["count_all"].to_numpy()
        for keys in (["true", "found"], ["true"], ["found"])
    )
    right, wanted, given = (int(size @ (size - 1)) for size in sizes)
    return 2 * right / (wanted + given) if wanted + given else 1.0


def save(folder: Path, records: int, sites: int, changed: str | None) -> list[SiteResult]:
    """A project, and its sites as extraction leaves them. The field `changed` differs on 1% of the pages."""
    workspace, results = Workspace(folder / "out"), []
    project = "".join(f'{name} = {{ type = "{field.type}" }}\n' for name, field in FIELDS.items())
    for number, facts in enumerate(site_facts(records, sites)):
        site, pages = f"site{number}", pc.unique(facts["page"])
        if changed:
            edited = pc.and_(pc.equal(facts["field"], changed), pc.is_in(facts["page"], pages[::100]))
            value = pc.if_else(edited, pc.binary_join_element_wise("1", facts["value"], ""), facts["value"])
            facts = facts.set_column(FACTS.get_field_index("value"), "value", value)
        facts = facts.sort_by("page")
        same = {"site": site, "status": "extracted", "records": 1}
        listed = pa.table({"page": pages} | {name: pa.repeat(value, len(pages)) for name, value in same.items()})
        tables = {"facts": facts, "pages": conformed(listed, PAGES), "rules": RULES.empty_table()}
        summary = SiteSummary(name=site, pages=len(pages), records=len(pages))
        files = {name: workspace.keep(table) for name, table in tables.items()}
        results.append(
            SiteResult(summary=summary, wrapper=workspace.keep(WrapperSpec(fields=FIELDS).to_json()), **files)
        )
        (folder / f"{site}.csv").write_text("title\nNever read\n")
        project += f'[[sites]]\nname = "{site}"\nsource = "{site}.csv"\n'
    (folder / "project.toml").write_text(f'entity = "book"\n[fields]\n{project}')
    return results


def measure(folder: Path, results: list[SiteResult]) -> dict[str, tuple[float, float]]:
    """For each stage, its CPU seconds and the peak memory so far, in MB."""
    out = str(folder / "out")
    job, costs = Job(check_inputs(folder / "project.toml", out), out), {}

    def timed(name: str, stage: Callable[..., Any], *arguments: object) -> Any:
        start = time.process_time()
        result = stage(job, results, *arguments)
        costs[name] = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        return result

    merged = timed("merge", merge_sites)
    assessed = timed("assess", assess_sites, merged, False)
    timed("publish", publish, [merged, assessed], {})
    return costs


def accuracy(folder: Path) -> float:
    workspace = Workspace(folder / "out")
    members = workspace.read_table(load_state(workspace).tables["merge"]["members"], ["page", "entity_id"])
    return pair_f1(members["page"], members["entity_id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--sites", type=int, default=3)
    parser.add_argument("--change", choices=["price", "title"], help="run again after this changed on 1%% of the pages")
    args = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for records in args.records:
            with tempfile.TemporaryDirectory() as name:
                for changed in dict.fromkeys([None, args.change]):
                    results = pool.submit(save, folder := Path(name), records, args.sites, changed).result()
                    costs = pool.submit(measure, folder, results).result()
                    stages = "; ".join(
                        f"{stage} {cpu:.1f} CPU s, peak {mb:,.0f} MB" for stage, (cpu, mb) in costs.items()
                    )
                    f1 = pool.submit(accuracy, folder).result()
                    print(f"{records:9,} records, {changed or 'cold'}: {stages}; F1 {f1:.4f}", flush=True)


if __name__ == "__main__":
    main()
