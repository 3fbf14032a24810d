"""The commands as a user meets them, on the demo's workspaces and on a small project made by init."""

import io
import json
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout

import duckdb
import pytest

from untemplate.cli import main
from untemplate.demo import generate, write_project
from untemplate.engine.tables import read_table
from untemplate.schemas.project import WAREHOUSE_TABLES, load_project

HOSTILE = "[bold red]Tea[/] \x1b]0;owned\x07 :smile:"


def untemplate(*arguments, status=0):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        assert main([str(argument) for argument in arguments]) == status, out.getvalue() + err.getvalue()
    return err.getvalue() if status == 2 else out.getvalue()


@pytest.fixture(scope="module")
def demo_run(tmp_path_factory, prefect_server):
    folder = tmp_path_factory.mktemp("demo")
    return folder, untemplate("demo", folder)


@pytest.fixture
def restaurants(demo_run, monkeypatch):
    monkeypatch.chdir(demo_run[0] / "restaurants")


@pytest.mark.slow
def test_help_needs_no_heavy_library():
    code = "import sys; from untemplate.cli import main; main(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "explain" in printed
    assert not {"prefect", "pyarrow", "duckdb", "pydantic", "numpy"} & set(printed)


def test_the_module_runs_and_a_wrong_flag_exits_2():
    done = subprocess.run([sys.executable, "-m", "untemplate", "run", "--smaple=3"], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr, "--sample" in done.stderr) == (2, False, True)


@pytest.mark.parametrize("command", [["sql"], ["export", "a.csv"], ["explain", "a"], ["evaluate", "t.csv"], ["prune"]])
def test_commands_before_any_run_say_so(tmp_path, command):
    assert "holds no" in untemplate(*command, "--out", tmp_path / "none", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "FROM", "facts"], "Put quotes around SQL"),
        (["sql", "--out", "nowhere://out"], "Give a folder"),
        (["run", __file__], "`untemplate init` writes a project file"),
        (["schedule"], "--cron"),
    ],
)
def test_a_slip_on_the_command_line_names_the_mend(arguments, message):
    assert message in untemplate(*arguments, status=2)


def test_the_generated_sites_depend_only_on_the_seed():
    assert generate(1) == generate(1) != generate(2)


def test_the_demo_prints_coverage_beside_the_true_size(demo_run):
    folder, printed = demo_run
    assert printed.count("Coverage: ") == 2
    for topic in generate():
        assert f"True size of the generated population: {len(topic.population)}" in printed
        with duckdb.connect(folder / f"{topic.entity}s/out/warehouse.duckdb", read_only=True) as db:
            [(observed, lower, upper)] = db.sql("SELECT observed, lower, upper FROM coverage").fetchall()
        assert observed == pytest.approx(topic.listed, rel=0.03)
        assert lower <= len(topic.population) <= upper


def test_the_demo_leaves_a_foreign_folder_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    assert "new or empty folder" in untemplate("demo", tmp_path, status=2)
    assert len(list(tmp_path.iterdir())) == 1


def test_sql_lists_tables_answers_and_refuses(restaurants):
    tables = {json.loads(line)["table"] for line in untemplate("sql", "--format", "jsonl").splitlines()}
    assert tables - WAREHOUSE_TABLES == {"restaurant", "restaurant_dishes"}
    assert untemplate("sql", "SELECT 1997.0::DOUBLE AS year, ['a', 'b'] AS who") == "year,who\n1997,a|b\n"
    assert "lists the tables" in untemplate("sql", "FROM nothing", status=2)
    assert "read-only" in untemplate("sql", "DELETE FROM facts", status=2)


def test_text_is_never_markup_or_an_escape(restaurants):
    printed = untemplate("sql", f"SELECT '{HOSTILE}' AS \"[/x]\"", "--format", "table")
    assert "[bold red]Tea[/] \\x1b]0;owned\\x07 :smile:" in printed
    assert "[/x]" in printed


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "xlsx"])
def test_export_writes_the_merged_table(restaurants, tmp_path, suffix):
    untemplate("export", tmp_path / f"all.{suffix}")
    expected = [json.loads(line) for line in untemplate("sql", "FROM restaurant", "--format", "jsonl").splitlines()]
    written = read_table(tmp_path / f"all.{suffix}").to_pylist()
    assert [(row["name"], row["phone"]) for row in written] == [(row["name"], row["phone"]) for row in expected]


def test_explain_shows_rules_gaps_and_a_page(restaurants):
    printed = untemplate("explain", "haochi")
    for expected in ("地址", "support", "examples:", "runner-up", "Fields without a rule", "pin.cuisine"):
        assert expected in printed
    [record] = next(site for site in generate()[0].sites if site.name == "haochi").truth["item-1007.html"]
    assert record["name"] in untemplate("explain", "haochi", "item-1007.html")
    assert 'Did you mean "haochi"?' in untemplate("explain", "hoachi", status=2)
    assert "has no page" in untemplate("explain", "haochi", "nowhere.html", status=2)


