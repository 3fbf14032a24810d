"""The records that a user knows beforehand, in each setting."""

import random
from typing import NamedTuple

import opencc

from training.generated.languages import CHINESE, ENGLISH, Language, draw_language
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, GeneratedValue, spell, spell_all
from training.generated.subjects import NUMBER_KINDS, Attribute
from training.generated.values import Entity

_TRADITIONAL = opencc.OpenCC("s2t")


class Shown(NamedTuple):
    """An entity on one of the pages that are learned from."""

    entity: Entity
    record: GeneratedRecord


def make_seeds(site: GeneratedSite, setting: str, shown: list[Shown], strangers: list[Entity]) -> list[GeneratedRecord]:
    """`strangers` have no pages of their own, but stand in the site's boxes of related records."""
    if setting == "copied":
        seeds = _copied(site, shown, strangers)
    elif setting == "elsewhere":
        seeds = _from_elsewhere(site, shown, strangers)
    elif setting == "unseen":
        seeds = _unseen(site, strangers)
    else:
        return []
    _forget_some(site, seeds, setting)
    return seeds


def _forget_some(site: GeneratedSite, seeds: list[GeneratedRecord], setting: str) -> None:
    """Users' tables have empty columns and empty cells."""
    columns = site.pick("empty seed columns", [0, 0, 0.2, 0.5] if setting == "unseen" else [0, 0, 0, 0.25])
    cells = site.pick("empty seed cells", [0, 0, 0.1, 0.3])
    for attribute in site.subject.attributes[1:]:
        is_empty = site.rng.random() < columns
        for seed in seeds:
            if is_empty or site.rng.random() < cells:
                seed.cells.pop(attribute.name, None)
            elif not attribute.is_long and site.habit("first values only", 0.15):
                seed.cells[attribute.name] = seed[attribute][:1]


def _other_site(site: GeneratedSite, language: Language) -> GeneratedSite:
    return GeneratedSite(site.rng, site.subject, language, {"year only": False, "units in labels": False})


def _whole(source: GeneratedSite, entity: Entity) -> GeneratedRecord:
    record = spell_all(source, source.subject.attributes, entity.facts)
    if children := source.subject.children:
        record.children = [spell_all(source, children.attributes, child) for child in entity.children[:3]]
    return record


def _some(site: GeneratedSite, shown: list[Shown], counts: list[int]) -> list[Shown]:
    return site.rng.sample(shown, min(len(shown), site.pick("seeds", counts)))


def _unseen(site: GeneratedSite, strangers: list[Entity]) -> list[GeneratedRecord]:
    def source() -> GeneratedSite:
        is_abroad = site.rng.random() < site.pick("seeds from abroad", [0, 0.7, 1])
        return _other_site(site, draw_language(site.rng) if is_abroad else site.language)

    count, first = site.rng.choice([1, 2, 3, 3, 5, 5, 5]), source()
    if site.habit("seeds among related", 0.12):
        return [_whole(first, entity) for entity in site.rng.sample(strangers, count)]
    sources = [source() if site.habit("several sources") else first for _ in range(count)]
    return [_whole(other, other.invent.entity()) for other in sources]


def _copied(site: GeneratedSite, shown: list[Shown], strangers: list[Entity]) -> list[GeneratedRecord]:
    chosen, other = _some(site, shown, [1, 1, 1, 2, 3, 3, 6]), _other_site(site, site.language)
    seeds = []
    for entity, record in chosen:
        seed = GeneratedRecord(dict(record.cells), _known_children(site, record))
        for attribute in site.subject.attributes[1:]:
            raws = entity.facts[attribute.name]
            is_stale = len(chosen) > 1 and site.habit("stale seeds", 0.3) and site.rng.random() < 0.5
            if not record[attribute]:
                if site.habit("knows more", 0.4):
                    seed.cells[attribute.name] = [spell(site, attribute, raw) for raw in raws]
            elif attribute.kind == "date" and site.habit("year only", 0.06):
                seed.cells[attribute.name] = [spell(other, attribute, raw) for raw in raws]
            elif attribute.kind in NUMBER_KINDS and is_stale:
                seed.cells[attribute.name] = [spell(site, attribute, _scaled(raws[0], 1.03))]
        seeds.append(_with_longer_names(site, seed))
    if site.habit("more seeds", 0.3):
        seeds += [_whole(site, entity) for entity in strangers]
    return seeds


