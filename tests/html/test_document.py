import gzip
import json
import random
import sys

import pytest

from untemplate.engine.page.data.pruning import PathEnds
from untemplate.engine.page.document import MAX_DEPTH, MAX_PAGE_BYTES, BadPage, parse
from untemplate.engine.page.text import text_of
from untemplate.engine.page.view import PageView

BAD = {
    "empty": b" \n",
    "binary": gzip.compress(bytes(range(256)) * 9, mtime=0),
    "truncated": b"<html><body><p>The price is 12",
    "oversized": b"x" * (MAX_PAGE_BYTES + 1),
    "too deep": b"<div>" * (MAX_DEPTH + 1),
}


@pytest.mark.parametrize("reason", BAD)
def test_bad_page_names_its_reason(reason):
    with pytest.raises(BadPage, match=reason):
        parse(BAD[reason])


@pytest.mark.parametrize("opening", ["<div>", "<ul><li>", "<table><tr><td>", "<b><i>", "<div/>"])
def test_deep_nesting_is_refused_before_parsing(opening):
    with pytest.raises(BadPage, match="too deep"):
        parse(opening * 100_000)


@pytest.mark.parametrize("before", [1, 500, 930, 940, 2_000])
def test_the_depth_limit_is_exact_wherever_the_deep_part_stands(before):
    start = "<p>x</p>" * before
    assert parse(f"{start}{'<div>' * (MAX_DEPTH - 2)}".encode())
    with pytest.raises(BadPage, match="too deep"):
        parse(f"{start}{'<div>' * (MAX_DEPTH - 1)}".encode())


def test_a_broken_byte_spoils_only_its_own_character():
    page = b'<meta charset="utf-8"><p title="caf\xc3">tea \xe2\x80<b>caf\xc3\xa9</b></p>'
    paragraph = parse(page).css_first("p")
    assert (paragraph.attrs["title"], text_of(paragraph)) == ("caf\ufffd", "tea \ufffdcafé")


@pytest.mark.parametrize("row", ["<tr><td><font>x", "<p>x", "<li><a href=#>x", "<svg><path/></svg>x"])
def test_long_page_with_unclosed_tags_is_not_too_deep(row):
    assert parse(f"<table>{row * 12_000}</table>").text().count("x") == 12_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_mark_leaves_the_head_in_place(encoding):
    assert (
        parse("<html><head><title>书名</title></head></html>".encode(encoding)).css_first("head title").text() == "书名"
    )


def test_text_is_what_a_reader_sees():
    tree = parse("<div><span>$</span>12<script>x</script><br>each&nbsp;<p>day</p><!-- no --></div>")
    assert text_of(tree.css_first("div")) == "$12 each day"


@pytest.mark.parametrize("source", ["{", "[" * 100_000, "[" * 250 + '"deep"' + "]" * 250], ids=len)
def test_broken_or_endless_json_has_no_values(source):
    view = PageView(parse(f"<script type=application/json>{source}</script>"))
    assert not any(node.is_leaf for node in view.select("script", "..*"))


ODD_VALUES = [
    {"@id": "#two"},
    {"@id": "#two", "name": "e"},
    {"label": "Price", "value": ["f", "g"]},
    {"@list": [{"name": "h"}]},
    '{"offers": {"name": "i"}}',
    [["j", None, {"name": "k"}]],
    [[["m", {"offers": {"item": "n"}}]], []],
    {"name": "item", "value": {"offers": "o", "x": {"name": "p"}}},
    {"@id": "#one", "value": "q"},
]


def test_a_path_reaches_json_within_a_long_text_of_flight_data():
    inner = json.dumps({"job": {"name": "Welder"}})
    stream = f'1:T{len(inner):x},{inner}0:{{"page":{{"source":"$1"}}}}\n'
    tree = parse(f"<script>self.__next_f.push({json.dumps([1, stream])})</script>")
    view = PageView(tree, "", PathEnds.of(["..job.name"]))
    assert [node.text() for node in view.select("script", "..job.name")] == ["Welder"]


def test_no_tree_outlives_its_records():
    """A tree takes 25 times its page's size, so it must not wait for the collector."""
    tree = parse('<script type="application/json">{"job": {"name": "Welder"}}</script>')
    held = sys.getrefcount(tree)
    assert [node.text() for node in PageView(tree).select("script", "job.name")] == ["Welder"]
    assert sys.getrefcount(tree) == held


@pytest.mark.parametrize("seed", range(40))
def test_a_path_finds_the_same_values_whether_or_not_the_rest_of_the_json_is_read(seed):
    rng, keys = random.Random(seed), ["name", "Price", "offers", "item"]

    def value(depth):
        if not depth or rng.random() < 0.3:
            return rng.choice(["a", "b & c", 7, "", None, {"@id": "#one"}, {"@value": "d"}, *ODD_VALUES])
        if rng.random() < 0.3:
            return [value(depth - 1) for _ in range(rng.randrange(3))]
        own = rng.choice([{}, {"@type": "Item"}, {"@id": "#one"}, {"@id": "#two", "@type": ["Item"]}])
        return own | {key: value(depth - 1) for key in rng.sample([*keys, "x", "y", "z"], rng.randint(1, 3))}

    tree = parse(f"<script type=application/ld+json>{json.dumps([value(4) for _ in range(4)])}</script>")
    everything = PageView(tree)
    for _ in range(20):
        steps = rng.choices([*keys, "offers[1]", "Item[1]", "_", "*"], k=rng.randint(1, 3))
        path = rng.choice(["", "..", ".."]) + rng.choice([".", ".", ".."]).join(steps)
        whole, pruned = (view.select("script", path) for view in (everything, PageView(tree, "", PathEnds.of([path]))))
        assert [node.text() for node in pruned if node.is_leaf] == [node.text() for node in whole if node.is_leaf]
