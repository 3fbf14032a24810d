"""A page is read as a reader sees it."""

import json
import random

import pytest

import untemplate
from untemplate.engine.page.document import parse
from untemplate.engine.page.seen.styles import MOST_SEARCHES
from untemplate.engine.page.view import PageView
from untemplate.engine.template.outline import Outline

START = "The kettle is beaten from one sheet of copper"
WHOLE = f"{START}, and is tinned by hand."


def read(body, css="#v", how="text"):
    view = PageView(parse(f"<!doctype html><body>{body}"))
    return [item.text for node in view.select(css) for item in view.items(node, how, True)]


PRICES = '<div class=offer><p id=v><b class="a x" id=one>$5</b> <b class=b>$9</b></p></div>'


@pytest.mark.parametrize(
    "css",
    [
        ".a{display:none}",
        "/* .b{display:none} */ @import 'x'; .q, #one { VISIBILITY: hidden }",
        ".offer b:first-child{display:none}",
        "b{display:none} .b{display:inline}",
        ".a{display:none!important} #one{display:inline}",
        ".a{position:absolute;left:-9999px}",
        ".a{clip:rect(0, 0, 0, 0)}",
        ".a{height:0;overflow:hidden} .b{height:0}",
        ".a{font-size:0} .b{opacity:0.9} .offer{font-size:0}",
        "@media screen and (min-width: 48em){@supports (color:red){.a{display:none}}} .b::after{display:none}",
        "@media print{.b{display:none}} @media (max-width:600px){.b{display:none}} .a.x{display:none}",
        ".b{display:none} @media (width >= 768px){.b{display:inline} .a{display:none}}",
        '.z:after{content:"}"} .b:hover, .other .b, .b:unknown{display:none} [class~=x]{display:none}',
    ],
)
def test_the_pages_own_sheet_hides_a_decoy(css):
    assert read(f"<style>{css}</style>{PRICES}") == ["$9"]


@pytest.mark.parametrize(
    "head",
    [
        "<noscript><style>.a{display:none}</style></noscript>",
        '<div hidden id="S:1">',
        "<style media=print>.a{display:none}</style>",
        "<style>.a{display:none}</style><style>.a{display:inline}</style>",
        "<style>.a{opacity:0;animation:fade 1s} @keyframes fade{from{opacity:0}}</style>",
        "<style>body, #app{display:none}</style><div id=app><h1>Kettle</h1>",
    ],
)
def test_what_a_reader_does_see_stays(head):
    assert read(head + PRICES) == ["$5 $9"]


@pytest.mark.parametrize("seed", range(20))
def test_the_strongest_rule_decides(seed):
    rng = random.Random(seed)
    strength = {"b": 1, "p b": 2, ".a": 10, "b.x": 11, ".offer .a": 20, "#one": 100, "i": None, ".none .a": None}
    rules = [(rng.choice(list(strength)), rng.random() < 0.5, rng.random() < 0.2) for _ in range(6)]
    css = "".join(f"{on}{{display:{'none' if hides else 'inline'}{'!important' * loud}}}" for on, hides, loud in rules)
    ranked = [(loud, strength[on], at, hides) for at, (on, hides, loud) in enumerate(rules) if strength[on]]
    assert read(f"<style>{css}</style>{PRICES}", "#one") == ([] if ranked and max(ranked)[-1] else ["$5"])


def test_a_long_selector_on_a_deep_page_is_quick_and_right():
    css = "[x] " + "div " * 30 + ".b{display:none}" + "div " * 30 + "b + b ~ i, .offer > p > .a{display:none}"
    assert read(f"<style>{css}</style>{'<div>' * 300}{PRICES}") == ["$9"]


def test_selectors_past_the_limit_are_not_tried():
    css = "".join(f"b[x='{number}']{{display:none}}" for number in range(MOST_SEARCHES)) + "b[id]{display:none}"
    assert read(f"<style>{css}</style>{PRICES}") == ["$5 $9"]


@pytest.mark.parametrize(
    ("markup", "is_struck"),
    [
        ("<s><b id=v>$5</b></s>", True),
        ("<p id=v> <del>$5</del> </p>", True),
        ("<p id=v style='text-decoration: red line-through'>$5</p>", True),
        ("<style>.was b{text-decoration-line:line-through}</style><p class=was><b id=v>$5</b>", True),
        ("<style>b{text-decoration:line-through} #v{text-decoration:none}</style><b id=v>$5</b>", False),
        ("<p id=v><del>$5</del> $4</p>", False),
    ],
)
def test_struck_text(markup, is_struck):
    view = PageView(parse(markup))
    assert view.is_struck(view.select("#v")[0]) == is_struck


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("<ruby>汉<rp>(</rp><rt>hàn</rt><rp>)</rp></ruby><ruby>字<rt>zì</rt></ruby>典", "汉字典"),
        ("730<sup><a href=#note>12</a></sup> g", "730 g"),
        ("730<a href=#note><sup>1</sup></a>", "730"),
        ("Reviews <a href=#reviews>(12)</a>", "Reviews (12)"),
        ("730<sup>1</sup>", "730"),
        ("Ardle<sup>2</sup> Cross<sup>†</sup>", "Ardle Cross"),
        ("40 m<sup>2</sup>, 1<sup>st</sup> floor", "40 m2, 1st floor"),
        ("3×10<sup>8</sup>", "3×10^8"),
        ("1<sup>1</sup>/<sub>2</sub> cups", "1 1/2 cups"),
        ("$12<sup>99</sup>", "$12.99"),
        ("<span class=tooltip>tin<span class=tooltiptext>A soft metal</span></span> lining", "tin lining"),
        ("<span class=tooltip>tin</span> lining<i role=tooltip>A metal</i>", "tin lining"),
        ("Write to <a href=/cdn-cgi/l/email-protection>[email protected]</a>", "Write to"),
        ("Light. <a href=/kettle>Read more »</a>", "Light."),
        ("Add <a href=/salt>more</a> salt", "Add more salt"),
        ('<a data-cfemail="422b022c6c273a232f322e27">[email&#160;protected]</a>', "i@n.example"),
    ],
)
def test_an_aid_is_no_part_of_a_value(markup, value):
    assert read(f"<p id=v>{markup}</p>") == read(f"<p id=v>{markup}</p>", how="line") == [value]


