"""A small invented guide from three sites, run once through the real stages."""

import json

import pytest

from untemplate.engine.questions import Answerer
from untemplate.flows.runner import DirectRunner
from untemplate.tasks.job import Job
from untemplate.tasks.preflight import check_inputs
from untemplate.warehouse import Workspace, connect

PROJECT = """
entity = "restaurant"
taxonomy = "words.toml"
[fields]
name = { core = true }
licence = { type = "id" }
city = {}
cuisine = { many = true }
price = { type = "money" }
rating = { type = "number" }
opened = { type = "date" }
wait = { type = "duration" }
vegan = { type = "boolean" }
phone = { type = "phone" }
area = { type = "number" }
proprietor = { aliases = ["landlord"] }
dishes = { type = "records", fields = { name = {}, price = { type = "money" }, course = {} } }
"""
COLUMNS = "name city cuisine price rating opened wait vegan phone area proprietor dishes"
GUIDE = """
Red Lantern; Oakham; Sichuan|Hotpot; $80; 4.5; 2009-06-15; 20 min; yes; 010 555 0101; 120 m2; Ada Ashberg; Mapo Tofu:$12:main,Cold Noodles:$7:starter
Red Lantern Express; Port Elwin; Sichuan; $35; 3.9; 2015-01-20; 5 min; no; 010 555 0102; 40 m2; Ada Ashberg; Mapo Tofu:$9:starter
Pepper House; Oakham; Sichuan; $140; 4.8; 1998-03-02; 90 min; no; 010 555 0103; 300 m2; Luis Norley; Boiled Fish:$30:main,Mapo Tofu:$15:main,Lotus Root:$6:starter
O'Hara's; Port Elwin; Seafood; $100; 4.8; 2009-12-31; 45 min; no; ; 85 m2; ;
蜀香园 Shu Garden; 成都; 川菜|Hotpot; $60; 4.1; 2020-08-08; 30 min; yes; 028 555 0105; 200 m2; 王小明; 宫保鸡丁:$10:main
The Last One: A Harbour Bistro; Oakham; Modern French|Seafood; $220; 3.2; 2010-01-01; 2 h; no; 010 555 0106; 60 m2; Luis Norley;
"""  # noqa: E501


def records():
    for number, line in enumerate(GUIDE.strip().splitlines()):
        record = dict(zip(COLUMNS.split(), map(str.strip, line.split(";")), strict=True))
        dishes = (dish.split(":") for dish in record["dishes"].split(",") if dish)
        yield record | {
            "licence": f"L-77{number}4{number}",
            "dishes": [dict(zip(("name", "price", "course"), dish, strict=True)) for dish in dishes],
        }


@pytest.fixture(scope="session")
def guide(tmp_path_factory):
    from untemplate.flows.stages import run_stages

    folder, rows = tmp_path_factory.mktemp("guide"), list(records())
    sites = {"atlas": rows, "bistros": rows[:3], "city": [rows[0] | {"price": "$95", "name": "红灯笼"}]}
    for site, own in sites.items():
        (folder / f"{site}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in own))
    (folder / "words.toml").write_text('[senses]\n"agent.keeper" = ["proprietor", "innkeeper", "掌柜"]')
    listed = "".join(f'[[sites]]\nname = "{site}"\nsource = "{site}.jsonl"\n' for site in sites)
    (folder / "project.toml").write_text(PROJECT + listed, encoding="utf-8")
    out = str(folder / "out")
    run_stages(Job(check_inputs(folder, out), out), DirectRunner())
    return out


@pytest.fixture(scope="session")
def answerer(guide):
    with connect(Workspace(guide)) as db:
        yield Answerer(db)
