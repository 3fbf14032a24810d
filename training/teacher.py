"""Fit the weights by which a teacher's claims are judged, on labelled sites and simulated teachers.

Each folder holds examples.json, with fields and labelled pages. A simulated teacher answers from the labels, and errs
at its own rate and in its own ways. No language model is called.

Run `make fit` first. The learner's guesses come from its models that were fitted without the site's subject. The
shipped one knows these sites, so the weights would come to trust it more than it deserves on a user's.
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

from training.fit import WORK, fold_file
from training.manifest import read_manifest
from untemplate.engine.learn import Options, learn_wrapper
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.learn.teacher.grounding import OVERLAPPING, ShownText, ground, share_found
from untemplate.engine.learn.teacher.lines import Line
from untemplate.engine.learn.teacher.sample import Readings, SiteSample, WrapperReading, read
from untemplate.engine.learn.teacher.weighing import WEIGHTS_FILE, Features, PageLesson, described, earns_trust
from untemplate.engine.values import find_value
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page

Labels = dict[str, list[str]]

# Most teachers that anyone would use are mostly right. Some are useless, or are steered by the page.
ERROR_RATES = (0.0, 0.05, 0.05, 0.1, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0, 1.0)
MISTAKES = ("invented", "another field", "the next field", "another line", "the next line")
# How many kinds of mistake one teacher makes.
KINDS_OF_MISTAKE = (1, 1, 1, 2, 3, 5)
# A subject counts the same however many sites it has.
COURSES_A_SUBJECT = 220
# The labelled sites have plain English field names, which the learner seldom mixes up. A teacher is wanted most where
# names tell the learner nothing, so in this share of the courses its guesses are simulated too, with these confidences.
UNSURE_SHARE, UNSURE_CONFIDENCES = 0.3, (0.25, 0.75)
RIDGE = 1.0


class LabelledSite(NamedTuple):
    name: str
    fields: dict[str, Field]
    pages: list[Page]
    labels: dict[str, Labels]  # by page
    options: Options  # with a model that has not seen its subject


def _subject_of(folder: Path, site: str) -> str:
    """The manifest lists FOLDER-named as FOLDER-unseen, which has the same pages."""
    for listed in read_manifest().folders:
        if Path(listed.path).name == folder.name.replace("-named", "-unseen"):
            return listed.subject_of(site)
    raise SystemExit(f"{folder} is not in the manifest, so its subject is unknown.")


def labelled_sites(folder: Path, work: Path, every: int = 1) -> Iterator[LabelledSite]:
    """Every site of a small subject, and every Nth of one that has more than a dozen."""
    spec = json.loads((folder / "examples.json").read_text(encoding="utf-8"))
    tasks = spec["sites"][:: every if len(spec["sites"]) > 12 else 1]
    needed = {name for task in tasks for name in task["truth"]}
    with tarfile.open(folder / spec["pages"]) as tar:
        bodies = {member.name: tar.extractfile(member).read() for member in tar if member.name in needed}
    for task in tasks:
        fields = {name: Field(**declared) for name, declared in (task.get("fields") or spec["fields"]).items()}
        labels = {name: records[0] for name, records in task["truth"].items() if records}
        pages = [Page(name, bodies[name]) for name in labels]
        scorer = Scorer(fold_file(work, read_manifest().fold_of(_subject_of(folder, task["site"]))))
        yield LabelledSite(task["site"], fields, pages, labels, Options(scorer=scorer))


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
            case "the next field":  # no value is then given twice, so it is harder to notice
                names = [other for other, values in labels.items() if values]
                options = [labels[names[(names.index(name) + 1) % len(names)]]]
            case "another line":
                options = [[text] for text in texts]
            case "the next line":
                places = [at for at, text in enumerate(texts) if labels[name][-1] in text]
                options = [texts[at + step : at + step + 1] for at in places[:1] for step in (-2, -1, 1, 2)]
            case _:
                options = []
        options = [values for values in options if values and not share_found(values, labels[name], field.type)]
        return chance.choice(options) if options else ["Orvane Quillester"]


def unsure_guesses(site: LabelledSite, guesses: Readings, chance: random.Random) -> Readings:
    """A learner that is right as often as its confidence says, and otherwise takes one field for another."""
    confidence = chance.uniform(*UNSURE_CONFIDENCES)
    names = chance.sample(list(site.fields), len(site.fields))
    mixed = [name for name in names if chance.random() > confidence]
    taken_from = {name: name for name in names} | dict(zip(mixed, [*mixed[1:], *mixed[:1]], strict=True))
    unsure = {}
    for sampled, guess in guesses.items():
        labels = site.labels[sampled.page.name]
        values = {name: labels[source] for name, source in taken_from.items() if labels.get(source)}
        unsure[sampled] = WrapperReading(guess.template, 1, values, dict.fromkeys(values, confidence))
    return unsure


class SimulatedCourse(NamedTuple):
    """One teacher's answers on two or three pages of a site."""

    shown: list[Features]  # of each claim that its page shows
    right: list[bool]
    claims: int  # shown or not
    has_unsure_learner: bool


