import random
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from merge.merge_records import FIELDS, facts_of, groups, ids, merged, shop, shops, slipped

from untemplate.engine.merge import merge
from untemplate.engine.merge.match import blocking, profiles
from untemplate.schemas.fields import Field


def test_ten_records_are_enough():
    result = merged({"a": shops(range(5)), "b": [*map(slipped, range(3)), *shops([10, 11])]})
    assert groups(result) == [[("a", n), ("b", n)] for n in range(3)]


@pytest.mark.parametrize("size", [0, 1, 2, 10, 300])
def test_a_site_without_duplicates_keeps_every_record(size):
    assert len(merged({"a": shops(range(size))}).entities) == size


@pytest.mark.parametrize(("size", "repeated"), [(7, 3), (300, 2), (300, 100)])
def test_duplicates_within_one_site_merge(size, repeated):
    result = merged({"a": [*shops(range(size)), *map(slipped, range(repeated))]})
    assert groups(result) == [[("a", n), ("a", size + n)] for n in range(repeated)]


def test_neighbours_at_one_address_and_phone_stay_apart():
    records = [*shops(range(200)), *(shop(n, name=f"{shop(n)['name'].split()[0]} Terrace") for n in range(3))]
    result = merged({"a": records, "b": records})
    assert groups(result) == [[("a", n), ("b", n)] for n in range(203)]


@pytest.mark.parametrize(
    "name", ["Acme Zoom X{}00 Digital Camera", "Collected Letters, Volume {}", "北京市第{}中学", "Item {}"]
)
def test_names_that_differ_by_a_number_are_different_things(name):
    records = [{"name": name.format(n), "tag": "common"} for n in range(1, 41)]
    result = merged({"a": records[:30], "b": records[20:]})
    assert groups(result) == [[("a", 20 + n), ("b", n)] for n in range(10)]


@pytest.mark.parametrize(
    "names",
    [
        ("Velorin 1.5 mg Tablets", "Velorin 15 mg Tablets"),
        ("Learning C++ in a Week", "Learning C# in a Week"),
        ("Winter War, Part II: The Siege", "Winter War, Part Three: The Siege"),
        ("北京市第十二中学", "北京市第二十中学"),
    ],
)
def test_names_equal_but_for_a_number_stay_apart_although_all_else_agrees(names):
    a, b = ([shop(0, name=name), *shops(range(1, 10))] for name in names)
    assert groups(merged({"a": a, "b": b})) == [[("a", n), ("b", n)] for n in range(1, 10)]


def test_numerals_and_linking_words_are_spellings_and_a_shared_id_outweighs_a_number():
    pairs = [("Wolf Tales X", "Wolf Tales 10"), ("The University of Texas at Tyler", "University of Texas, Tyler")]
    lenses = [{"name": f"Lens {number}", "code": "LX-7204"} for number in (50, 51)]
    a, b = ([*({"name": pair[side]} for pair in pairs), lenses[side]] for side in (0, 1))
    assert groups(merged({"a": a, "b": b})) == [[("a", n), ("b", n)] for n in range(3)]


def test_a_sequel_or_another_vowel_mark_is_another_name():
    pairs = [("Harbour Lights", "Harbour Lights II"), ("नया मिल बाज़ार", "नया मेल बाज़ार"), ("ร้านข้าวมันไก่", "ร้านข่าวมันไก่")]
    records = [{"name": name} for pair in pairs for name in pair]
    assert groups(merged({"a": records, "b": records})) == [[("a", n), ("b", n)] for n in range(6)]


def test_volumes_of_a_series_stay_apart():
    lands = ["Germany", "Ireland", "Portugal", "Norway", "Greece", "Turkey"]
    guides = [shop(0, name=f"Rambling Rick's Complete Walking Guide to {land} with Maps") for land in lands]
    found = groups(merged({"a": [*guides[:4], *shops(range(1, 30))], "b": [*guides[2:], *shops(range(1, 30))]}))
    assert found[:2] == [[("a", 2), ("b", 0)], [("a", 3), ("b", 1)]]
    assert len(found) == 31


