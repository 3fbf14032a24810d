import json
import shutil

import duckdb
import pytest

from untemplate.cli import main


@pytest.fixture
def ask(guide, capsys):
    def run(*words, status=0, out=guide):
        assert main(["ask", *words, "--out", str(out)]) == status
        return capsys.readouterr()

    return run


def test_the_answer_comes_with_its_reading_sql_pages_and_disagreements(ask):
    printed = ask("Which Sichuan restaurants cost under 100?").out
    expected = [
        "Red Lantern Express",
        'where cuisine is "Sichuan" and price is under 100',
        """WHERE list_has_any("cuisine", ['Sichuan']) AND "price" < 100""",
        "bistros: bistros.jsonl",
        'Red Lantern, price: "$80" (chosen) on atlas: atlas.jsonl, bistros: bistros.jsonl; "$95" on city: city.jsonl',
    ]
    assert [text for text in expected if text not in printed] == []


def test_json_and_the_projects_own_taxonomy(ask):
    answer = json.loads(ask("蜀香园的掌柜是谁", "--json").out)
    assert answer["rows"] == [{"name": "蜀香园 Shu Garden", "proprietor": "王小明"}]
    assert answer["pages"] == [{"site": "atlas", "page": "atlas.jsonl"}]


def test_sql_in_a_question_is_only_words_that_match_nothing(ask):
    printed = ask("Sichuan'); DROP TABLE restaurant; --", status=2)
    assert (printed.out, "DROP TABLE" in printed.err, "The fields are: name," in printed.err) == ("", True, True)


@pytest.mark.parametrize(("question", "message"), [(" ", "Give a question"), ("why " * 100, "over 300")])
def test_no_question_or_a_very_long_one_is_refused(ask, question, message):
    assert message in ask(question, status=2).err


def test_sentences_from_the_entitys_pages_stand_in_for_a_missing_field(ask, guide, tmp_path):
    out = shutil.copytree(guide, tmp_path / "out")
    pages = [
        ("bistros", "bistros.jsonl", "It is loud. The terrace seats twelve. Book ahead."),
        ("city", "another.html", "Terraces are closed here."),
    ]
    with duckdb.connect(out / "warehouse.duckdb") as db:
        db.execute("CREATE OR REPLACE TABLE documents (site TEXT, page TEXT, text TEXT)")
        db.executemany("INSERT INTO documents VALUES (?, ?, ?)", pages)
    heading, *quotes = ask("Does Pepper House have a terrace?", status=2, out=out).out.splitlines()
    assert heading.startswith("No field answers this")
    assert quotes == ['  "The terrace seats twelve." (bistros: bistros.jsonl)']
