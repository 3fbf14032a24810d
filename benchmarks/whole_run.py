"""Cold runs of `untemplate run` with the server up: against parsel, on one core and two, and at ten times the size.

More pages are generated from the given ones by enciphering their values, so each holds a distinct record. More seeds
are generated likewise. The new seeds are on no page, which makes the overlap sparser as the input grows.
"""

import csv
import html
import json
import random
import shutil
import string
import tempfile
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from measuring import Cost, measure, prefect_server, start_up
from peers import arguments, read_pages, scraper

import untemplate
from untemplate.schemas.project import load_project
from untemplate.tasks.inputs import load_inputs

MEASURES = ("parsel", "cores", "pages", "seeds", "demo")
ROUNDS = 3
# A shorter value is likely to occur in the markup too.
SHORTEST_ENCIPHERED = 5


def cipher(number: int) -> Mapping[int, int]:
    rng = random.Random(number)
    plain = "aeiou", "bcdfghjklmnpqrstvwxyz", string.digits
    before, after = "".join(plain), "".join("".join(rng.sample(group, len(group))) for group in plain)
    return str.maketrans(before + before.upper(), after + after.upper()) if number else {}


class Inputs:
    def __init__(self, pages: Path, project: Path, folder: Path) -> None:
        self.folder, self.pages = folder, read_pages(pages)
        self.fields, seeds = load_inputs(load_project(project))
        self.seeds = [{name: list(values) for name, values in seed.values.items()} for seed in seeds]
        self.varied = {name for name, field in self.fields.items() if field.type in ("text", "id")}
        wrapper = untemplate.learn(self.pages, self.seeds, {n: f.model_dump() for n, f in self.fields.items()})
        self.values = [self._values(wrapper.extract(page)) for page in self.pages]

    def _values(self, records: list[dict[str, str | list[str]]]) -> list[str]:
        cells = (cell for record in records for name, cell in record.items() if name in self.varied)
        values = (value for cell in cells for value in ([cell] if isinstance(cell, str) else cell))
        return [value for value in values if len(value) >= SHORTEST_ENCIPHERED]

    def site(self, count: int) -> Path:
        if not (site := self.folder / f"pages-{count}").exists():
            site.mkdir()
            for number in range(count):
                copy, at = divmod(number, len(self.pages))
                page, table = self.pages[at], cipher(copy)
                for value in self.values[at]:
                    for spelling in {value, html.escape(value, quote=False)}:
                        page = page.replace(spelling.encode(), html.escape(value.translate(table), False).encode())
                (site / f"{number}.html").write_bytes(page + b"<!-- %d -->" % number)
        return site

    def project(self, pages: int, seeds: int) -> Path:
        with (self.folder / "seeds.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(self.fields))
            writer.writeheader()
            for number in range(seeds):
                copy, at = divmod(number, len(self.seeds))
                table, cells = cipher(copy * 10**6), {name: "|".join(found) for name, found in self.seeds[at].items()}
                writer.writerow({n: cell.translate(table) if n in self.varied else cell for n, cell in cells.items()})
        lines = ['entity = "item"', 'seeds = "seeds.csv"']
        for name, field in self.fields.items():
            given = field.model_dump(exclude_defaults=True)
            lines += [f"[fields.{json.dumps(name)}]", *(f"{k} = {json.dumps(v)}" for k, v in given.items())]
        lines += ["[[sites]]", 'name = "site"', f'source = "{self.site(pages).name}"']
        (project := self.folder / "project.toml").write_text("\n".join(lines), encoding="utf-8")
        return project

    def run(self, pages: int, seeds: int | None = None, cores: int = 2) -> Cost:
        seeds, out = seeds or len(self.seeds), self.folder / "out"
        cost = measure("-m", "untemplate", "run", self.project(pages, seeds), "--out", out, "--json", cores=cores)
        shutil.rmtree(out)
        summary = json.loads(cost.output)
        found = f"{summary['sites'][0]['records']:,} records, {summary['entities']:,} entities"
        print(f"  {pages:,} pages, {seeds:,} seeds, {cores} cores: {cost}; {found}", flush=True)
        return cost


def _scraping(site: Path, xpaths: list[str]) -> float:
    scrape, start = scraper(xpaths), time.process_time()
    for path in site.iterdir():
        scrape(path.read_bytes())
    return time.process_time() - start


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--pages", dest="count", type=int, default=20_000, help="scaling runs use half, and five times")
    parser.add_argument("--only", choices=MEASURES, nargs="+", default=MEASURES)
    parser.add_argument("--once", action="store_true", help="one round at the given size, for a quick look")
    args = parser.parse_args()
    rounds = 1 if args.once else ROUNDS
    count, small, large = args.count, args.count // 2, args.count * 5
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        inputs, fixed = Inputs(args.pages, args.project, Path(folder)), start_up()
        print(f"Prefect's start-up, an empty flow: {fixed}")
        run = cache(inputs.run)
        if "parsel" in args.only:
            for _ in range(rounds):
                two, parsel = (run if args.once else inputs.run)(count), _scraping(inputs.site(count), args.xpath)
                print(f"parsel takes {parsel:.1f} CPU s, and a run {two.cpu / parsel:.2f} times that")
        sizes = [count] if args.once else [*[count] * rounds, large]
        if "cores" in args.only:
            for size in sizes:
                two, one = (run if size == large or args.once else inputs.run)(size), inputs.run(size, cores=1)
                net = (one.wall - fixed.wall) / (two.wall - fixed.wall)
                print(f"two cores are {one.wall / two.wall:.2f} times as fast as one; {net:.2f} without start-up")
        if "pages" in args.only:
            few, many = run(small), run(large)
            print(f"ten times the pages take {many.wall / few.wall:.1f} times as long, {many.cpu / few.cpu:.1f} in CPU")
        if "seeds" in args.only:
            few, many = run(small, small), run(small, large)
            print(f"ten times the seeds take {many.wall / few.wall:.1f} times as long, {many.cpu / few.cpu:.1f} in CPU")
        if "demo" in args.only:
            print(f"the demo: {measure('-m', 'untemplate', 'demo', Path(folder, 'demo'))}")


if __name__ == "__main__":
    main()
