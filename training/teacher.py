"""Fit the weights by which a teacher's claims are judged, on labelled sites and simulated teachers.

Each folder holds examples.json, with fields and labelled pages. A simulated teacher answers from the labels, and errs
at its own rate and in its own ways. No language model is called.
"""

import argparse
import json
import random
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from untemplate.engine.learn import learn_wrapper
from untemplate.engine.learn.teacher.grounding import OVERLAPPING, ShownText, ground, share_found
from untemplate.engine.learn.teacher.lines import Line
from untemplate.engine.learn.teacher.sample import SiteSample, read
from untemplate.engine.learn.teacher.weighing import WEIGHTS_FILE, PageLesson, described
from untemplate.engine.values import find_value
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page

Labels = dict[str, list[str]]

# Most teachers that anyone would use are mostly right. Some are useless, or are steered by the page.
ERROR_RATES = (0.0, 0.05, 0.05, 0.1, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0, 1.0)
MISTAKES = ("invented", "another field", "another line", "the next line")
# A subject counts the same however many sites it has.
COURSES_A_SUBJECT = 220
RIDGE = 1.0


class LabelledSite(NamedTuple):
    name: str
    fields: dict[str, Field]
    pages: list[Page]
    labels: dict[str, Labels]  # by page


def labelled_sites(folder: Path, every: int = 1) -> Iterator[LabelledSite]:
    """Every site of a small subject, and every Nth of one that has more than a dozen."""
    spec = json.loads((folder / "examples.json").read_text(encoding="utf-8"))
    tasks = spec["sites"][:: every if len(spec["sites"]) > 12 else 1]
    needed = {name for task in tasks for name in task["truth"]}
    with tarfile.open(folder / spec["pages"]) as tar:
        bodies = {member.name: tar.extractfile(member).read() for member in tar if member.name in needed}
    for task in tasks:
        fields = {name: Field(**declared) for name, declared in (task.get("fields") or spec["fields"]).items()}
        labels = {name: records[0] for name, records in task["truth"].items() if records}
        yield LabelledSite(task["site"], fields, [Page(name, bodies[name]) for name in labels], labels)


@dataclass
class SimulatedTeacher:
    seed: str
    error_rate: float
    mistakes: Sequence[str] = MISTAKES
    is_consistent: bool = False  # it misreads a field in the same way on every page

    def record(self, page: str, labels: Labels, lines: Sequence[Line], fields: dict[str, Field]) -> dict[str, Any]:
        record = {}
        for name, values in labels.items():
            if values:
                chance = random.Random(f"{self.seed} {name} {'' if self.is_consistent else page}")
                if chance.random() < self.error_rate:
                    values = self._mistake(chance, name, labels, lines, fields[name])
                record[name] = values
        return record

    def _mistake(
        self, chance: random.Random, name: str, labels: Labels, lines: Sequence[Line], field: Field
    ) -> list[str]:
        texts = [line.text for line in lines if line.source == "text" and line.text]
        if field.type != "text":
            texts = [found for text in texts if len(text) < 200 and (found := find_value(text, field.type))]
        match chance.choice(self.mistakes):
            case "another field":
                options = [values for other, values in labels.items() if other != name]
            case "another line":
                options = [[text] for text in texts]
            case "the next line":
                places = [at for at, text in enumerate(texts) if labels[name][-1] in text]
                options = [texts[at + step : at + step + 1] for at in places[:1] for step in (-2, -1, 1, 2)]
            case _:
                options = []
        options = [values for values in options if values and not share_found(values, labels[name], field.type)]
        return chance.choice(options) if options else ["Orvane Quillester"]


def examples(site: LabelledSite, courses: int) -> Iterator[tuple[dict[str, float], bool]]:
    """The features of each claim of some simulated teachers, and whether it is right."""
    sample = SiteSample(site.pages)
    guesses = read(learn_wrapper(site.pages, [], site.fields), sample.pages)
    shown = {sampled: ShownText(sampled.lines) for sampled in sample.pages}
    for number in range(courses):
        chance = random.Random(seed := f"{site.name} {number}")
        mistakes = chance.sample(MISTAKES, chance.randint(1, len(MISTAKES)))
        teacher = SimulatedTeacher(seed, chance.choice(ERROR_RATES), mistakes, is_consistent=chance.random() < 0.5)
        lessons, right = [], {}
        for sampled in chance.sample(sample.pages, min(chance.choice((2, 3)), len(sample.pages))):
            labels = site.labels[sampled.page.name]
            record = teacher.record(sampled.page.name, labels, sampled.lines, site.fields)
            lessons.append(PageLesson(sampled, ground([record], shown[sampled], site.fields), guesses[sampled]))
            for name, claim in lessons[-1].answer.claims.items():
                right[id(claim)] = share_found(claim.values[:5], labels[name], claim.field.type) > OVERLAPPING
        for claim, features in described(lessons):
            yield features, right[id(claim)]


def fitted(rows: np.ndarray, right: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ weights
        value = np.logaddexp(0, odds).sum() - odds @ right + RIDGE * weights @ weights / 2
        return value, rows.T @ (expit(odds) - right) + RIDGE * weights

    return minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=4, help="of a large subject, take every Nth site")
    options, found = parser.parse_args(), []
    for folder in options.folders:
        sites = list(labelled_sites(folder, options.every))
        found += [example for site in sites for example in examples(site, COURSES_A_SUBJECT // len(sites))]
    names = list(found[0][0])
    rows = np.array([[features[name] for name in names] for features, _ in found])
    right = np.array([is_right for _, is_right in found], dtype=float)
    weights = fitted(rows, right)
    WEIGHTS_FILE.write_text(json.dumps(dict(zip(names, weights.round(2).tolist(), strict=True)), indent=2) + "\n")
    believed = expit(rows @ weights) >= 0.5
    print(f"{len(found):,} claims that their pages show, {right.mean():.0%} of them right.")
    print(f"Believed: {believed[right == 1].mean():.1%} of those, {believed[right == 0].mean():.1%} of the rest.")


if __name__ == "__main__":
    main()
