"""Bringing a site's last good records up to date, so that they can teach a field whose values have all changed.

After a redesign on the night of a sale, no known price is on any page. But if a record's part of the page has just
one other value that is written as its price was, that is its price now.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from untemplate.engine.evidence.page import Area, PageEvidence
from untemplate.engine.identity import is_volatile
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.view import PageView
from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.guard import is_most
from untemplate.schemas.records import Page, Seed


def refreshed(memory: Sequence[Seed], pages: Iterable[Page], fields: Fields) -> tuple[list[Seed], set[str]]:
    """The records with their present values, and the fields whose known values are mostly out of date."""
    name = core_fields(fields)[0]
    changing = [other for other, field in fields.items() if other != name and is_volatile(field) and not field.fields]
    news: dict[int, dict[str, tuple[str, ...]]] = {}
    seen, renewed = Counter[str](), Counter[str]()
    if changing:
        for number, area in _areas(memory, pages, name):
            values = memory[number].values
            for other in (other for other in changing if len(values.get(other, ())) == 1):
                seen[other] += 1
                known = [text for field, texts in values.items() if field != other for text in texts]
                if area.standing(values[other][0], fields[other]) in ("alone", "within"):
                    continue
                if successor := area.only_value_like(values[other][0], fields[other], known):
                    news.setdefault(number, {})[other] = (successor,)
                    renewed[other] += 1
    outdated = {other for other in renewed if is_most(renewed[other], seen[other])}
    # A price says what it is. Another number that only a few records have lost is not any number that is left.
    doubtful = {other for other in renewed if other not in outdated and fields[other].type != "money"}
    seeds = without_fields(memory, outdated)
    for at, values in news.items():
        sure = {other: texts for other, texts in values.items() if other not in doubtful}
        seeds[at] = replace(seeds[at], values={**seeds[at].values, **sure})
    return seeds, outdated


def without_fields(seeds: Iterable[Seed], names: Collection[str]) -> list[Seed]:
    return [
        replace(
            seed,
            values={name: texts for name, texts in seed.values.items() if name not in names},
            children={name: children for name, children in seed.children.items() if name not in names},
        )
        for seed in seeds
    ]


def _areas(memory: Sequence[Seed], pages: Iterable[Page], name: str) -> Iterator[tuple[int, Area]]:
    """The part of a page that is about each record, for those whose names stand on these pages."""
    numbers = {key(seed.values[name][0]): at for at, seed in enumerate(memory) if name in seed.values}
    for page in pages:
        with suppress(BadPage):
            view = PageView(parse(page.body, page.content_type))
            names = {run.text for run in PageEvidence(view).whole.runs if key(run.text) in numbers}
            evidence = PageEvidence(view, names)
            for text in sorted(names):
                yield numbers[key(text)], evidence.around(text)
