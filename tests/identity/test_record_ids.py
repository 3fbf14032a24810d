"""Which of today's records and children are yesterday's."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from merge.merge_records import FIELDS, page_facts, shop

from untemplate.engine.identity import carry_ids, with_ids
from untemplate.schemas.fields import Field

FILM = {"name": Field(), "cast": Field(type="records", fields={"name": Field(), "role": Field()})}


def ids(facts, of="record_id", field="name"):
    """By place."""
    return {(row["page"], row["record"], row["child"]): row[of] for row in facts.to_pylist() if row["field"] == field}


def continued(before, after, fields=FIELDS, **options):
    """For each row of the later list, its row in the earlier one, or None."""
    old = with_ids(page_facts({"list": before}), fields)
    rows = {record_id: place[1] for place, record_id in ids(old).items()}
    new = ids(carry_ids(old, page_facts({"list": after}), fields, **options))
    assert len(set(new.values())) == len(after)
    return [rows.get(new["list", row, None]) for row in range(len(after))]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 30), unique=True, min_size=1), st.sets(st.integers(0, 30)), st.integers(1, 7))
def test_rows_keep_their_ids_as_they_move_between_pages_and_change(order, edited, rows_a_page):
    old = with_ids(page_facts({"1": [shop(n, price="5") for n in range(20)]}), FIELDS)
    rows = [shop(n, price=str(n), **({"street": "Elsewhere"} if n in edited else {})) for n in order]
    pages = {str(at): rows[at : at + rows_a_page] for at in range(0, len(rows), rows_a_page)}
    before, after = ids(old), ids(carry_ids(old, page_facts(pages), FIELDS))
    for at, number in enumerate(order):
        record_id = after[str(at - at % rows_a_page), at % rows_a_page, None]
        assert record_id == before["1", number, None] if number < 20 else record_id not in before.values()


@pytest.mark.parametrize("name", ["Harbour Inn", "海港客栈"])
def test_a_row_that_is_gone_does_not_pass_its_id_to_another_of_its_name(name):
    first, second = {"name": name, "price": "1"}, {"name": name, "price": "50"}
    assert continued([first, second], [second]) == [1]
    assert continued([first | {"code": "11"}], [first | {"code": "12"}, shop(1)]) == [None, None]


@pytest.mark.parametrize("name", ["Harbour Inn", "海港客栈"])
def test_a_new_row_with_only_the_name_of_one_that_left_is_another_record(name):
    others, gone = [shop(n) for n in range(4)], {"name": name, "street": "1 Quay", "price": "5"}
    assert continued([gone, *others], [gone | {"street": "黄河路9号", "price": "8"}, *others]) == [None, 1, 2, 3, 4]
    for change in ({"street": "黄河路9号"}, {"price": "8"}):
        assert continued([gone, *others], [*others, gone | change]) == [1, 2, 3, 4, 0]


def test_rows_keep_their_ids_when_a_whole_list_is_misread_but_for_its_names():
    rows = [{"name": shop(n)["name"], "street": f"{n} Quay", "price": str(n)} for n in range(4)]
    assert continued(rows, [row | {"street": "Map", "price": "99"} for row in rows]) == [0, 1, 2, 3]


def test_a_row_with_its_id_is_known_under_a_name_that_other_rows_have_too():
    rows = [{"name": shop(n)["name"], "street": f"{n} Quay", "code": f"1{n}", "price": f"{n}"} for n in range(4)]
    masked = [row | {"name": "Members only"} for row in rows]
    assert continued(rows, [masked[0] | {"street": "黄河路9号"}, *masked[1:]]) == [0, 1, 2, 3]


def test_the_next_of_a_series_is_another_record_but_a_mended_spelling_is_not():
    others = [shop(n, tag="open") for n in range(5)]
    old = [{"name": "Night Watch 1", "tag": "open", "price": "7"}, {"name": "Harbuor Lights", "price": "8"}]
    new = [{"name": "Night Watch 2", "tag": "open", "price": "7"}, {"name": "Harbour Lights", "price": "8"}]
    assert continued(old + others, new + others)[:2] == [None, 1]


def test_rows_are_known_when_their_fields_are_swapped_or_only_their_rules_change():
    rows = [shop(n) for n in range(4)]
    swapped = [row | {"name": row["street"], "street": row["name"]} for row in reversed(rows)]
    assert continued(rows, swapped) == [3, 2, 1, 0]
    misread = [{"name": f"Offer {n}"} for n in range(4)]
    assert continued(rows, misread) == [None] * 4
    assert continued(rows, misread, unchanged_pages={"list"}) == [0, 1, 2, 3]


def test_a_record_that_returns_has_its_id_again_even_if_it_was_edited_before_it_left():
    first = with_ids(page_facts({"p": shop(1)}), FIELDS)
    edited = carry_ids(first, page_facts({"p": shop(1, street="Elsewhere")}), FIELDS)
    away = carry_ids(edited, page_facts({"q": shop(2)}), FIELDS)
    back = carry_ids(away, page_facts({"p": shop(1, street="Elsewhere", price="9")}), FIELDS, departed=edited)
    assert ids(back) == ids(first)


def test_a_child_that_is_gone_does_not_pass_its_id_to_its_sibling():
    cast = [{"name": "Ann Lee", "role": "Cook"}, {"name": "Ann Lee", "role": "Spy"}, {"name": "Bo", "role": "Self"}]
    old = with_ids(page_facts({"p": {"name": "Film", "cast": cast}}), FILM)
    new = carry_ids(old, page_facts({"p": {"name": "Film", "cast": [cast[2] | {"role": "Host"}, cast[1]]}}), FILM)
    before, after = (list(ids(facts, "child_id", "cast.name").values()) for facts in (old, new))
    assert after == [before[2], before[1]]