def test_evaluate_finds_the_demo_right(restaurants):
    scores = json.loads(untemplate("evaluate", "truth.csv", "--json"))
    assert len(scores) == 25
    assert sum(score["f1"] for score in scores) / len(scores) > 0.95


@pytest.fixture(scope="module")
def shop(tmp_path_factory, prefect_server):
    """Pages, a table and seeds, made into a project by init and run twice: the second time, a price has halved."""
    folder = tmp_path_factory.mktemp("shop")
    names = ["Amber Oolong", "Birch Sencha", "Cedar Mint", "Dune Chai", "Elder Rose", "Fern Matcha"]
    (folder / "pages").mkdir()

    def write_page(n, price):
        html = f"<html><body><h1>{names[n]}</h1><p><b>Price:</b> <span>${price}</span></p></body></html>"
        (folder / f"pages/{n}.html").write_text(html)

    for n in range(len(names)):
        write_page(n, 10 + 10 * n)
    (folder / "pages/empty.html").write_text("")
    (folder / "known.csv").write_text("名称;price\n" + "".join(f"{names[n]};${10 + 10 * n}\n" for n in range(4)))
    (folder / "stock.csv").write_text(f"名称,price\n{HOSTILE},$7\n")
    with chdir(folder):
        untemplate("init", "known.csv", "pages", "stock.csv", "--entity", "order")
        with (folder / "project.toml").open("a") as file:
            file.write('[[checks]]\nname = "cheap"\nwhere = "price < 8"\n')
            file.write('[[checks]]\nname = "halved"\nchange = "price"\nfalls = 0.5\n')
        first = untemplate("run", status=3)
        write_page(5, 30)
        return folder, first, untemplate("run", status=3)


def test_init_writes_a_project_that_runs_and_will_not_overwrite_it(shop):
    folder, first, _ = shop
    project = load_project(folder)
    assert ([site.name for site in project.sites], project.fields["price"].type) == (["pages", "stock"], "money")
    assert "7 records merged into 7 rows" in first
    assert "pages: 1 page skipped" in first
    assert "untemplate sql 'FROM \"order\" LIMIT 10'" in first
    assert "--force" in untemplate("init", folder / "pages", "--project", folder, status=2)


def test_init_without_seeds_proposes_fields_from_saved_pages(tmp_path):
    write_project(generate()[0], tmp_path)
    printed = untemplate("init", tmp_path / "haochi", "--project", tmp_path / "new/project.toml")
    fields = load_project(tmp_path / "new").fields
    assert "phone" in {field.type for field in fields.values()}
    assert all(name in printed for name in fields)


def test_each_alert_is_shown_once(shop):
    _, first, second = shop
    assert "cheap: [bold red]Tea[/] \\x1b" in first
    assert "halved: Fern Matcha: price went from 60 to 30" in second
    assert "cheap" not in second


@pytest.mark.parametrize(
    "labels",
    [
        "site,page,record,field,value\n"
        "pages,0.html,0,price,10.00\npages,1.html,0,Price,$99\npages,2.html,0,price,\npages,empty.html,0,price,5\n",
        "Site;Page;Price;Note\npages;0.html;10.00;\npages;1.html;$99;\npages;2.html;;none\npages;empty.html;5;\n",
    ],
    ids=["long", "wide"],
)
def test_evaluate_counts_right_wrong_invented_and_missed_values(shop, tmp_path, labels):
    (tmp_path / "truth.csv").write_text(labels)
    [score] = json.loads(untemplate("evaluate", tmp_path / "truth.csv", "--out", shop[0] / "out", "--json"))
    assert (score["wanted"], score["found"], score["right"], score["coverage"]) == (3, 3, 1, 2 / 3)
    assert "wanted: $99" in untemplate("evaluate", tmp_path / "truth.csv", "--out", shop[0] / "out")


def test_labels_without_pages_are_compared_with_the_merged_table(shop):
    scores = json.loads(untemplate("evaluate", shop[0] / "known.csv", "--out", shop[0] / "out", "--json"))
    assert [(score["site"], score["right"], score["f1"]) for score in scores] == [("(merged)", 4, 1)] * 2


def test_labels_for_other_pages_are_refused_with_an_example(shop, tmp_path):
    (tmp_path / "truth.csv").write_text("site,page,price\npages,x/0.htm,10\n")
    assert '"0.html"' in untemplate("evaluate", tmp_path / "truth.csv", "--out", shop[0] / "out", status=2)


def test_export_does_not_overwrite_the_seeds(restaurants):
    before = read_table("seeds.csv")
    assert "input of project.toml" in untemplate("export", "seeds.csv", status=2)
    assert read_table("seeds.csv") == before
