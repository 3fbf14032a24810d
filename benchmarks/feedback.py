"""What verdicts do to a table: a reviewer answers from a case's labels, and slips now and then.

Each folder holds project.toml and truth.csv (site, page, record, field, value). The reviewer takes turns between the
page's queues and a mistake that it finds in the table, and applies its verdicts after every few. Every change is
accepted, so the guard hides no damage. The errors that a rule could mend are those that go when 20 labelled pages of
each site are pointed at instead.
"""

import argparse
import csv
import itertools
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from measuring import prefect_server

from untemplate.engine.values.folding import key
from untemplate.flows import run
from untemplate.review.desk import Desk
from untemplate.review.edits import Edit, EditTarget, record_edit
from untemplate.review.teach.pointing import Pointing, Tutor
from untemplate.schemas.errors import InputError
from untemplate.schemas.project import load_project
from untemplate.warehouse import Workspace, connect

STEPS = (5, 10, 20)  # verdicts on each site so far
SLIPS = 0.1
POINTED_PAGES, POINTED_ROWS = 20, 3
WORST_STEP, MENDED_BY_TEN = -0.005, 0.8


class Cell(NamedTuple):
    site: str
    page: str
    record: int | None  # None if the record was missed
    field: str
    found: list[str]
    wanted: list[str]  # for a field with one value, its accepted spellings
    many: bool

    @property
    def wrong(self):
        return [text for text in self.found if key(text) not in map(key, self.wanted)]

    @property
    def missed(self):
        if self.many:
            return [text for text in self.wanted if key(text) not in map(key, self.found)]
        return self.wanted[:1] if len(self.wrong) == len(self.found) else []


def by_page(rows):
    pages = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for site, page, record, field, value in rows:
        pages[site, page][int(record)][field] += [value] if key(value) else []
    return pages


def compare(truth, workspace, fields):
    """The labelled cells, each true record beside the published one that shares most values with it."""
    with connect(workspace) as db:
        found = by_page(db.sql("SELECT site, page, record, field, value FROM facts ORDER BY position").fetchall())
    cells = []
    for (site, page), records in truth.items():
        free = dict(found.get((site, page), {}))
        pairs = {n: {(f, key(text)) for f, texts in got.items() for text in texts} for n, got in free.items()}
        for true in records.values():
            wanted = {(field, key(text)) for field, texts in true.items() for text in texts}
            number = max(free, key=lambda n: len(pairs[n] & wanted), default=None)
            number = number if len(records) == 1 or (free and pairs[number] & wanted) else None
            got = free.pop(number, {})
            cells += [Cell(site, page, number, f, got.get(f, []), texts, fields[f].many) for f, texts in true.items()]
        cells += [
            Cell(site, page, n, f, texts, [], fields[f].many) for n, got in free.items() for f, texts in got.items()
        ]
    return cells


def score(cells):
    """The mean F1 over sites and fields, and the number of wrong and missed values."""
    right, errors = Counter(), Counter()
    for cell in cells:
        right[cell.site, cell.field] += len(cell.found) - len(cell.wrong)
        errors[cell.site, cell.field] += len(cell.wrong) + len(cell.missed)
    scores = [2 * right[at] / (2 * right[at] + errors[at]) for at in right if right[at] + errors[at]]
    return statistics.fmean(scores), errors.total()


class Reviewer:
    def __init__(self, desk, chance):
        self.desk, self.chance, self.seen, self.slips = desk, chance, set(), 0

    def slipped(self):
        slips = self.chance.random() < SLIPS
        self.slips += slips
        return slips

    def typed(self, cell):
        text = "|".join(cell.missed)
        return text[:-1] if text and self.slipped() else text

    def judge_next(self, site, cells):
        items = sorted(self.desk.published().queues.items.values(), key=lambda item: item.queue != "suspects")
        for item in items:
            place = item.record.site, item.record.page, item.record.record, item.field
            if place[0] == site and place in cells and place not in self.seen and item.value in cells[place].found:
                self.seen.add(place)
                if item.value in cells[place].wrong:
                    self.desk.judge(item.id, "wrong", self.typed(cells[place]))
                else:
                    self.desk.judge(item.id, "wrong" if self.slipped() else "right", "")
                return

    def mend_one(self, site, cells):
        faulty = [at for at, c in cells.items() if at[0] == site and at not in self.seen and (c.wrong or c.missed)]
        if not faulty:
            return self.judge_next(site, cells)
        self.seen.add(place := self.chance.choice(faulty))
        cell = cells[place]
        position = cell.found.index(cell.wrong[0]) if cell.wrong else None
        target = EditTarget(site=site, page=cell.page, record=cell.record, field=cell.field, position=position)
        edit = {"action": "correct" if cell.wrong else "fill", "targets": [target], "text": self.typed(cell)}
        return record_edit(self.desk, Edit(stamp=self.desk.published().stamp, **edit))


