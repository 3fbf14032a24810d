"""All the episodes that the model is fitted on: real, generated, in another language, and off topic."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from training.episodes import Episode, from_examples, from_project
from training.generated.sites import are_unrelated, generate
from training.manifest import GENERATED, Manifest
from training.recording import Decision, feature_names
from untemplate.engine.learn.features.registry import from_known_values
from untemplate.engine.learn.model.trees import MISSING
from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.schemas.fields import core_fields

OFF_TOPIC_SHARE, FOREIGN_SHARE = 0.1, 0.1
# Two fields whose names are this alike are one.
SAME_FIELD = 0.55

_LETTERS, _OTHER_LETTERS = "aeioubcdfghklmnprstvw", "uaeiokvtszpdrnlgmbcwf"
_CIPHER = str.maketrans(_LETTERS + _LETTERS.upper(), _OTHER_LETTERS + _OTHER_LETTERS.upper())


def real_episodes(manifest: Manifest, cases: Path) -> list[Episode]:
    episodes = []
    for folder in manifest.folders:
        path = cases / folder.path
        found = list((from_examples if (path / "examples.json").exists() else from_project)(path))
        sites = list(dict.fromkeys(episode.site for episode in found))[:: folder.every]
        episodes += [replace(own, subject=folder.subject_of(own.site)) for own in found if own.site in sites]
    return episodes


def read_episodes(manifest: Manifest, cases: Path) -> list[Episode]:
    real = real_episodes(manifest, cases)
    generated = list(map(generate, range(manifest.generated_sites)))
    return [*with_variants(real, manifest), *with_variants(generated, manifest)]


def with_variants(episodes: Sequence[Episode], manifest: Manifest) -> list[Episode]:
    rng = random.Random(0)
    unseen = [own for own in episodes if own.setting == "unseen" and not own.subject.startswith(GENERATED)]
    foreign = [in_another_language(own) for own in unseen if rng.random() < FOREIGN_SHARE]
    strays = off_topic(episodes, round(OFF_TOPIC_SHARE * len(episodes)), manifest.particular_fields, rng)
    return [*episodes, *foreign, *strays]


def in_another_language(episode: Episode) -> Episode:
    """The seeds' texts keep their shape and lose their words."""

    def respelt(name: str, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(value.translate(_CIPHER) for value in values) if episode.fields[name].type == "text" else values

    seeds = [replace(seed, values={n: respelt(n, v) for n, v in seed.values.items()}) for seed in episode.seeds]
    return replace(episode, seeds=seeds, case="")


def off_topic(
    episodes: Sequence[Episode], count: int, particular: Collection[str], rng: random.Random
) -> Iterator[Episode]:
    """One subject's seeds on another's site. A name, a date and a price would be on topic anywhere."""
    taxonomy, by_subject = Taxonomy(), defaultdict(list)
    for episode in episodes:
        by_subject[episode.subject].append(episode)
    while count:
        site, known = (rng.choice(by_subject[subject]) for subject in rng.sample(sorted(by_subject), 2))
        asked = [name for name in known.fields if name not in core_fields(known.fields)]
        lacking = [name for name in asked if all(taxonomy.similarity(name, own) < SAME_FIELD for own in site.fields)]
        absent = frozenset(lacking).intersection(particular)
        if known.subject.startswith(GENERATED):
            is_telling, absent = are_unrelated(site.subject, known.subject), frozenset()
        else:
            is_telling = bool(absent)
        if known.seeds and is_telling and len(lacking) >= max(2, 0.7 * len(asked)):
            count -= 1
            pages, seeds = site.pages[: rng.choice([1, 2, 4, 6])], known.seeds[:100]
            yield Episode(site.subject, site.site, "off-topic", pages, seeds, known.fields, {}, absent=absent)


def without_known_values(decisions: Sequence[Decision]) -> Iterator[Decision]:
    """Real sites' decisions again, as they would be with names alone. The pairs teach just what seeds add."""
    hidden = [at for at, name in enumerate(feature_names("rules")) if name in from_known_values()]
    for decision in decisions:
        if decision.part == "rules" and decision.setting == "unseen" and decision.case.endswith("-unseen"):
            features = decision.features.copy()
            features[:, hidden] = MISSING
            yield replace(decision, setting="named", features=features)
