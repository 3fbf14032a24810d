"""Whatever form a value is written in, it is read as its plain JSON is. Damaged forms give less, and never fail."""

import json
import random

import pytest

from untemplate.engine.page.data.references import MOST_REPEATED_VALUES
from untemplate.engine.page.data.sources import LONGEST_JAVASCRIPT
from untemplate.engine.page.document import parse
from untemplate.engine.page.replies import DEEPEST_JSON
from untemplate.engine.page.view import PageView

TEXTS = ["tin", "$5", "it's", 'a "b"', "青石 🍜", "x\\y", "one\ntwo", "7", "Date"]


def value(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice([*TEXTS, 12, -3, 0.25, True, None])
    if rng.random() < 0.3:
        return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {key: value(rng, depth - 1) for key in rng.sample(["name", "size", "parts", "maker", "价格"], 3)}


def literal(item):
    if isinstance(item, dict):
        return "{" + ",".join(f"{key}:{literal(inner)}" for key, inner in item.items()) + "}"
    if isinstance(item, list):
        return "[" + ",".join(map(literal, item)) + "]"
    return ascii(item).replace("\\U0001f35c", "\\u{1f35c}") if isinstance(item, str) else json.dumps(item)


def table(root, key):
    cells = []

    def add(item):
        cells.append(item)
        at = len(cells) - 1
        if isinstance(item, dict):
            cells[at] = {key(name, add): add(inner) for name, inner in item.items()}
        elif isinstance(item, list):
            cells[at] = [add(inner) for inner in item]
        return at

    add(root)
    return json.dumps(cells)


def flight(root):
    rows = []

    def add(item):
        if not isinstance(item, dict | list):
            return "$" + item if isinstance(item, str) and item.startswith("$") else item
        rows.append(None)
        at = len(rows) - 1
        rows[at] = {key: add(inner) for key, inner in item.items()} if isinstance(item, dict) else list(map(add, item))
        return f"${at:x}"

    add(root)
    return "".join(f"{at:x}:{json.dumps(row)}\n" for at, row in enumerate(rows))


def cache(root):
    records = {}

    def add(item):
        if not isinstance(item, dict):
            return list(map(add, item)) if isinstance(item, list) else item
        record = {f'{key}({{"n":1}})': add(inner) for key, inner in item.items()}
        records[f"Thing:{len(records)}"] = record
        return {"__ref": f"Thing:{len(records) - 1}"}

    query = records.pop(add(root)["__ref"])
    return json.dumps(records | {"ROOT_QUERY": query})


def enqueued(cells):
    return f"<script>c.streamController.enqueue({json.dumps(cells)})</script>"


# How each form spells a value, and how a page holds that.
FORMS = {
    "literal": (literal, "<script>start(1, {})</script>".format),
    "devalue": (
        lambda root: table(root, lambda name, add: name),
        "<script type=application/json id=__NUXT_DATA__>{}</script>".format,
    ),
    "turbo-stream": (lambda root: table(root, lambda name, add: f"_{add(name)}"), enqueued),
    "flight": (flight, lambda rows: f"<script>self.__next_f.push({json.dumps([1, rows])})</script>"),
    "apollo": (cache, "<script>state = {}</script>".format),
}


def leaves(markup):
    return [(node.key, node.text()) for node in PageView(parse(markup)).select("script", "..item..*")]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_what_plain_json_does(form):
    spell, embed = FORMS[form]
    for seed in range(30):
        root = {"item": {"own": value(random.Random(seed), 4)}}
        assert leaves(embed(spell(root))) == leaves(json.dumps(root)), seed


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_form_costs_only_its_own_script(form):
    spell, embed = FORMS[form]
    for seed in range(150):
        rng = random.Random(seed)
        letters = list(spell({"other": value(rng, 3)}))
        for _ in range(rng.randint(1, 4)):
            letters[rng.randrange(len(letters))] = rng.choice([*'0123$:,[]{}"-(', "", '"Map"', '"P"', "null"])
        assert leaves(embed("".join(letters)) + '<script>a = {"item": {"b": "x"}}</script>') == [("b", "x")], seed


def test_a_web_of_references_is_bounded():
    cells = [{"item": 1}, *({f"to{n}": n for n in range(1, 31)} for _ in range(30))]
    assert 30 < len(leaves(FORMS["devalue"][1](json.dumps(cells)))) < 2 * MOST_REPEATED_VALUES


@pytest.mark.parametrize("form", ["devalue", "literal"])
def test_levels_past_the_limit_are_not_read(form):
    chain = [{"item": 1}, *({"next": at + 2} for at in range(3_000)), "end"]
    spelt = json.dumps(chain) if form == "devalue" else "{item:" + "{next:" * 3_000 + "1" + "}" * 3_001
    assert DEEPEST_JSON / 2 < len(leaves(FORMS[form][1](spelt))) <= DEEPEST_JSON


def test_a_program_past_the_limit_is_not_parsed_but_plain_json_is():
    padding = "x" * LONGEST_JAVASCRIPT
    assert leaves(f"<script>a = {{item: {{b: 1}}, c: '{padding}'}}</script>") == []
    assert leaves(f'<script>a = {{"item": {{"b": 1}}, "c": "{padding}"}}</script>') == [("b", "1")]


def test_code_that_would_keep_the_parser_busy_is_given_up():
    assert leaves("<script>a = {item: {b: 1}};" + "/[" * 20_000 + "</script>") == []
