"""Which sites learn in each round, and from whom.

A round looks only at the results of the round before it, so the order of sites cannot matter.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from untemplate.schemas.records import MEANING, FetchedSite, Seed
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.guard.health import broken_fields, is_volatile
from untemplate.tasks.job import Job
from untemplate.warehouse.state import load_wrapper
from untemplate.warehouse.verdicts import verdict_seeds
from untemplate.warehouse.workspace import digest

# Keys of lessons that are remembered, so that one that taught nothing is not given again every night.
REMEMBERED_LESSONS = 32
# A wrapper from fewer matches than this gives way to one from more.
AMPLE_SEEDS = 10

Kind = Literal[
    "reuse",  # keep the last run's wrapper
    "learn",  # a new site, or the user changed its seeds, fields or pins
    "revise",  # a reviewer disputed values
    "gain",  # fields are missing, and there are more seeds or pages than last time
    "repair",  # the site changed
    "guess",  # no known record is on the site, so its columns are matched by meaning
]


class Donor(NamedTuple):
    site: str
    facts: str
    rules: str
    wrapper: str


class Lesson(NamedTuple):
    stored: FetchedSite
    kind: Kind
    settings: str
    verdicts: str
    key: str
    key_with_rules: str = ""
    round: int = 0
    donors: tuple[Donor, ...] = ()
    current: SiteResult | None = None  # the site's best result so far in this run

    @property
    def site(self) -> str:
        return self.stored.site


def last_result(job: Job, site: str) -> SiteResult | None:
    return None if job.relearn else job.previous.sites.get(site)


def _donors(results: Iterable[SiteResult]) -> tuple[Donor, ...]:
    return tuple(sorted(Donor(one.summary.name, one.facts, one.rules, one.wrapper) for one in results))


def _disputes(seeds: Iterable[Seed]) -> str:
    """Confirmations alone are no reason to learn again."""
    return digest([[seed.page, dict(seed.values), dict(seed.rejected)] for seed in seeds if seed.rejected])


def newly_disputed(job: Job, site: str) -> set[str]:
    """The fields whose last values are no guide, as verdicts against them came in since."""
    seeds, last = verdict_seeds(job.main_workspace, site), last_result(job, site)
    return set() if last and last.verdicts == _disputes(seeds) else {field for seed in seeds for field in seed.rejected}


def _gain_key(job: Job, lesson: Lesson, donors: Iterable[SiteResult], has_rules: bool) -> str:
    """A site without rules tries again on any change; one with some, only when it or a donor has doubled."""
    own = lesson.stored.pages.bit_length() if has_rules else lesson.stored.version
    offers = [(d.summary.name, d.trusted, d.summary.records.bit_length() if has_rules else d.facts) for d in donors]
    return digest(job.code, lesson.settings, lesson.verdicts, own, sorted(offers))


def _taxonomy(job: Job) -> str:
    return digest(*(path.read_bytes() for path in job.project.taxonomy))


def first_lesson(job: Job, stored: FetchedSite) -> Lesson:
    site, last = stored.site, last_result(job, stored.site)
    settings = digest(job.fields_digest, sorted(job.sites[site].pin.items()), job.seeds_file_of(site), _taxonomy(job))
    lesson = Lesson(stored, "learn", settings, _disputes(verdict_seeds(job.main_workspace, site)), key="")
    if last is None or last.settings != settings or load_wrapper(job.workspace, site) is None:
        return lesson
    teachers = [result for name, result in job.previous.sites.items() if name in last.summary.learned_from]
    kind: Kind = "reuse" if last.verdicts == lesson.verdicts else "revise"
    return lesson._replace(kind=kind, round=last.round, donors=_donors(teachers))


def lessons_tried(job: Job, lesson: Lesson, has_rules: bool) -> tuple[str, ...]:
    """What the site has been taught, this lesson included."""
    earlier = lesson.current or (last_result(job, lesson.site) if lesson.kind == "reuse" else None)
    keys = [*(earlier.tried if earlier else ()), lesson.key]
    if lesson.kind in ("learn", "revise"):
        keys.append(_gain_key(job, lesson, (), has_rules))
    elif lesson.kind == "gain":  # the key that the same offer has once the site has rules
        keys.append(lesson.key_with_rules)
    return tuple(filter(None, dict.fromkeys(keys)))[-REMEMBERED_LESSONS:]


def next_lessons(job: Job, first: Sequence[Lesson], results: Mapping[str, SiteResult]) -> list[Lesson]:
    """For each site that is broken or lacks fields, something it has not tried yet."""
    lessons = []
    for lesson in first:
        result = results[lesson.site]
        options = [_repair(job, lesson, result), _gain(job, lesson, result, results)]
        if not result.summary.fields:  # it was never taught, rather than broken, if another site can teach it
            options.reverse()
        lessons += [option for option in options if option and option.key not in result.tried][:1]
    # A guess comes last, when no site has anything more to teach.
    guesses = (_guess(job, lesson, results[lesson.site], results) for lesson in first)
    return lessons or [guess for guess in guesses if guess and guess.key not in results[guess.site].tried]


def _repair(job: Job, lesson: Lesson, result: SiteResult) -> Lesson | None:
    if not result.symptoms or not lesson.stored.pages:
        return None
    key = digest("repair", job.code, lesson.settings, lesson.verdicts, lesson.stored.version)
    return lesson._replace(kind="repair", key=key, current=result)


def _gain(job: Job, lesson: Lesson, result: SiteResult, results: Mapping[str, SiteResult]) -> Lesson | None:
    lacking = job.fields.keys() - result.trusted
    if not lacking or not lesson.stored.pages:
        return None
    donors = [other for name, other in results.items() if name != lesson.site and other.trusted]
    if not any(lacking.intersection(donor.trusted) for donor in donors):
        donors = []
    return lesson._replace(
        kind="gain",
        key=_gain_key(job, lesson, donors, has_rules=bool(result.summary.fields) and not result.stale_since),
        key_with_rules=_gain_key(job, lesson, donors, has_rules=True),
        round=max((donor.round + 1 for donor in donors), default=0),
        donors=_donors(donors),
        current=result,
    )


def _guess(job: Job, lesson: Lesson, result: SiteResult, results: Mapping[str, SiteResult]) -> Lesson | None:
    is_broken_guess = result.stale_since and MEANING in result.summary.learned_from
    if job.is_seedless or not lesson.stored.pages or (result.summary.fields and not is_broken_guess):
        return None
    donors = [other for name, other in results.items() if name != lesson.site and other.trusted]
    key = digest("guess", _gain_key(job, lesson, donors, has_rules=False))
    return lesson._replace(kind="guess", key=key, donors=_donors(donors), current=result)


def merit(trusted: Collection[str], fields: Collection[str], seeds_matched: int) -> tuple[int, int, int]:
    return len(trusted), len(fields), min(seeds_matched, AMPLE_SEEDS)


def better(job: Job, lesson: Lesson, new: SiteResult | None) -> SiteResult:
    """The site's result after a lesson: the new one only if it is an improvement."""
    old = lesson.current
    if old is None:
        assert new is not None
        return new

    def worth(result: SiteResult) -> tuple[int, ...]:
        health = -len(broken_fields(result.symptoms, job.fields)), -len(result.symptoms)
        learned = merit(result.trusted, result.summary.fields, result.summary.seeds_matched)
        return (*health, *learned) if lesson.kind in ("gain", "guess") else health

    if new is None or worth(new) <= worth(old):
        return old.model_copy(update={"tried": lessons_tried(job, lesson, bool(old.summary.fields))})
    healed = old.summary.healed or (bool(old.symptoms and old.summary.fields) and not new.stale_since)
    # Old prices found in a new place may be "was" prices, so the user is told.
    doubts = () if old.stale_since else tuple(s for s in old.symptoms if is_volatile(s, job.fields))
    summary = new.summary.model_copy(update={"healed": healed})
    return new.model_copy(update={"summary": summary, "symptoms": tuple(dict.fromkeys(new.symptoms + doubts))})
