"""What teachers that are mostly right, or always wrong, do to the score, and how far a taught rule's confidence holds.

Each folder holds examples.json. The teachers are simulated from its labels, so this measures the product and no model.
Run `make fit` first: each site is learned with a model that was fitted without its subject.
"""

import argparse
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from training.fit import WORK
from training.teacher import LabelledSite, SimulatedTeacher, labelled_sites
from untemplate.engine.learn import learn_wrapper
from untemplate.engine.learn.teacher import Teacher, teach
from untemplate.engine.learn.teacher.grounding import OVERLAPPING, ShownText, likeness
from untemplate.engine.learn.teacher.lines import page_lines
from untemplate.engine.page.document import parse
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.teacher import TeacherSettings
from untemplate.schemas.wrapper import WrapperSpec

BANDS = (0.6, 0.8, 0.93)
# For each teacher: its share of wrong answers, and whether it makes the same mistakes on every page.
TEACHERS = {"15% wrong": (0.15, False), "all wrong": (1.0, False), "all wrong, consistently": (1.0, True)}


class LabelTeacher(Teacher):
    def __init__(self, site: LabelledSite, error_rate: float, is_consistent: bool) -> None:
        super().__init__(TeacherSettings(url="http://127.0.0.1/unused", model="labels"))
        self._site, self._simulated = site, SimulatedTeacher(site.name, error_rate, is_consistent=is_consistent)

    def read(self, page, digest, fields, **_):
        lines = page_lines(next(stored for stored in self._site.pages if stored.name == page))
        return [self._simulated.record(page, self._site.labels[page], lines, self._site.fields)]


class JudgedCell(NamedTuple):
    """One labelled field of one page."""

    field: str
    wanted: int
    found: int
    right: int
    taught: float | None  # the confidence of its rule, if that is a taught one
    unshown: int  # values of taught rules that the page does not show


def cells(site: LabelledSite, spec: WrapperSpec) -> Iterator[JudgedCell]:
    extractor = Extractor(spec)
    for page in site.pages:
        records, shown = extractor.records(parse(page.body)), ShownText(page_lines(page))
        for name, labels in site.labels[page.name].items():
            field, values = site.fields[name], [value for record in records for value in record.get(name, ())]
            wanted = len(labels) if field.many else min(len(labels), 1)
            right = sum(
                any(likeness(value.text, label, field.type) > OVERLAPPING for label in labels) for value in values
            )
            taught = [value for value in values if value.rule.basis == "taught"]
            unshown = sum(not shown.sightings(value.text, field.type) for value in taught)
            confidence = taught[0].rule.confidence if taught else None
            yield JudgedCell(name, wanted, len(values), min(right, wanted), confidence, unshown)


def scores(found: list[JudgedCell]) -> Iterator[float]:
    """The F1 of each field of one site."""
    for name in {cell.field for cell in found}:
        own = [cell for cell in found if cell.field == name]
        if total := sum(cell.wanted + cell.found for cell in own):
            yield 2 * sum(cell.right for cell in own) / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, default=WORK, help="where `make fit` left its models")
    parser.add_argument("--every", type=int, default=4, help="of a large subject, take every Nth site")
    options, bands, unshown = parser.parse_args(), defaultdict(list), 0
    for folder in options.folders:
        figures = defaultdict(list)
        for site in labelled_sites(folder, options.work, options.every):
            alone = learn_wrapper(site.pages, [], site.fields, site.options)
            figures["no teacher"] += scores(list(cells(site, alone)))
            for name, manner in TEACHERS.items():
                found = list(cells(site, teach(alone, site.pages, LabelTeacher(site, *manner), site.options)))
                figures[name] += scores(found)
                unshown += sum(cell.unshown for cell in found)
                for cell in found:
                    if cell.taught is not None:
                        bands[bisect(BANDS, cell.taught)].append((cell.taught, cell.right / cell.found))
        print(f"{folder.name}: " + "; ".join(f"{name} {fmean(f1):.3f}" for name, f1 in figures.items()), flush=True)
    print(f"{unshown} values of taught rules are not in the text of their page")
    for _, judged in sorted(bands.items()):
        stated, right = map(fmean, zip(*judged, strict=True))
        print(f"{len(judged):5} taught values with a mean confidence of {stated:.2f}: {right:.2f} are right")


if __name__ == "__main__":
    main()
