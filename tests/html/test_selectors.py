"""The learner's quick selection finds just what CSS does, so a rule reads in extraction what it read in learning."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.document import parse
from untemplate.engine.page.view import PageView
from untemplate.engine.template.selectors import as_css, as_path
from untemplate.schemas.records import Page

TAGS = [
    "div",
    "div class=a",
    "div class='a b'",
    "span",
    "span id=x",
    "b hidden",
    "a href=/film/1",
    "p itemprop=n",
    "ul",
]
SCRIPT = (
    '<script type="application/ld+json">{"@type": "A", "b": [{"c": 1}, {"@type": "B", "c": [2, 3]}], "c": "x"}</script>'
)


def markup(rng, depth):
    tags = rng.choices(TAGS, k=rng.randint(0, 3) if depth else 0)
    inner = (f"<{tag}>{markup(rng, depth - 1)}</{tag.split()[0]}>{rng.choice(['', ' ', 'w ', '<br>'])}" for tag in tags)
    return rng.choice(["", "text ", " "]) + "".join(inner)


def content(node):
    return (node.key, node.value) if isinstance(node, DataNode) else node.html


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6))
def test_selection_and_text_agree_with_extraction(seed):
    html = f"<!doctype html><body><main>{markup(random.Random(seed), 3)}</main>{SCRIPT}"
    studied, fresh = StudiedPage(Page("", html)), PageView(parse(html))
    for element in studied.outline.elements[3:]:
        if not element.depth:
            continue
        for selector in studied.namer.selectors(element, studied.namer.own_steps(element)):
            place = (element.scripts, as_path(selector)) if element.scripts else (as_css(selector),)
            found = studied.selection.select(selector, element.scripts)
            assert [content(match.node) for match in found] == list(map(content, fresh.select(*place))), place
        if not element.scripts and element.tag != "script":
            twin = fresh.select("*")[element.order]
            texts = (
                [item.text for item in view.items(node, "text", True)]
                for view, node in ((studied.view, element.node), (fresh, twin))
            )
            assert next(texts) == next(texts)
