"""JSON replies, MHTML files, shadow roots and HTML without end tags."""

import json
import random
from email.message import EmailMessage

import pytest

import untemplate
from untemplate.engine.page.assembly import DEEPEST_SHADOW
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.endings import breaks_off
from untemplate.engine.page.mhtml import MOST_PARTS
from untemplate.engine.page.replies import DEEPEST_JSON, MOST_VALUES, own_json, replies_in, with_replies
from untemplate.engine.page.view import PageView
from untemplate.engine.template.cluster import signature
from untemplate.schemas.pins import Pins

FIELDS = {"title": {"core": True}, "employer": {}, "city": {}}


def job(number):
    rng = random.Random(number)
    title, employer = (" ".join("".join(rng.choices("bdklmnrt", k=3)).title() + "a" for _ in "12") for _ in "12")
    return {"title": title, "employer": employer, "city": rng.choice(["Ardle", "Brenmoor", "青石", "Dunlow"])}


def jobs(page):
    return [job(10 * page + number) for number in range(8)]


def with_specs(own):
    specs = [{"name": name.title(), "value": own[name]} for name in ("employer", "city")]
    return {"title": own["title"], "specs": specs[:: 1 if own["title"] < "L" else -1]}


SHAPES = {
    "list": lambda rows: rows,
    "results": lambda rows: {"count": 80, "results": rows},
    "edges": lambda rows: {"data": {"jobs": {"edges": [{"node": row} for row in rows]}}},
    "by id": lambda rows: {"jobs": {row["title"][:3] + str(at): row for at, row in enumerate(rows)}},
    "cells": lambda rows: {"data": [[None if at % 3 else "new", *row.values()] for at, row in enumerate(rows)]},
    "named values": lambda rows: {"items": list(map(with_specs, rows))},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_seeds_teach_a_json_reply(shape):
    pages = [json.dumps(SHAPES[shape](jobs(page))) for page in range(3)]
    wrapper = untemplate.learn(pages[:2], jobs(0)[:3], FIELDS)
    assert wrapper.extract(pages[2]) == jobs(2)


def test_names_alone_or_nothing_teach_one_too():
    pages = [json.dumps({"results": jobs(page)}) for page in range(4)]
    assert untemplate.learn(pages[:3], [], FIELDS).extract(pages[3]) == jobs(3)
    discovered = untemplate.learn(pages[:3]).extract(pages[3])
    assert [set(record.values()) for record in discovered] == [set(record.values()) for record in jobs(3)]


@pytest.mark.parametrize("form", ["%s", "\n%s\n", ")]}',\n%s", "/**/ show_1(%s);"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_reply_is_read_however_it_is_sent(form, encoding):
    source = json.dumps({"name": '青石 </script><meta charset="gbk">'}, ensure_ascii=False)
    assert json.loads(own_json(parse((form % source).encode(encoding)))) == json.loads(source)


def test_html_that_starts_with_a_bracket_is_html():
    assert own_json(parse("[1] <p>A note</p>")) is None


def test_replies_differ_by_their_keys():
    one, longer, other = (signature(parse(json.dumps(value))) for value in (jobs(0)[:1], jobs(1), {"error": "gone"}))
    assert one == longer != other


def test_a_rendered_page_keeps_its_replies():
    tree = parse(with_replies("<body><p>Jobs</p></body>", [("https://a.example/jobs?x=<", '{"a": 1}'), ("b", "<p>")]))
    assert replies_in(tree) == [("https://a.example/jobs?x=<", '{"a": 1}')]
    assert own_json(tree) is None
    assert PageView(tree).select("script", "jobs.a")[0].text() == "1"


def single_file(markup, charset="utf-8", transfer="quoted-printable"):
    message = EmailMessage()
    message.set_content(markup, "html", charset, transfer, headers=["Content-Location: https://guide.example/a/1"])
    message.add_related(".decoy { display: none }", "css", cid="<sheet@saved>")
    message.add_related("<p>A frame</p>", "html")
    return message.as_bytes()


@pytest.mark.parametrize("seed", range(12))
def test_mhtml_gives_the_page_that_was_saved(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(["青石", "=3D", "a", "--", "é", "b c"], k=rng.randrange(1, 200)))
    markup = f'<head><link rel="stylesheet" href="cid:sheet@saved"></head><p>{text}<b class=decoy>9</b></p>'
    view = PageView(
        parse(single_file(markup, rng.choice(["utf-8", "gbk"]), rng.choice(["quoted-printable", "base64"])))
    )
    assert [view.texts.text(node) for node in view.select("p")] == [text]
    assert view.addresses == ["https://guide.example/a/1"]


def shadowed(content, light=""):
    return f"<x-card><template shadowrootmode=open>{content}</template>{light}</x-card>"


def seen(markup):
    view = PageView(parse(markup))
    return view.texts.text(view.tree.body).split()


def test_slots_take_the_hosts_children():
    content = "<slot name=a>no</slot> <slot></slot> <slot name=b>three</slot>"
    assert seen(shadowed(content, "two<b slot=a>one</b><b slot=c>no</b>")) == ["one", "two", "three"]
    assert seen("<template><p>no</p></template>") == []


def test_a_sheet_stops_at_a_shadow_root():
    card = shadowed("<style>b{display:none}</style><b>no</b><i>one</i> <slot></slot>", "<b>two</b><i>no</i>")
    assert seen(f"<style>i{{display:none}}</style>{card}<b>three</b>") == ["one", "two", "three"]


@pytest.mark.parametrize("seed", range(10))
def test_nested_shadow_roots_show_each_word_once_in_order(seed):
    rng, words = random.Random(seed), []

    def markup(depth):
        if not depth:
            words.append(f"w{len(words)}")
            return f"<p>{words[-1]}</p>"
        return shadowed(markup(depth - 1) + "<slot></slot>", markup(rng.randrange(depth)))

    assert seen(markup(4)) == words


START = "<!doctype html><html><head><title>Shop</title></head><body>"


@pytest.mark.parametrize("rest", ["<main><h1>Kettle</h1></main>", "<ul><li>Tin<li>Oak</ul><p>One<p>It costs 12"])
def test_valid_html_without_end_tags_is_whole(rest):
    assert not breaks_off(START + rest)
    assert parse(START + rest).body.text()


@pytest.mark.parametrize("rest", ["", "<main><h1>Kettle</h1>", "<p>One</p><p>It costs 1", "<p>x</p><a hr", "<script>a"])
def test_html_that_was_cut_is_not(rest):
    assert breaks_off(START + rest)


PAST_A_LIMIT = {
    "broken JSON": lambda: json.dumps(jobs(0))[:-9],
    "too deep: its JSON": lambda: "[" * (DEEPEST_JSON + 1) + "]" * (DEEPEST_JSON + 1),
    "too deep: its JSON nests": lambda: "[" * 100_000,
    "oversized: its JSON": lambda: "[" + "null," * MOST_VALUES + "1]",
    "oversized: an MHTML": lambda: single_file("<p>") + b"\n--x" * MOST_PARTS,
    "too deep: shadow": lambda: "<div><template shadowrootmode=open>" * (DEEPEST_SHADOW + 1),
}


@pytest.mark.parametrize("reason", PAST_A_LIMIT)
def test_a_page_past_a_limit_names_it(reason):
    with pytest.raises(BadPage, match=reason):
        parse(PAST_A_LIMIT[reason]())


@pytest.mark.parametrize(
    ("page", "pin"),
    [
        ('[{"name": "Size", "value": "9"}, {"name": "Weight", "value": "5"}]', {"json": "Weight"}),
        ('{"data": [["Welder", null, "5"]]}', {"json": "_[2]"}),
        ("""<div data-page='{"props": {"price": 5}}'></div>""", {"css": "[data-page]", "json": "props.price"}),
    ],
)
def test_the_documented_paths(page, pin):
    [locator] = Pins(pin={"field": pin}).pin["field"]
    assert [node.text() for node in PageView(parse(page)).select(locator.css, locator.path)] == ["5"]
