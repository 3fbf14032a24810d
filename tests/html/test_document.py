import gzip

import pytest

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


@pytest.mark.parametrize("source", ["{", "[" * 100_000, "[" * 50 + '"deep"' + "]" * 50], ids=len)
def test_broken_or_endless_json_has_no_values(source):
    view = PageView(parse(f"<script type=application/json>{source}</script>"))
    assert view.data("script").body.text() == ""