def _known_children(site: GeneratedSite, record: GeneratedRecord) -> list[GeneratedRecord]:
    """The first few children, or some later ones."""
    skipped = 1 if len(record.children) > 2 and site.habit("later children", 0.25) else 0
    return record.children[skipped:][: site.pick("children known", [2, 3, 9])]


def _scaled(raw: str, factor: float) -> str:
    return f"{float(raw) * factor:.{len(raw.partition('.')[2])}f}"


def _with_longer_names(site: GeneratedSite, seed: GeneratedRecord) -> GeneratedRecord:
    """Some of the seed's names say more than the site's: a subtitle, a region, a legal form."""
    if not site.habit("longer names", 0.08):
        return seed
    for attribute in site.subject.attributes:
        is_name = attribute.kind == "text" and not attribute.is_person and not attribute.many
        if is_name and seed[attribute] and site.habit("longer " + attribute.name, 0.4):
            ending = site.pick("ending " + attribute.name, [", {word}", " ({word})", ": {phrase}", " {word}"])
            text = seed[attribute][0].text + site.invent.fill("." + ending)[1:]
            seed.cells[attribute.name] = [GeneratedValue(text, text)]
    return seed


def _from_elsewhere(site: GeneratedSite, shown: list[Shown], strangers: list[Entity]) -> list[GeneratedRecord]:
    """The site's entities as another site has them: other habits, other prices, and some other editions."""
    other = _other_site(site, site.language)
    if site.habit("same country", 0.8):
        other.locale, other.currency = site.locale, site.currency
    entities = [entity for entity, _ in _some(site, shown, [1, 3, 6, 20])]
    entities += strangers[: site.rng.choice([0, 0, 8, len(strangers)])]
    seeds = []
    for entity in entities:
        facts = {a.name: _as_elsewhere(site, a, entity.facts[a.name]) for a in site.subject.attributes}
        seeds.append(_with_longer_names(site, _whole(other, Entity(facts, entity.children))))
    return seeds


def _as_elsewhere(site: GeneratedSite, attribute: Attribute, raws: list[str]) -> list[str]:
    rng, is_name = site.rng, attribute is site.subject.attributes[0]
    if attribute.kind in NUMBER_KINDS and site.habit("own numbers", 0.2) and site.habit("own " + attribute.name, 0.7):
        return site.invent.values(attribute)
    if attribute.kind == "money":
        low, high = site.pick("own prices", [(1, 1), (0.88, 1.15), (1.03, 1.2), (1.03, 1.2), (0.7, 1)])
        return [_scaled(raws[0], rng.uniform(low, high))]
    is_other_edition = rng.random() < site.pick("editions " + attribute.name, [0, 0, 0.1, 0.4])
    if not is_name and (is_other_edition or (attribute.is_long and site.habit("own words"))):
        return site.invent.values(attribute)
    if attribute.kind == "text" and not (is_name and site.habit("same names", 0)):
        return [site.pick("wording " + attribute.name, _rewordings(site, raw)) for raw in raws]
    return raws


def _rewordings(site: GeneratedSite, text: str) -> list[str]:
    """The ways in which another site may write a text."""
    own, words = random.Random(text), text.split()
    if site.language is CHINESE:
        traditional = _TRADITIONAL.convert(text)
        clipped = text[:-2] if len(text) > 5 else text
        return [text, text, traditional, f"{traditional} {ENGLISH.title(own)}", clipped]
    return [
        *(text, text, text, text, text.upper(), text.partition(":")[0]),
        f"{words[-1]}, {' '.join(words[:-1])}".strip(", "),
        f"{words[0][0]}. {words[-1]}" if len(words) == 2 else text,
        f"{text} ({site.pick('suffix', ['2nd edition', 'UK', 'new'])})",
        f"{text} {own.choice(['Ltd', 'Inc.', 'Group', site.language.word(own)])}",
        " ".join(words[: max(2, len(words) - 1)]),
    ]
