"""Data as frameworks embed it. frameworks/make.mjs wrote the pages, with each framework's own serialiser."""

import html
import json
from pathlib import Path

import pytest

import untemplate
from untemplate.engine.page.document import parse
from untemplate.engine.page.embedded import data_text
from untemplate.engine.page.view import PageView

MADE = json.loads((Path(__file__).parent / "frameworks" / "pages.json").read_text(encoding="utf-8"))
PLACES = MADE["places"]
PAGES = MADE["pages"] | {
    "attribute": [f'<div data-page="{html.escape(json.dumps({"props": {"place": place}}))}"></div>' for place in PLACES]
}


def texts(markup, path, css="script"):
    return [node.text() for node in PageView(parse(markup)).select(css, path)]


@pytest.mark.parametrize("framework", MADE["pages"])
def test_every_value_of_the_place_is_read(framework):
    for place, markup in zip(PLACES, PAGES[framework], strict=True):
        for key in ("id", "name", "phone", "price", "about"):
            assert texts(markup, f"..place.{key}") == ([str(place[key])] if place[key] else []), key
        assert texts(markup, "..place.tags") == place["tags"]
        assert texts(markup, "..place.town.name") == [place["town"]["name"]]


@pytest.mark.parametrize("framework", ["next", "nuxt2", "nuxt3", "sveltekit", "react_router"])
def test_dates_sets_maps_and_cycles(framework):
    paths = ("opened", "rooms", "hours.mon", "menu.title")
    found = [texts(PAGES[framework][1], f"..place.{path}") for path in paths]
    assert found == [["2020-02-03T00:00:00.000Z"], ["hall"], ["9-17"], ["Lunch"]]


@pytest.mark.parametrize("framework", PAGES)
def test_a_learned_rule_never_takes_another_records_value(framework):
    """The last two pages have another place first, and the very last place has no phone."""
    pages = [
        f"<html><body><h1>{html.escape(place['name'])}</h1>{markup}</body></html>"
        for place, markup in zip(PLACES, PAGES[framework], strict=True)
    ]
    seeds = [{"name": place["name"], "phone": place["phone"]} for place in PLACES[:3]]
    wrapper = untemplate.learn(pages[:4], seeds, {"name": {}, "phone": {"type": "phone"}})
    assert [wrapper.extract(page)[0].get("phone") for page in pages] == [place["phone"] for place in PLACES]


@pytest.mark.parametrize("framework", PAGES)
def test_seeds_can_be_searched_for_in_the_data(framework):
    assert "青石小馆" in data_text(parse(PAGES[framework][2]))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (r"var a = {b: 'x \x26 \u{1F35C} \101" + "\\\ny'}", ["x & 🍜 Ay"]),
        ("var a = {b: 'one' + \" two\", c: 1}", ["one two"]),
        ("var a = {b: [1 + 2, price, f(3), `${x}`, -.5, 2e3, 0x10, 7n, !0]}", ["-0.5", "2000", "16", "7", "true"]),
        ("$(function () { show(1, {/* first */ b: `x`,}) })", ["x"]),
        ("app({data() { return {b: 'x'} }})", ["x"]),
        ("// a = {b: 'comment'}\nvar s = \"= {b: 'string'}\"", []),
        ("a = JSON.parse(decodeURIComponent('%7B%22b%22%3A%22x%22%7D'))", ["x"]),
        ('a = {"body": "{\\"b\\": \\"x\\"}"}', ["x"]),
        ("a = {b: 'x' c: 'y'}", []),
        ("".join(f"items.push({{b: {n}}});" for n in range(60)), list(map(str, range(60)))),
    ],
    ids=lambda case: str(case)[:20],
)
def test_javascript_gives_what_it_spells_out_and_nothing_else(script, expected):
    assert texts(f"<script>{script}</script>", "..b") == expected


def test_astro_props_lose_their_kinds():
    props = {"place": [0, {"name": [0, "Juniper"], "sizes": [1, [[0, 1], [0, 2]]], "rows": [1, [[1, [[0, 5]]]]]}]}
    markup = f'<astro-island props="{html.escape(json.dumps(props))}"></astro-island>'
    assert texts(markup, "..place.name", "astro-island") == ["Juniper"]
    assert texts(markup, "..place.sizes", "astro-island") == ["1", "2"]


def test_relay_and_apollo_2_references():
    relay = {
        "client:root": {"shop": {"__ref": "s"}},
        "s": {"items": {"__refs": ["i"]}},
        "x": {"n": "0"},
        "i": {"n": "1"},
    }
    old = {"x": {"n": "0"}, "i": {"n": "1"}, "ROOT_QUERY": {"item": {"type": "id", "generated": False, "id": "i"}}}
    for cache in (relay, old):
        assert texts(json.dumps({"state": cache}), "..n") == ["1"]


@pytest.mark.slow
def test_a_value_is_learned_after_many_others():
    words = {f"m{number:x}x": f"Text {number}" for number in range(7_000)}
    pages = [
        f"<h1>{place['name']}</h1><script>state = {json.dumps([words, {'phone': place['phone']}])}</script>"
        for place in PLACES[:3]
    ]
    seeds = [{"name": place["name"], "phone": place["phone"]} for place in PLACES[:2]]
    wrapper = untemplate.learn(pages[:2], seeds, {"name": {}, "phone": {"type": "phone"}})
    assert wrapper.extract(pages[2])[0]["phone"] == PLACES[2]["phone"]
