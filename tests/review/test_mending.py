"""Verdicts made from the table and on children, without a run."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from review.review_facts import (
    FIELDS,
    assessed,
    database,
    facts_of,
    item_at,
    items_of,
    judge,
    record_at,
    shop,
    values_of,
)

from untemplate.engine.identity import carry_ids, with_ids
from untemplate.schemas.fields import Field
from untemplate.schemas.records import REVIEWS, Seed
from untemplate.tasks.assess.sample import draw_sample
from untemplate.warehouse import Workspace
from untemplate.warehouse.pages import IndexEntry, PageStore
from untemplate.warehouse.verdicts import apply_verdicts, disputes, verdict_seeds

INN = {"name": "Inn", "city": "Bath", "price": "$10"}
CAST = [{"name": "Ann", "role": "Self"}, {"name": "Bo", "role": "Self"}, {"name": "More…"}, {"name": "Cy"}]
FILM_FIELDS = {"name": Field(), "cast": Field(type="records", fields={"name": Field(), "role": Field()})}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def mended(workspace, record, field, **options):
    facts = apply_verdicts(workspace, facts_of({"p": [record]}, **options), FIELDS)
    return [value for _, value in values_of(facts, field)]


def store_page(workspace, digest):
    PageStore(workspace, "shop").write_index([IndexEntry("p", "p", digest=digest)])


def test_a_correction_holds_whatever_a_new_rule_reads_until_the_page_changes(workspace):
    judge(workspace, item_at(facts_of({"p": [INN]}), "p", "price", digest="monday"), "wrong", "$9")
    store_page(workspace, "monday")
    assert mended(workspace, INN | {"price": "$77"}, "price", rules={"price": "relearned"}) == ["$9"]
    store_page(workspace, "tuesday")
    assert mended(workspace, INN, "price") == ["$9"]
    assert mended(workspace, INN | {"price": "$12"}, "price") == ["$12"]


def test_a_correction_can_be_corrected_and_taken_back(workspace):
    facts = facts_of({"p": [INN]})
    for name in ("Second", "Third", "Inn"):
        judge(workspace, item_at(apply_verdicts(workspace, facts, FIELDS), "p", "name"), "wrong", name)
        assert mended(workspace, INN, "name") == [name]
        (seed,) = verdict_seeds(workspace, "shop", FIELDS)
        assert seed.values["name"] == (name,) and name not in seed.rejected["name"]


def test_a_missed_value_fills_its_field_or_joins_its_list(workspace):
    record = {"name": "Inn", "tags": ["spa"]}
    for field, text in (("city", "巴斯"), ("tags", "bar")):
        judge(workspace, item_at(facts_of({"p": [record]}), "p", field, position=None), "missed", text)
    assert mended(workspace, record, "city") == ["巴斯"]
    assert mended(workspace, record, "tags") == ["spa", "bar"]
    assert mended(workspace, record | {"city": "Wells"}, "city") == ["Wells"]
    (seed,) = verdict_seeds(workspace, "shop", FIELDS)
    assert (seed.values, seed.rejected) == ({"name": ("Inn",), "tags": ("spa", "bar"), "city": ("巴斯",)}, {})


def test_junk_leaves_wherever_its_row_moves_and_casts_no_doubt_on_a_rule(workspace):
    rows = [INN, {"name": "Advertise here", "price": "$1"}]
    before = disputes(workspace, "shop", FIELDS)
    judge(workspace, item_at(facts_of({"p": rows}), "p", None, 1, position=None), "junk")
    assert values_of(apply_verdicts(workspace, facts_of({"p": rows[::-1]}), FIELDS), "name") == [(1, "Inn")]
    rejected = {"name": ("Advertise here",), "price": ("$1",)}
    assert verdict_seeds(workspace, "shop", FIELDS) == [Seed({}, REVIEWS, "p", rejected, exceptional=True)]
    after = disputes(workspace, "shop", FIELDS)
    assert after.key != before.key and not after.fields


def test_junk_does_not_pass_to_a_row_that_has_only_its_name(workspace):
    first = with_ids(facts_of({"p": [INN]}), FIELDS)
    judge(workspace, item_at(first, "p", None, position=None), "junk")
    for change, cities in (({"price": "$1"}, []), ({"city": "Wells"}, []), ({"city": "Ely", "price": "$1"}, ["Ely"])):
        now = apply_verdicts(workspace, carry_ids(first, facts_of({"p": [INN | change]}), FIELDS), FIELDS)
        assert [city for _, city in values_of(now, "city")] == cities


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.permutations(CAST))
def test_verdicts_follow_children_wherever_they_move(tmp_path_factory, order):
    workspace, facts = Workspace(tmp_path_factory.mktemp("cast")), facts_of({"p": [{"name": "Film", "cast": CAST}]})
    judge(workspace, item_at(facts, "p", "cast.role", child=1), "wrong", "Cook")
    judge(workspace, item_at(facts, "p", "cast", child=2, position=None), "junk")
    judge(workspace, item_at(facts, "p", "cast.role", child=3, position=None), "missed", "Spy")
    now = apply_verdicts(workspace, facts_of({"p": [{"name": "Film", "cast": order}]}), FILM_FIELDS)
    roles = {"Ann": "Self", "Bo": "Cook", "Cy": "Spy"}
    wanted = [{"cast.name": (c["name"],), "cast.role": (roles[c["name"]],)} for c in order if c["name"] in roles]
    assert record_at(now, "p").children_of("cast") == dict(enumerate(wanted))
    (seed,) = verdict_seeds(workspace, "shop", FILM_FIELDS)
    assert seed.children == {"cast": ({"name": ("Bo",), "role": ("Cook",)}, {"name": ("Cy",), "role": ("Spy",)})}
    assert seed.rejected == {"cast.role": ("Self",), "cast.name": ("More…",)}


def test_each_child_is_sampled_with_its_number():
    sample = draw_sample(database(facts_of({"p": [{"name": "Film", "cast": CAST}]})), ["name"], 0)
    assert sorted((item.child, item.value) for item in items_of(sample, field="cast.role")) == [
        (0, "Self"),
        (1, "Self"),
    ]


def test_a_field_renamed_with_an_alias_keeps_its_verdicts_and_its_error_rate(workspace, caplog):
    for item in items_of(assessed(workspace, facts_of(shop(50)))["review_sample"], field="city")[:4]:
        judge(workspace, item, "wrong", "Bath")
    renamed = facts_of({page: [{"name": inn["name"], "town": inn["city"]}] for page, [inn] in shop(50).items()})
    fields = {"name": Field(), "town": Field(aliases=["City"])}
    assert [value for _, value in values_of(apply_verdicts(workspace, renamed, fields), "town")].count("Bath") == 4
    assert {seed.values["town"] for seed in verdict_seeds(workspace, "shop", fields)} == {("Bath",)}
    assert assessed(workspace, renamed, fields=fields)["quality"]["wrong"][0].as_py() == 4
    assert not caplog.text

    fields["town"] = Field()
    assert apply_verdicts(workspace, renamed, fields).equals(renamed)
    assessed(workspace, renamed, fields=fields)
    assert 'no field "city"' in caplog.text
