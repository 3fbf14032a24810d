"""A teacher in a project, night after night."""

import random
from pathlib import Path

import pytest
from pipeline.shops import DirectShops, by_title
from pipeline.stages import Stages
from teacher.stand_in import document, failure, plant, plant_page, text_of

from untemplate import InputError
from untemplate.cli import main
from untemplate.cli.summary import show_summary
from untemplate.schemas.project import load_project
from untemplate.warehouse import Workspace, load_wrapper

pytestmark = pytest.mark.slow

KEY = "sk-0123456789abcdef"


class Garden(Stages, DirectShops):
    def __init__(self, folder, model):
        self.folder, self.out, self.project = folder, folder / "out", folder / "project.toml"
        self.teacher = f'[teacher]\nurl = "{model.url}"\nmodel = "stand-in"\n'
        self.sites = {}

    def grow(self, numbers, render=plant_page, site="shop", keys=""):
        self.sites[site] = keys
        (self.folder / site).mkdir(exist_ok=True)
        for number in numbers:
            (self.folder / site / f"{number}.html").write_text(render(plant(number)), encoding="utf-8")

    def write(self):
        fields = '[fields]\ntitle = {}\nbreeder = {}\nhabitat = {}\ngirth = { type = "id" }\n'
        sites = "".join(f'[[sites]]\nname = "{name}"\nsource = "{name}"\n{keys}\n' for name, keys in self.sites.items())
        self.project.write_text(f'entity = "plant"\n{self.teacher}{fields}{sites}', encoding="utf-8")
        return self.project

    def has(self, numbers, site="shop"):
        return by_title(self.rows(site, stale=False)) == by_title(map(plant, numbers))


@pytest.fixture
def garden(tmp_path, model):
    garden = Garden(tmp_path, model)
    garden.grow(range(10))
    return garden


def redesigned(record):
    cells = "".join(
        f"<li><span class={name[:2]}>{record[name]}</span></li>" for name in ("girth", "breeder", "habitat")
    )
    return document(f"<section><header><h2>{record['title']}</h2></header><ol>{cells}</ol></section>")


def go_down(model):
    model.respond = lambda body: failure(404, "no such model")


def test_a_run_is_taught_once_and_tells_what_it_cost(garden, model, monkeypatch, capsys):
    monkeypatch.setenv("PLANT_KEY", KEY)
    garden.teacher += 'api_key = "${PLANT_KEY}"\n'
    summary = garden.run()
    assert garden.records("shop") == by_title(map(plant, range(10)))
    assert summary.exit_status == 0 and model.headers[0]["authorization"] == f"Bearer {KEY}"
    assert not any(KEY.encode() in path.read_bytes() for path in garden.out.rglob("*") if path.is_file())
    show_summary(summary)
    main(["explain", "shop", "--out", str(garden.out)])
    shown, sent = " ".join(capsys.readouterr().out.split()), len(model.requests)
    assert f"Teacher: {sent} requests, {100 * sent} tokens in" in shown and "taught by the language model" in shown

    assert "More fields" not in shown

    garden.night(relearn=True)
    assert len(model.requests) == sent and garden.has(range(10))


def test_changing_pages_cost_nothing_though_some_kinds_have_no_records(garden, model):
    def write_news(night):
        for number in range(3):
            story = f"<table><tr><td><blockquote>Frost on day {random.Random(night + number).random()}</blockquote>"
            (garden.folder / "shop" / f"news{number}.html").write_text(f"<body>{story}</table></body>")

    write_news(0)
    garden.night()
    sent = len(model.requests)
    for night in (1, 2):
        write_news(10 * night)
        garden.grow([10 + night])
        garden.night()
    assert len(model.requests) == sent and garden.has([*range(10), 11, 12])


def test_a_redesign_is_healed_by_old_records_and_only_failing_that_by_the_teacher(garden, model):
    garden.night()
    sent = len(model.requests)
    garden.grow(range(10), redesigned)
    garden.night()
    assert garden.has(range(10)) and len(model.requests) == sent
    assert {rule.basis for _, rule in load_wrapper(Workspace(garden.out), "shop").rules} == {"taught"}

    for path in (garden.folder / "shop").iterdir():
        record = plant(int(path.stem) + 20)
        path.write_text(
            f"<div><h3>{record['title']}</h3><q>{record['habitat']}</q><u>{record['girth']}</u><s2>{record['breeder']}</s2></div>"
        )
    garden.night()
    assert len(model.requests) > sent
    garden.night(accept=True)
    assert garden.has(range(20, 30))


def test_a_teacher_that_is_down_raises_one_alert_and_is_asked_again_next_run(garden, model):
    garden.grow(range(20, 26), site="other")
    go_down(model)
    assert "HTTP 404" in next(alert.message for alert in garden.night().alerts if alert.name == "teacher failed")
    assert len(model.requests) == 1
    assert not [alert for alert in garden.night().alerts if alert.name == "teacher failed"]
    model.respond = model.answer
    garden.night()
    garden.night(accept=True)
    assert garden.has(range(10)) and garden.has(range(20, 26), "other")


def test_a_teacher_that_is_down_leaves_its_rules_and_a_pin_wins_over_them(garden, model):
    garden.night()
    go_down(model)
    garden.teacher = garden.teacher.replace("stand-in", "another")
    night = garden.night(relearn=True)
    assert garden.has(range(10)) and [alert.name for alert in night.alerts] == ["teacher failed"]

    garden.sites["shop"] = 'pin.breeder = "p.a"'
    garden.night()
    garden.night(accept=True)
    assert by_title(garden.rows()) == by_title(plant(n) | {"breeder": plant(n)["habitat"]} for n in range(10))


def test_a_site_can_opt_out_and_a_run_keeps_to_its_cap(garden, model):
    garden.grow(range(20, 26), site="private", keys="teacher = false")
    garden.grow(range(30, 36), site="third")
    garden.teacher += "max_run_requests = 2\n"
    assert any("max_run_requests" in alert.message for alert in garden.night().alerts)
    assert len(model.requests) == 2
    garden.night()
    garden.night(accept=True)
    assert garden.has(range(30, 36), "third")
    assert not any(plant(n)["title"] in text_of(body) for n in range(20, 26) for body in model.requests)


def test_a_dry_run_sends_nothing_and_shows_what_a_run_then_sends(garden, model):
    garden.night(dry_run=True)
    shown = {
        Path(file).read_text(encoding="utf-8").split("<page>")[1] for file in garden.job.teacher_usage("shop").unsent
    }
    assert shown and not model.requests
    garden.night()
    assert shown <= {text_of(body).split("<page>")[1] for body in model.requests}


def test_a_key_in_the_project_file_is_refused_and_not_quoted(garden):
    garden.teacher += f'api_key = "{KEY}"\n'
    with pytest.raises(InputError, match="environment variable") as error:
        garden.night()
    assert KEY not in str(error.value)


def test_try_and_init_take_a_teacher(garden, model, monkeypatch, capsys):
    monkeypatch.chdir(garden.folder)
    flags = ["--teacher", model.url, "--model", "stand-in"]
    assert main(["try", *flags, "--fields", "title,breeder", "shop"]) == 0
    shown = capsys.readouterr().out
    assert plant(7)["breeder"] in shown and plant(7)["habitat"] not in shown
    assert main(["init", *flags, "shop"]) == 0
    project = load_project(".")
    assert (project.teacher.url, list(project.fields)) == (model.url, list(plant(0)))
