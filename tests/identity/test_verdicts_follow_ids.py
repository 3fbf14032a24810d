"""A verdict touches its own record or child, wherever that goes, and no other."""

import pytest
from review.review_facts import FIELDS, database, facts_of, item_at, judge, values_of

from untemplate.engine.identity import carry_ids, with_ids
from untemplate.schemas.fields import Field
from untemplate.warehouse import Workspace
from untemplate.warehouse.verdicts import apply_verdicts, judged_facts, verdict_seeds
from untemplate.warehouse.verdicts.current import current_verdicts
from untemplate.warehouse.verdicts.records import find_again, judged_pages

INN = {"name": "Inn", "city": "Bath", "price": "$10"}
FILM = {"name": Field(), "cast": Field(type="records", fields={"name": Field(), "role": Field()})}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def test_junk_that_leaves_takes_no_row_of_its_name_along_and_is_junk_again_when_it_returns(workspace):
    junk = INN | {"price": "$1"}
    first = with_ids(facts_of({"p": [junk, INN]}), FIELDS)
    judge(workspace, item_at(first, "p", None, position=None), "junk")
    second = carry_ids(first, facts_of({"p": [INN]}), FIELDS)
    assert values_of(apply_verdicts(workspace, second, FIELDS), "price") == [(0, "$10")]
    assert find_again(database(second), [current_verdicts(workspace, FIELDS)[0].item.record]) == [None]
    third = carry_ids(second, facts_of({"p": [INN, junk]}), FIELDS, departed=judged_facts(workspace, "shop", FIELDS))
    assert values_of(apply_verdicts(workspace, third, FIELDS), "price") == [(0, "$10")]


def test_a_junk_child_that_leaves_takes_no_sibling_along(workspace):
    cast = [{"name": "Ann", "role": "Cook"}, {"name": "Ann", "role": "Spy"}]
    first = with_ids(facts_of({"p": [{"name": "Film", "cast": cast}]}), FILM)
    judge(workspace, item_at(first, "p", "cast", child=0, position=None), "junk")
    assert values_of(apply_verdicts(workspace, first, FILM), "cast.role") == [(0, "Spy")]
    second = carry_ids(first, facts_of({"p": [{"name": "Film", "cast": cast[1:]}]}), FILM)
    assert values_of(apply_verdicts(workspace, second, FILM), "cast.role") == [(0, "Spy")]


def test_corrections_of_a_name_and_then_of_another_field_follow_their_row_to_the_next_page(workspace):
    first = with_ids(facts_of({"1": [INN]}), FIELDS)
    judge(workspace, item_at(first, "1", "name"), "wrong", "The Old Inn")
    judge(workspace, item_at(apply_verdicts(workspace, first, FIELDS), "1", "city"), "wrong", "Wells")
    second = carry_ids(first, facts_of({"1": [{"name": "New"}], "2": [INN | {"price": "$12"}]}), FIELDS)
    assert judged_pages(current_verdicts(workspace, FIELDS), [second]) == {("shop", "2")}
    mended = apply_verdicts(workspace, second, FIELDS)
    assert values_of(mended, "name") + values_of(mended, "city") == [(0, "New"), (0, "The Old Inn"), (0, "Wells")]
    judge(workspace, item_at(mended, "2", "price"), "wrong", "$11")
    [seed] = verdict_seeds(workspace, "shop", FIELDS)
    assert (seed.page, seed.values) == ("2", {"name": ("The Old Inn",), "city": ("Wells",), "price": ("$11",)})
