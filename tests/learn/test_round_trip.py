"""Random records, poured through random templates, come back."""

import html
import random

import pytest
from catalogue import page, word

import untemplate

HAN = "山水风云花月林海江湖天地春秋东南西北金木火土"
VALUES = {
    "maker": lambda rng: f"{word(rng)} & {word(rng)}",
    "code": lambda rng: f"{rng.choice('ABC')}{rng.randrange(10**6):06}",
    "price": lambda rng: f"${rng.randrange(5, 900)}.{rng.randrange(100):02}",
    "released": lambda rng: f"{rng.randrange(1990, 2025)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}",
    "origin": lambda rng: "".join(rng.sample(HAN, 4)),
}
# The block around a record's fields, and one field within it.
LAYOUTS = [
    ("<table>{}</table>", "<tr><th>{label}</th><td>{value}</td></tr>"),
    ("<dl>{}</dl>", "<dt>{label}</dt><dd>{value}</dd>"),
    ("<ul>{}</ul>", "<li><b>{label}:</b> {value}</li>"),
    ("<div>{}</div>", "<p>{label}: {value}</p>"),
    ("<p>{}</p>", "<strong>{label}</strong>：{value}<br>"),
    ("<div>{}</div>", '<span class="{name}">{value}</span> '),
    ("<section>{}</section>", "<div><div>{label}</div><div><a href=#>{value}</a></div></div>"),
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(56))
def test_records_come_back(seed):
    rng = random.Random(seed)
    layout, per_page, shuffled = LAYOUTS[seed % len(LAYOUTS)], rng.choice([1, 6]), rng.random() < 0.5
    names = rng.sample(sorted(VALUES), rng.randint(1, len(VALUES)))
    wrappers = rng.choices(["div", "section", "div class=box"], k=rng.randint(0, 3))
    labels = {name: word(rng) + name[0] for name in names}

    def record(complete):
        present = [name for name in names if complete or rng.random() < 0.7]
        return {"name": f"{word(rng)} {word(rng)}"} | {name: VALUES[name](rng) for name in present}

    def render(r):
        order = [name for name in (rng.sample(names, len(names)) if shuffled else names) if name in r]
        cells = "".join(layout[1].format(label=labels[n], name=n, value=html.escape(r[n])) for n in order)
        block = f"<h2>{r['name']}</h2>{layout[0].format(cells)}"
        for tag in wrappers:
            block = f"<{tag}>{block}</{tag.split()[0]}>"
        return f"<article>{block}</article>"

    pages = [[record(complete=n < 3) for _ in range(per_page)] for n in range(8)]
    rendered = [page("Shop", "".join(map(render, records))) for records in pages]
    wrapper = untemplate.learn(rendered[:5], [rng.choice(records) for records in pages[:3]])
    assert [wrapper.extract(text) for text in rendered] == pages
