import random
from statistics import fmean

import pytest
from prose.generated_prose import biographies, listings

from untemplate.engine.page.document import parse
from untemplate.engine.prose.cases import ProseExample
from untemplate.engine.prose.learning import learn_prose
from untemplate.engine.prose.reading import describe_prose, read_prose
from untemplate.engine.prose.text import passages
from untemplate.engine.values import typed_key
from untemplate.schemas.fields import Field
from untemplate.schemas.prose import ProseRule

TEXT = Field(prose=True)
TOWNS = ["Ashby", "Port Ellen", "Kelso", "Dunmore", "New Romney", "Alnwick", "Tenby", "Oban", "Rye", "Bala", "Wick"]
TOWNS += ["Looe", "Fort Augustus", "Corby", "Hove", "Ely"]


def examples_of(pages, field):
    return [
        ProseExample(passages(parse(html)), [record[field]] if field in record else [], name=record["name"])
        for html, record in pages
    ]


def lives(count, wording="She was born in {town} in {year}."):
    draw = random.Random(0)
    for n in range(count):
        town, other, third = draw.sample(TOWNS, 3)
        text = [wording.format(town=town, third=third, year=1900 + n), f"She worked in {other} from {1950 + n}."]
        draw.shuffle(text)
        yield ProseExample([" ".join(text)], [town], name=f"Ann Lee{n}")


def values(rule, text, field=TEXT):
    return [mention.value for mention in read_prose(rule, [text], "Jo Bell", field)]


@pytest.fixture(scope="module")
def born_in():
    return learn_prose(list(lives(12)), TEXT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "name", "type", "known"),
    [(biographies, "birthplace", "text", 40), (biographies, "school", "text", 30), (listings, "area", "number", 20)],
)
def test_chinese_with_varied_wording_and_distractions(make, name, type, known):
    field, pages = Field(type=type, prose=True), examples_of(make(160, seed=2), name)
    seeds, scored = [page for page in pages[:60] if page.values][:known], pages[60:]
    rule = learn_prose(seeds, field, [page.passages for page in scored[:30]])
    given = [
        (mention.confidence, typed_key(mention.value, type) in [typed_key(value, type) for value in page.values])
        for page in scored
        for mention in read_prose(rule, page.passages, page.name, field)
    ]
    right = sum(is_right for _, is_right in given)
    assert 2 * right / (len(given) + sum(bool(page.values) for page in scored)) >= 0.85
    assert fmean(confidence for confidence, _ in given) == pytest.approx(right / len(given), abs=0.1)


def test_a_new_value_comes_with_its_sentence(born_in):
    text = ["She worked in Kelso from 1970. She was born in Stoke-on-Trent in 1931."]
    [mention] = read_prose(born_in, text, "Jo Bell", TEXT)
    assert (mention.value, mention.sentence) == ("Stoke-on-Trent", "She was born in Stoke-on-Trent in 1931.")
    assert 0.8 < mention.confidence < 1


@pytest.mark.parametrize("text", ["She worked in Kelso from 1970.", "nothing here", ""])
def test_a_page_that_lacks_the_fact_gives_none(born_in, text):
    assert values(born_in, text) == []


def test_a_rule_is_small_json_and_can_be_put_in_words(born_in):
    assert ProseRule.model_validate_json(born_in.model_dump_json()) == born_in
    assert len(born_in.model_dump_json()) < 20_000
    assert (born_in.support, describe_prose(born_in)) == (12, 'in running text, as in "born in …"')


def test_the_order_of_examples_does_not_matter(born_in):
    assert learn_prose(list(lives(12))[::-1], TEXT) == born_in


def test_nothing_is_learned_from_too_few_facts_or_from_chance():
    pages = list(lives(40))
    assert learn_prose([], TEXT) is None
    assert learn_prose(pages[:2], TEXT) is None
    assert learn_prose([page._replace(values=["Lima"]) for page in pages], TEXT) is None
    shuffled = [page._replace(values=[TOWNS[n % len(TOWNS)]]) for n, page in enumerate(lives(120))]
    assert learn_prose(shuffled, TEXT) is None


@pytest.mark.slow
def test_unlabelled_pages_teach_wordings_that_no_seed_has():
    field, pages = Field(type="number", prose=True), examples_of(listings(250), "area")
    seeds = [page for page in pages[:50] if page.values][:12]

    def right(rule):
        found = ((read_prose(rule, page.passages, page.name, field), page.values) for page in pages[50:])
        return sum(typed_key(mention.value, "number") in true for mentions, true in found for mention in mentions)

    assert right(learn_prose(seeds, field, [page.passages for page in pages])) > right(learn_prose(seeds, field))


def test_rejected_values_stop_a_mistake(born_in):
    text = "Her mother was born in {town} in {year}."
    assert values(born_in, text.format(town="Truro", year=1890)) == ["Truro"]
    rejected = [page._replace(values=[], rejected=page.values) for page in lives(4, text)]
    rule = learn_prose([*lives(12), *rejected], TEXT)
    assert values(rule, text.format(town="Truro", year=1890)) == []
    assert values(rule, "She was born in Truro in 1931.") == ["Truro"]


def test_a_many_valued_field_gives_each_value_in_order():
    field, draw, seeds = Field(prose=True, many=True), random.Random(0), []
    for n in range(15):
        other, *towns = draw.sample(TOWNS, 2 + n % 3)
        listed = " and ".join(filter(None, [", ".join(towns[:-1]), towns[-1]]))
        seeds.append(ProseExample([f"It was founded in {other}. It has shops in {listed}."], towns))
    text = "It was founded in Leeds. It has shops in Truro, Great Malvern and Bath."
    assert values(learn_prose(seeds, field), text, field) == ["Truro", "Great Malvern", "Bath"]


def test_a_date_is_matched_by_its_meaning_and_given_as_the_page_has_it():
    field = Field(type="date", prose=True)
    seeds = [
        ProseExample([f"Wed in {1930 + n}, she was born on {n + 1} May {1900 + n}."], [f"{1900 + n}-05-{n + 1:02}"])
        for n in range(10)
    ]
    seeds += [seed._replace(values=[seed.values[0][:4]]) for seed in seeds[:2]]
    rule = learn_prose(seeds, field)
    assert rule.support == 12
    assert values(rule, "She was born on March 4, 1961. She left in 1980.", field) == ["March 4, 1961"]


def test_a_fact_far_down_a_long_page_is_learned():
    filler = "it rained a lot and then it did not. " * 200
    seeds = [page._replace(passages=[filler, *page.passages]) for page in lives(8)]
    assert learn_prose(seeds, TEXT).support == 8


@pytest.mark.slow
def test_the_templates_own_sentences_crowd_out_no_seed():
    template = [f"Visit Our New {town} Shop Today For Many Great Spring Deals" for town in "ABCDEFGHIJKLMNOPQRST"]
    rule = learn_prose([page._replace(passages=[*template, *page.passages]) for page in lives(100)], TEXT)
    assert rule.support == 100
    assert values(rule, ". ".join([*template, "She was born in Truro in 1931."])) == ["Truro"]