def test_a_footnote_mark_is_no_label():
    view = PageView(parse("<dt>Weight<sup><a href=#n>1</a></sup><dd>730"))
    assert view.label(view.select("dd")[0]) == Outline(view).label(view.select("dd")[0]) == "Weight"


@pytest.mark.parametrize(
    "markup",
    [
        f"<div id=v><p>{START}… <button>Read more</button></p><p hidden>{WHOLE} <button>Show less</button></p></div>",
        f"<p id=v>{START[:-2]}...<a href='javascript:;'>(展开全部)</a></p> <p style=display:none>{WHOLE}</p>",
        f"<div hidden><p>{WHOLE}</p></div><div><p id=v>{START} […]</p></div>",
        f"<p id=v>{START}</p><p hidden>{WHOLE}</p><button>More</button>",
        f"<p id=v>{START}<span>...</span><span hidden>, and is tinned by hand.</span></p><button>Read more</button>",
        f'<h3 id=v><a title="{WHOLE}">{START} ...</a></h3>',
    ],
)
def test_the_whole_text_wins_over_the_clipped_one(markup):
    assert read(markup) == [WHOLE]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [" and more", "…"])
def test_the_seeds_say_whether_a_clipped_text_is_wanted_whole(ending):
    names = ["Heron lamp", "Otter rug", "Bramble pot", "Finch clock"]
    pages = [f'<h1>Model {at}</h1><p class=name title="{name} and more">{name}…</p>' for at, name in enumerate(names)]
    seeds = [{"model": f"Model {at}", "name": name + ending} for at, name in enumerate(names[:3])]
    assert untemplate.learn(pages, seeds).extract(pages[3])[0]["name"] == names[3] + ending


def test_only_its_own_rest_is_added_to_a_text():
    assert read(f"<p id=v>{START}…</p><p hidden>Sold out until the spring, when more will be made.</p>") == [
        f"{START}…"
    ]
    assert read("<p id=v><b>$5</b><b hidden>$9</b></p><a href=#>Read more</a>") == ["$5"]


@pytest.mark.parametrize(
    ("picture", "address"),
    [
        ("<img src=/k.jpg>", ["/k.jpg"]),
        ("<img src=/k-blurred.jpg data-src=/k.jpg>", ["/k.jpg"]),
        ("<img src='data:image/gif;base64,R0' data-original=/k.jpg>", ["/k.jpg"]),
        ("<img src=/spacer.gif><noscript><img src=/k.jpg></noscript>", ["/k.jpg"]),
        ("<img src=/img/no-image.png data-lazy=false>", []),
    ],
)
@pytest.mark.parametrize("how", ["@src", "@data-src"])
def test_a_lazy_picture_gives_its_address_and_never_its_blank(picture, address, how):
    assert read(picture, "body > img", how) == address


def test_a_placeholder_is_no_value():
    assert read("<p>[email protected]<p>{{ item.price }}<p>[sic]", "p") == ["[sic]"]


def test_a_stored_wrapper_reads_what_it_always_did(tmp_path):
    rules = [
        {"field": "tab", "locator": {"css": "p", "visible": True}},
        {"field": "code", "locator": {"css": "script", "path": "..code"}},
    ]
    stored = {"fields": {"tab": {}, "code": {}}, "templates": [{"id": "t", "pages": 1, "rules": rules}]}
    page = (
        "<style>.tab{display:none}</style><p class=tab>Tin<p>Oak</p><script>f(1, {code: 'x'}); a = {code: 'y'}</script>"
    )
    found = []
    for version in (2, 3):
        (tmp_path / "w.json").write_text(json.dumps(stored | {"format": version}))
        untemplate.Wrapper.load(tmp_path / "w.json").save(tmp_path / "w.json")
        found += untemplate.Wrapper.load(tmp_path / "w.json").extract(page)
    assert found == [{"tab": "Tin", "code": "y"}, {"tab": "Oak", "code": "x"}]


@pytest.mark.parametrize("seed", range(20))
def test_learning_and_extraction_see_the_same_text(seed):
    rng = random.Random(seed)
    tags = ["p", "p hidden", "span", "span class=gone", "sup", "rt", "button", "del"]
    texts = [START, f"{START}…", WHOLE, "Read more", "7", " ", "..."]

    def markup(depth):
        if not depth or rng.random() < 0.3:
            return rng.choice(texts)
        return "".join(f"<{tag}>{markup(depth - 1)}</{tag.split()[0]}>" for tag in rng.choices(tags, k=3))

    page = f"<style>.gone{{display:none}}</style><div>{markup(3)}</div>"
    studied = PageView(parse(page))
    Outline(studied)
    for at, node in enumerate(studied.select("div, div *")):
        fresh = PageView(parse(page))
        twin = fresh.select("div, div *")[at]
        assert [item.text for item in studied.items(node, "text", True)] == [
            i.text for i in fresh.items(twin, "text", True)
        ]
