import random

import pytest
from merge.merge_records import entity_at, facts_of, groups, merged, shop, word

from untemplate.engine.merge import merge
from untemplate.engine.merge.proposal import propose_key
from untemplate.schemas.fields import Field

ID = Field(type="id")
FILMS = {"title": Field(), "year": Field(type="integer"), "genre": Field(), "code": ID}


def film(number, title_of=None, **changes):
    """With `title_of`, the title is in another language."""
    rng = random.Random(number)
    title = shop(number if title_of is None else title_of)["name"]
    record = {"title": title, "year": str(rng.randint(1950, 2020)), "code": f"fm{rng.randrange(10**6, 10**7)}"}
    return {name: value for name, value in (record | changes).items() if value is not None}


def paired(numbers, offset=0):
    return [[("a", n + offset), ("b", n)] for n in numbers]


@pytest.mark.parametrize(("size", "year"), [(1, {}), (1, {"year": None}), (30, {})])
def test_an_equal_id_joins_whatever_the_names(size, year):
    a = [film(n, genre="Drama") for n in range(size)]
    b = [film(n, title_of=100 + n, genre="剧情", **year) for n in range(size)]
    assert groups(merged({"a": a, "b": b}, FILMS)) == paired(range(size))


def test_a_record_without_an_id_joins_through_either_name():
    a = [film(n) for n in range(10)]
    b = [film(n, title_of=100 + n) for n in range(10)]
    c = [film(n, title_of=n + 100 * (n % 2), code=None) for n in range(10)]
    assert groups(merged({"a": a, "b": b, "c": c}, FILMS)) == [[(site, n) for site in "abc"] for n in range(10)]


def test_ids_that_look_counted_join_once_another_field_vouches_for_them():
    a = [film(n, code=str(n + 1)) for n in range(10)]
    b = [film(n, title_of=100 + n, code=str(n + 1)) for n in range(10)]
    assert groups(merged({"a": a, "b": b}, FILMS)) == paired(range(10))


@pytest.mark.parametrize("year", [{}, {"year": None}])
@pytest.mark.parametrize("code", ["{}", "SKU-{:06}"])
def test_the_sites_own_counters_neither_join_nor_part(code, year):
    a, b = ([film(start + n, code=code.format(n + 1), **year) for n in range(12)] for start in (0, 8))
    assert groups(merged({"a": a, "b": b}, FILMS)) == paired(range(4), offset=8)


@pytest.mark.parametrize(("placeholder", "holders"), [("N/A", 1), ("0000000", 1), ("暂无", 2), ("4000000001", 4)])
def test_a_placeholder_neither_joins_nor_parts(placeholder, holders):
    a = [film(n, code=placeholder) if n < holders else film(n) for n in range(10)]
    b = [film(0), *(film(100 + n, code=placeholder) for n in range(holders))]
    assert groups(merged({"a": a, "b": b}, FILMS)) == paired([0])


def test_a_code_that_a_site_gives_to_many_things_joins_none():
    a, b = ([film(start + n, code=f"STUDIO-{n % 5 * 7919}") for n in range(20)] for start in (0, 15))
    assert groups(merged({"a": a, "b": b}, FILMS)) == paired(range(5), offset=15)


def test_a_postcode_joins_nothing_even_on_two_records():
    sites = {site: [{"name": shop(n)["name"], "town": "Aston", "postcode": "SW1A 1AA"}] for n, site in enumerate("ab")}
    assert groups(merged(sites, {"name": Field(), "town": Field(), "postcode": ID})) == []


def test_a_shared_id_outranks_each_shops_own_stock_number():
    a, b = ([film(n, title_of=n + start, sku=f"{start}-{n * 977}") for n in range(5)] for start in (0, 100))
    assert groups(merged({"a": a, "b": b}, FILMS | {"sku": ID})) == paired(range(5))


def test_records_named_in_different_fields_meet_through_one_that_has_both():
    fields = {"title_zh": Field(), "title": Field(), "year": Field(type="integer")}
    chinese = ["盐园旧事", "纸潮", "冬日账本", "九盏灯笼"]
    english = [film(n, code=None) for n in range(4)]
    both = [record | {"title_zh": title} for record, title in zip(english, chinese, strict=True)]
    sites = {"a": both, "b": english, "c": [{"title_zh": film["title_zh"], "year": film["year"]} for film in both]}
    assert groups(merged(sites, fields)) == [[(site, n) for site in "abc"] for n in range(4)]


def test_a_list_keeps_phones_that_differ_only_in_area_or_country():
    phones = ["(212) 555-0104", "+1 212 555 0104", "(312) 555-0104", "+1 800 123 4567", "+44 800 123 4567"]
    result = merged(
        {"a": [{"name": "Acme", "phones": phones}]}, {"name": Field(), "phones": Field(type="phone", many=True)}
    )
    assert entity_at(result, ("a", 0))["phones"] == [phones[0], *phones[2:]]


@pytest.mark.parametrize(("sites", "size"), [(2, 1), (20, 1), (20, 5)])
def test_common_values_never_outweigh_different_names_and_addresses(sites, size):
    rng = random.Random(sites)
    counts = {name: Field(type="integer") for name in ("bedrooms", "bathrooms", "floors", "garages")}

    def home():
        rooms = rng.randint(1, 3) if sites > 2 else 2
        place = {"name": f"Flat in {word(rng)}", "street": f"{rng.randint(1, 99)} {word(rng)} Road", "kind": "Flat"}
        return place | dict.fromkeys(counts, str(rooms))

    fields = {"name": Field(), "street": Field(), "kind": Field()} | counts
    assert groups(merged({f"s{n}": [home() for _ in range(size)] for n in range(sites)}, fields)) == []


def test_colours_of_one_model_on_many_small_sites_stay_apart():
    records = [
        {"name": f"Acme Snap {code} Compact Digital Camera with Zoom ({colour})", "price": str(100 + 9 * n)}
        for n, code in enumerate(["LX310", "FP720", "ZS455", "TS980", "GH162"])
        for colour in ("Red", "Blue", "Black", "Silver")
    ]
    random.Random(0).shuffle(records)
    assert groups(merged({f"s{n}": records[n::10] for n in range(10)})) == []


def test_never_keeps_every_record():
    result = merge(facts_of({"a": [film(0), film(0)], "b": [film(0)]}), FILMS, by="never")
    assert (len(result.entities), len(result.doubtful)) == (3, 0)


def test_a_key_joins_the_records_that_agree_on_all_of_it_and_no_others():
    a = [film(0), film(1), film(2, code=None), film(3, code="n/a")]
    b = [film(0, title_of=9, code=film(0)["code"].upper()), film(1, year="1900"), a[2], a[3]]
    result = merge(facts_of({"a": a, "b": b}), FILMS, by=("code", "year"))
    assert groups(result) == paired([0])
    assert entity_at(result, ("b", 0))["year"] == int(film(0)["year"])


def test_a_key_is_proposed_only_if_it_tells_records_apart_and_sources_share_it():
    def source(numbers, shop_code):
        codes = {"code": [film(n)["code"] for n in numbers], "sku": [f"{shop_code}{n:05}" for n in numbers]}
        return codes | {"brand": ["BRAND-1" for _ in numbers], "row": [str(n) for n in numbers]}

    fields = dict.fromkeys(["row", "brand", "sku", "code"], ID)
    assert propose_key(fields, [source(range(9), "A"), source(range(5, 15), "B")]) == "code"
    assert propose_key(fields, [source(range(9), "A"), source(range(20, 30), "B")]) is None
