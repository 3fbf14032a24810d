import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from merge.merge_records import groups, merged, shop

from untemplate.engine.merge.fuse.children import match_children
from untemplate.schemas.fields import Field

CHILD = {"name": Field(), "roles": Field(many=True), "age": Field(type="integer"), "fee": Field(type="money")}
FIELDS = {"name": Field(), "street": Field(), "phone": Field(type="phone"), "cast": Field(type="records", fields=CHILD)}


def cast_of(*lists, fields=FIELDS):
    result = merged({f"site{n}": [shop(0, cast=children)] for n, children in enumerate(lists)}, fields)
    [children] = result.entities["cast"].to_pylist()
    return [{name: value for name, value in child.items() if value is not None} for child in children]


def test_children_are_a_typed_column_and_a_table_in_their_order():
    cast = [{"name": "Zoe Quill", "roles": ["Ada", "Eve"], "age": "31"}, {"name": "Al Brandt"}]
    result = merged({"a": [shop(0, cast=cast), shop(1)]}, FIELDS)
    [film] = [row for row in result.entities.to_pylist() if row["cast"]]
    zoe = {"name": "Zoe Quill", "roles": ["Ada", "Eve"], "age": 31, "fee": None}
    assert film["cast"] == [zoe, {"name": "Al Brandt", "roles": None, "age": None, "fee": None}]
    assert result.children["cast"].to_pylist() == [
        {"entity_id": film["entity_id"], "position": position} | child for position, child in enumerate(film["cast"])
    ]
    assert result.children["cast"].schema.field("age").type == pa.int64()


def test_children_of_two_sites_are_matched_and_fill_each_others_gaps():
    a = [{"name": "Zoe Quill", "roles": ["Ada"]}, {"name": "Al Brandt"}, {"name": "Mia Torsen"}]
    b = [{"name": "Ivo Lund"}, {"name": "ZOE QUILL", "age": "31"}]
    assert cast_of(a, b) == [a[0] | {"age": 31}, a[1], a[2], b[0]]
    values = merged({"a": [shop(0, cast=a)], "b": [shop(0, cast=b)]}, FIELDS).values.to_pylist()
    assert [(row["value"], row["child"]) for row in values if (row["site"], row["field"]) == ("b", "cast.name")] == [
        ("Ivo Lund", 3),
        ("ZOE QUILL", 0),
    ]


def test_a_preferred_site_gives_the_list_and_others_only_fill_it():
    fields = FIELDS | {"cast": Field(type="records", fields=CHILD, prefer=("site1",))}
    a, b = [{"name": "Al Brandt"}, {"name": "Zoe Quill", "age": "30", "fee": "5"}], [{"name": "Zoe Quill", "age": "31"}]
    assert cast_of(a, b, fields=fields) == [{"name": "Zoe Quill", "age": 31, "fee": 5}]


def test_records_that_differ_only_in_their_children_are_not_exact_repeats():
    threads = [{"name": "Help", "cast": [{"name": shop(n)["name"]}, {"name": shop(n + 50)["name"]}]} for n in range(30)]
    assert groups(merged({"a": threads}, FIELDS)) == []


def positions(*lists):
    children = [[{name: {text.lower(): text} for name, text in child.items()} for child in some] for some in lists]
    return match_children(children, {"name": Field(), "size": Field(), "sku": Field(type="id")}, [True] * len(lists))


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        *((name, True) for name in ["Quill, Zoe", "Zoe Qiull", "Z. Quill", "佐伊·奎尔 Zoe Quill", "Zoe Qu…"]),
        *((name, False) for name in ["Zoe Quill II", "Max Quill", "Zoe"]),
    ],
)
def test_a_respelled_name_is_the_same_child(other, is_same):
    assert positions([{"name": "Zoe Quill"}], [{"name": other}]) == [[0], [0 if is_same else 1]]


@pytest.mark.parametrize("names", [("Blue", "Light Blue"), ("Tablets 1.5 mg", "Tablets 15 mg"), ("张伟", "张伟明")])
def test_alike_variants_stay_apart(names):
    assert positions(*([{"name": name}] for name in names)) == [[0], [1]]


def test_a_recurring_name_needs_the_other_fields_and_an_id_settles_it():
    shirts = [{"name": "Shirt", "size": size} for size in "SML"]
    assert positions(shirts[:2], [shirts[2], shirts[1]]) == [[0, 1], [2, 1]]
    ours, theirs = [{"name": "Red", "sku": "1"}], [{"name": "Red", "sku": "2"}, {"name": "Rot", "sku": "1"}]
    assert positions(ours, theirs) == [[0], [1, 0]]


child = st.fixed_dictionaries(
    {}, optional={"name": st.sampled_from(["Ann Lee", "A. Lee", "Bo"]), "size": st.sampled_from("SM")}
).filter(bool)


@pytest.mark.slow
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(child, max_size=5), min_size=1, max_size=3))
def test_no_child_is_lost_and_a_list_given_again_adds_none(lists):
    found = positions(*lists, lists[0])
    assert all(len(set(some)) == len(some) and -1 not in some for some in found)
    assert positions(lists[0], lists[0]) == [list(range(len(lists[0])))] * 2
