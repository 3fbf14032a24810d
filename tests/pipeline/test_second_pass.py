"""Sites that share no record with any seed, and help each other."""

import random

import pytest
from catalogue import page, word

from untemplate.flows import run_directly
from untemplate.warehouse import Workspace, connect


def kiln(number):
    rng = random.Random(number)
    return f"{word(rng)} Kiln {number}", f"{word(rng)} & {word(rng)}"


@pytest.mark.slow
def test_a_field_that_one_site_names_is_found_on_another_that_does_not(tmp_path):
    layouts = {
        "plain": "<dl><dt>Tarvo:<dd itemprop=manufacturer>{maker}<dt>Sello:<dd>{other}</dl>",
        "terse": "<dl><dt>Sello:<dd>{other}<dt>Tarvo:<dd>{maker}</dl>",
    }
    project = 'entity = "kiln"\n[fields]\nname = {}\nmanufacturer = {}\n'
    for start, (site, layout) in enumerate(layouts.items()):
        (tmp_path / site).mkdir()
        project += f'[[sites]]\nname = "{site}"\nsource = "{site}"\n'
        for number in range(10 * start, 10 * start + 5):
            name, maker = kiln(number)
            facts = layout.format(maker=maker, other=word(random.Random(-1 - number)))
            (tmp_path / site / f"{number}.html").write_text(page(name, f"<h1>{name}</h1>{facts}"), encoding="utf-8")
    (tmp_path / "project.toml").write_text(project, encoding="utf-8")
    for _ in range(2):  # what was gained stays
        run_directly(tmp_path / "project.toml", tmp_path / "out")
        with connect(Workspace(tmp_path / "out")) as db:
            rows = db.sql("SELECT name, manufacturer FROM kiln").fetchall()
        assert set(rows) == {kiln(number) for number in (*range(5), *range(10, 15))}
