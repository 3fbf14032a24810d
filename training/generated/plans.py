"""What each generated site is to teach. Any run of numbers from 0 is a balanced mix."""

import random
from dataclasses import dataclass
from typing import Any

from training.generated.languages import Language, draw_language
from training.generated.subjects import SUBJECTS, Subject
from training.generated.traps import TRAPS, Trap

# Seeds are "copied" from the site, or are its records as they stand "elsewhere", or are other, "unseen" records.
_SETTINGS = [
    *("copied", "unseen", "named", "elsewhere", "unseen", "named", "discovery", "copied", "unseen", "elsewhere"),
    *("named", "unseen", "copied", "named", "elsewhere", "unseen", "discovery", "copied", "named", "unseen"),
]
# Of every three sites in a setting, how many set a trap. Seeded sites need one to be of any difficulty.
_TRAPS_IN_THREE = {"copied": 2, "elsewhere": 2, "unseen": 1, "named": 1, "discovery": 1}
_API_SHARE = 0.12  # of the sites that set no trap, those whose pages are JSON
_SHUFFLED_SUBJECTS = random.Random(0).sample(SUBJECTS, len(SUBJECTS))


@dataclass(frozen=True)
class SitePlan:
    subject: Subject
    language: Language
    setting: str
    form: str  # detail, list or both
    page_count: int  # to learn from
    habits: dict[str, Any]
    asked: tuple[str, ...]  # attributes that the project is sure to have


def _setting_and_turn(number: int) -> tuple[str, int]:
    """The site's setting, and how many earlier sites have that setting."""
    rounds, at = divmod(number, len(_SETTINGS))
    setting = _SETTINGS[at]
    return setting, rounds * _SETTINGS.count(setting) + _SETTINGS[:at].count(setting)


def is_trap(number: int) -> bool:
    setting, turn = _setting_and_turn(number)
    return turn % 3 < _TRAPS_IN_THREE[setting]


def plan_site(number: int, rng: random.Random) -> SitePlan:
    setting, turn = _setting_and_turn(number)
    language = draw_language(rng)
    if is_trap(number):
        traps = [trap for trap in TRAPS if setting in trap.settings]
        trap = traps[(turn // 3 * _TRAPS_IN_THREE[setting] + turn % 3) % len(traps)]
        return _trap_plan(trap, traps, setting, language, rng)
    earlier = sum(not is_trap(other) for other in range(number))
    subject = _SHUFFLED_SUBJECTS[earlier % len(SUBJECTS)].in_language(language)
    form = rng.choices(["detail", "list", "both"], [7, 3, 0.7 if setting in ("copied", "elsewhere") else 0])[0]
    counts = {"detail": [1, 1, 1, 2, 2, 2, 3, 3, 3, 6], "list": [1, 1, 1, 2, 3], "both": [4]}[form]
    if setting == "discovery" and form == "detail":
        counts = [2, 3, 3, 5]
    habits = {}
    if rng.random() < _API_SHARE:
        habits = {"api": True, "plain values": rng.random() < 0.7, "json-ld": False}
        habits |= {"above": False, "spans": False, "other pages": 0}
    return SitePlan(subject, language, setting, form, rng.choice(counts), habits, ())


def _trap_plan(trap: Trap, others: list[Trap], setting: str, language: Language, rng: random.Random) -> SitePlan:
    subjects = [subject.in_language(language) for subject in SUBJECTS]
    subject = rng.choice([subject for subject in subjects if trap.suits(subject)])
    # A second trap on the same site teaches more for the same time of learning.
    fitting = [
        other
        for other in others
        if other.form == trap.form and other.pages == trap.pages and other.suits(subject)
        if all(trap.habits.get(name, value) == value for name, value in other.habits.items())
    ]
    second = rng.choice(fitting)
    count = rng.choice(trap.pages if trap.form == "detail" else (1, 1, 2))
    return SitePlan(
        subject, language, setting, trap.form, count, second.habits | trap.habits, trap.asked + second.asked
    )
