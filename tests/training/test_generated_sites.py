"""The model learns from the generated sites' truth, so that truth must be right and stay the same."""

import html
import random
import re
from collections import Counter
from functools import cache

import pytest

from training.generated.plans import plan_site
from training.generated.sites import are_unrelated, generate, is_trap
from untemplate.schemas.fields import core_fields

SITES = 200


@cache
def episodes():
    return [generate(number) for number in range(SITES)]


def squeezed(text):
    return re.sub(r"[\W_]+", "", text) or text


def all_that_it_says(page):
    """The page's text, and then its source for what stands in attributes and JSON."""
    source = re.sub(r"\\u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), page.body)
    text = html.unescape(re.sub(r"<[^>]+>", "", source) + source)
    return squeezed(text) + text


def true_texts(record, fields):
    """Of a single value, the first spelling. An article is checked by paragraph, as other things interrupt it."""
    for name, field in fields.items():
        if field.fields:
            for child in record[name]:
                yield from true_texts(child, field.fields)
        else:
            for value in record[name] if field.many else record[name][:1]:
                yield from value.split("\n")


def missing_values(episode):
    for page in episode.pages + episode.unseen_pages:
        said = all_that_it_says(page)
        for record in episode.truth[page.name]:
            assert record[core_fields(episode.fields)[0]]
            yield from (text for text in true_texts(record, episode.fields) if squeezed(text) not in said)


def has_values_in_pieces(number):
    """Such a site shows a value as parts, icons or a class, and so not as its text."""
    return bool(plan_site(number, random.Random(f"site {number}")).habits.get("pieces"))


@pytest.mark.slow
def test_every_true_value_is_on_its_page():
    whole = (episode for number, episode in enumerate(episodes()) if not has_values_in_pieces(number))
    assert [(episode.site, text) for episode in whole for text in missing_values(episode)] == []


def test_a_number_always_gives_the_same_site():
    assert [generate(number) for number in range(0, SITES, 9)] == episodes()[::9]


def test_the_first_sites_are_a_mix():
    settings = Counter(episode.setting for episode in episodes())
    assert settings == {"seeded": 70, "unseen": 60, "named": 50, "discovery": 20}
    assert 0.3 < sum(map(is_trap, range(SITES))) / SITES < 0.6
    assert len({episode.subject for episode in episodes()}) > 100
    assert all(bool(episode.seeds) == (episode.setting in ("seeded", "unseen")) for episode in episodes())


def test_subjects_that_share_a_field_are_related():
    assert not are_unrelated("generated cars", "generated wines")
    assert not are_unrelated("generated cars", "generated poems")  # both have a year
    assert are_unrelated("generated mountains", "generated threads")