def point_at_labels(desk, truth, fields, chance):
    tutor, taught = Tutor(desk), Counter()
    for site, page in chance.sample(sorted(truth), len(truth)):
        pointings = [
            Pointing(site=site, page=page, row=row, field=field, text=text)
            for row, true in enumerate(list(truth[site, page].values())[:POINTED_ROWS])
            for field, texts in true.items()
            for text in (texts if fields[field].many else texts[:1])
        ]
        if taught[site] == POINTED_PAGES:
            continue
        done = []
        try:
            done.extend(map(tutor.point, pointings))
            taught[site] += 1
        except InputError:  # the page spells a label otherwise
            for entry in done:
                desk.undo(entry.id)


def with_swapped_seeds(case, folder):
    """The project, with the headings of two text columns of its seeds mixed up. That plants two wrong rules."""
    project = load_project(case)
    one, other = [name for name, field in project.fields.items() if field.type == "text" and not field.core][:2]
    with project.seeds[0].open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    with (folder / "seeds.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[{one: other, other: one}.get(name, name) for name in header], *rows])
    text = (case / "project.toml").read_text(encoding="utf-8").replace('source = "', f'source = "{case}/')
    (folder / "project.toml").write_text(text, encoding="utf-8")
    return folder


def play(case, folder, swap, seed):
    project, chance = with_swapped_seeds(case, folder) if swap else case, random.Random(seed)
    fields = load_project(project).fields
    with (case / "truth.csv").open(encoding="utf-8", newline="") as file:
        truth = by_page(list(csv.reader(file))[1:])

    def applied(out, fetch=False):
        run(project, out, fetch=fetch, dry_run=True)  # only what has been reported can be accepted
        run(project, out, fetch=fetch, accept=True)
        return compare(truth, Workspace(out), fields)

    cells = applied(folder / "out", fetch=True)
    curve = {0: score(cells)}
    floor = 0
    if curve[0][1]:
        point_at_labels(Desk(Workspace(shutil.copytree(folder / "out", folder / "pointed"))), truth, fields, chance)
        floor = score(applied(folder / "pointed"))[1]
    reviewer = Reviewer(Desk(Workspace(folder / "out")), chance)
    for before, step in zip((0, *STEPS), STEPS, strict=False):
        published = {cell[:4]: cell for cell in cells if cell.record is not None}
        for site in sorted({site for site, _ in truth}):
            for turn in range(before, step):
                (reviewer.mend_one if turn % 2 else reviewer.judge_next)(site, published)
        cells = applied(folder / "out")
        curve[step] = score(cells)
    return curve, floor, reviewer.slips


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--swap", action="store_true", help="mix up two text columns of the seeds first")
    parser.add_argument("--seed", type=int, default=0)
    args, is_met = parser.parse_args(), True
    print(f"| Case | F1 (errors) at 0 | {' | '.join(map(str, STEPS))} | Slips | Worst step | Mendable | Mended by 10 |")
    for case in args.cases:
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            curve, floor, slips = play(case.resolve(), Path(folder), args.swap, args.seed)
        scores = [f1 for f1, _ in curve.values()]
        worst = min(after - before for before, after in itertools.pairwise(scores))
        mendable = max(curve[0][1] - floor, 0)
        mended = min((curve[0][1] - curve[10][1]) / mendable, 1) if mendable else None
        is_met &= worst >= WORST_STEP and (mended is None or mended >= MENDED_BY_TEN)
        steps = " | ".join(f"{f1:.3f} ({errors})" for f1, errors in curve.values())
        share = "" if mended is None else f"{mended:.0%}"
        print(f"| {case.name} | {steps} | {slips} | {worst:+.4f} | {mendable} | {share} |", end=" ")
        print(f"{time.process_time() - start:.0f} CPU s", flush=True)
    return int(not is_met)


if __name__ == "__main__":
    with prefect_server():
        raise SystemExit(main())