def test_one_street_in_two_towns_is_two_places():
    branches = [shop(n // 2, phone=None, tag=town) for n, town in enumerate(["Aston", "Bexley", "Crewe", "Derby"])]
    records = [*branches, *(shop(n, phone=None, tag="Aston") for n in range(2, 8))]
    assert groups(merged({"a": records, "b": records})) == [[("a", n), ("b", n)] for n in range(10)]


def test_unrelated_sites_give_no_merges_although_their_fields_agree_by_chance():
    rng = random.Random(0)

    def record(number):
        landlord = shop(rng.randrange(150))
        return shop(number, street=landlord["street"], phone=landlord["phone"], price=str(rng.randint(1, 20)))

    assert groups(merged({f"s{site}": [record(1000 + site * 10 + n) for n in range(10)] for site in range(36)})) == []


def test_a_rare_agreement_counts_for_more_than_a_common_one():
    def site(numbers, street):
        branches = [shop(n, name="Burger Barn") for n in numbers]
        return [{"name": "Burger Barn", "street": street}, {"name": "Zanzibar Quince", "street": street}, *branches]

    result = merged({"a": site(range(30), None), "b": site(range(30, 60), "1 Mill Lane")})
    assert groups(result) == [[("a", 1), ("b", 1)]]


def test_names_alone_match_although_none_is_ever_equal():
    a = [{"name": shop(n)["name"]} for n in range(200)]
    b = [{"name": shop(n)["name"] + " - Opening Hours and Reviews"} for n in range(100, 300)]
    assert groups(merged({"a": a, "b": b})) == [[("a", 100 + n), ("b", n)] for n in range(100)]


def test_products_worded_differently_match_by_their_model_codes():
    codes = [f"{letters}{n}" for letters in ("LX", "FP", "ZS", "TS", "GH") for n in range(1, 25)]
    a = [{"name": f"Acme {code} 10 MP Digital Camera with 3x Optical Zoom and 5 Scene Modes"} for code in codes[:80]]
    b = [{"name": f"Acme Compact Camera {code}, Point & Shoot, 10 Megapixel"} for code in codes[40:]]
    assert groups(merged({"a": a, "b": b})) == [[("a", 40 + n), ("b", n)] for n in range(40)]


def test_chinese_names_match_across_scripts_but_not_across_one_character():
    simplified = ["东方饺子馆", "老张烧鸡店", "绿叶素食馆", "龙凤大酒楼", "红星面馆"]
    traditional = ["東方餃子館", "老張燒雞店", "綠葉素食館（总店）", "龍鳳大酒樓", "红旗面馆"]
    phones = [shop(n)["phone"] for n in range(6)]
    a = [{"name": name, "phone": phone} for name, phone in zip(simplified, phones[:5], strict=True)]
    b = [{"name": name, "phone": phone} for name, phone in zip(traditional, [*phones[:4], phones[5]], strict=True)]
    assert groups(merged({"a": a, "b": b})) == [[("a", n), ("b", n)] for n in range(4)]


def test_equal_names_under_different_ids_stay_apart():
    records = [{"name": "市辖区" if n % 2 else "城关镇", "code": str(110100 + n)} for n in range(100)]
    assert groups(merged({"a": records})) == []
    assert groups(merged({"a": records, "b": records})) == [[("a", n), ("b", n)] for n in range(100)]


def test_a_record_without_an_id_does_not_bridge_conflicting_ids():
    others = shops(range(1, 20))
    result = merged({"a": [shop(0, code="1"), *others], "b": [shop(0), *others], "c": [shop(0, code="2"), *others]})
    assert ids(result)["a", 0] != ids(result)["c", 0]
    [doubt] = result.doubtful.to_pylist()
    assert {doubt["left_entity_id"], doubt["right_entity_id"]} == {ids(result)["a", 0], ids(result)["c", 0]}


def test_one_bad_link_does_not_chain_two_entities():
    sites = {site: shops(range(30)) for site in "abc"}
    found = ids(
        merged(sites | {"d": [shop(0, phone=shop(1)["phone"], street=shop(1)["street"]), *shops(range(2, 30))]})
    )
    assert found["a", 0] == found["b", 0] == found["c", 0] != found["a", 1] == found["b", 1] == found["c", 1]


def test_a_reviewer_overrules_the_model_both_ways():
    sites = {"a": shops(range(10)), "b": [*shops(range(9)), shop(50)]}
    result = merged(sites, same=[(("a", 9), ("b", 9))], different=[(("a", 0), ("b", 0))])
    assert groups(result) == [[("a", n), ("b", n)] for n in range(1, 10)]


def test_records_called_different_do_not_meet_through_a_third_or_as_repeats():
    sites = {"a": [shop(0), *shops(range(10))], "b": shops(range(10))}
    found = ids(merged(sites, different=[(("a", 0), ("a", 1))]))
    assert found["a", 0] != found["a", 1]


@pytest.mark.slow
def test_a_verdict_on_a_vanished_record_is_harmless():
    sites = {"a": shops(range(5)), "b": shops(range(5))}
    assert ids(merged(sites, same=[(("a", 0), ("gone", 0))])) == ids(merged(sites))


@pytest.mark.slow
def test_generated_books_match_without_comparing_all_pairs(monkeypatch):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/merge_scaling.py"))
    candidates = []

    def spy(*arguments):
        candidates.append(blocking.candidate_pairs(*arguments))
        return candidates[-1]

    monkeypatch.setattr(profiles, "candidate_pairs", spy)
    members = merge(benchmark["generate"](3000, 3), benchmark["FIELDS"]).members
    assert benchmark["pair_f1"](members["page"], members["entity_id"]) > 0.99
    assert len(candidates[0].left) <= 10 * len(members)


# Few values, so that records collide in every way.
values = {
    "name": ["Red Fox", "Red Fox Inn", "Rad Fox", "Blue Heron", "★", "红狐", ""],
    "street": ["1 Elm St", "1 Elm Street", "2 Elm St", "-"],
    "phone": ["555 010 0100", "010 0100", "none"],
    "code": ["1", "2", "3"],
    "tag": [["x"], ["x", "y"], ["y", "x", "y"]],
    "price": ["$0", "-5", "5.00", "free"],
    "opened": ["2010", "2010-02", "2010-02-30", "3 Feb 2010"],
}
choices = {name: st.sampled_from(options) for name, options in values.items()}
records = st.fixed_dictionaries({}, optional=choices).filter(bool)
any_sites = st.dictionaries(st.sampled_from("abc"), st.lists(records, max_size=6))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=20, derandomize=True, deadline=None)
@given(any_sites)
def test_any_records_are_all_kept_with_one_id_an_entity_in_any_order_of_facts(sites):
    facts = facts_of(sites)
    result = merge(facts, FIELDS)
    assert len(result.members) == sum(map(len, sites.values()))
    assert len(result.values) == len(facts)
    assert sorted(result.entities["entity_id"].to_pylist()) == sorted(set(ids(result).values()))
    for places in groups(result):
        assert len({sites[site][index].get("code") for site, index in places} - {None}) <= 1
    assert merge(facts[::-1] if len(facts) else facts, FIELDS) == result


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_order_of_rows_and_sites_changes_nothing(seed):
    rng = random.Random(seed)
    fields = {"name": Field(core=True), "street": Field()}

    def record():
        name = " ".join(rng.sample(["red", "blue", "fox", "heron", "olive", "garden", "inn", "cafe"], 3))
        return {"name": name, "street": f"{rng.randint(1, 9)} {rng.choice(['Elm', 'Ash'])} Street"}

    def entities(sites):
        found = ids(merged(sites, fields))
        return sorted((entity, site, str(sites[site][index])) for (site, index), entity in found.items())

    sites = {site: [record() for _ in range(100)] for site in "abc"}
    assert entities({site: rng.sample(sites[site], 100) for site in "cab"}) == entities(sites)