def simulated_courses(site: LabelledSite, count: int) -> Iterator[SimulatedCourse]:
    sample = SiteSample(site.pages)
    learned = read(learn_wrapper(site.pages, [], site.fields, site.options), sample.pages)
    shown = {sampled: ShownText(sampled.lines) for sampled in sample.pages}
    for number in range(count):
        chance = random.Random(seed := f"{site.name} {number}")
        mistakes = chance.sample(MISTAKES, chance.choice(KINDS_OF_MISTAKE))
        teacher = SimulatedTeacher(seed, chance.choice(ERROR_RATES), mistakes, is_consistent=chance.random() < 0.5)
        is_unsure = chance.random() < UNSURE_SHARE
        guesses = unsure_guesses(site, learned, chance) if is_unsure else learned
        lessons, right = [], {}
        for sampled in chance.sample(sample.pages, min(chance.choice((2, 3)), len(sample.pages))):
            labels = site.labels[sampled.page.name]
            record = teacher.record(sampled.page.name, labels, sampled.lines, site.fields)
            lessons.append(PageLesson(sampled, ground([record], shown[sampled], site.fields), guesses[sampled]))
            for name, claim in lessons[-1].answer.claims.items():
                right[claim] = share_found(claim.values[:5], labels[name], claim.field.type) > OVERLAPPING
        features = dict(described(lessons))
        yield SimulatedCourse(list(features.values()), [right[claim] for claim in features], len(right), is_unsure)


def fitted(courses: Sequence[SimulatedCourse]) -> Features:
    claims = [features for course in courses for features in course.shown]
    names = list(claims[0])
    rows = np.array([[features[name] for name in names] for features in claims])
    right = np.array([is_right for course in courses for is_right in course.right], dtype=float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ weights
        value = np.logaddexp(0, odds).sum() - odds @ right + RIDGE * weights @ weights / 2
        return value, rows.T @ (expit(odds) - right) + RIDGE * weights

    # The simulated learner errs only by mixing fields up, which would make such a clash count for the teacher.
    bounds = [(None, 0 if name.endswith("learner has it for another field") else None) for name in names]
    weights = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    believed = rows @ weights >= 0
    print(f"{len(claims):,} claims that their pages show, {right.mean():.0%} of them right.")
    print(f"Believed: {believed[right == 1].mean():.1%} of those, {believed[right == 0].mean():.1%} of the rest.")
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, default=WORK, help="where `make fit` left its models")
    parser.add_argument("--every", type=int, default=4, help="of a large subject, take every Nth site")
    options, courses = parser.parse_args(), []
    for folder in options.folders:
        sites = list(labelled_sites(folder, options.work, options.every))
        courses += [course for site in sites for course in simulated_courses(site, COURSES_A_SUBJECT // len(sites))]
    wary = fitted([course for course in courses if not course.has_unsure_learner])
    trusting = fitted([course for course in courses if earns_trust(course.shown, course.claims, wary)])
    WEIGHTS_FILE.write_text(json.dumps({"any teacher": wary, "trusted teacher": trusting}, indent=2) + "\n")


if __name__ == "__main__":
    main()
