"""The tutorial, followed block by block."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from database_servers import engine_for, find_program

from untemplate.cli import main
from untemplate.demo import generate

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def test_the_tutorial_goes_from_names_to_a_scheduled_table(tmp_path, monkeypatch, capsys, postgresql, prefect_server):
    with engine_for(postgresql, isolation_level="AUTOCOMMIT").connect() as server:
        server.exec_driver_sql("CREATE DATABASE tutorial")
    url = postgresql.set(database="tutorial")
    monkeypatch.chdir(tmp_path)
    printed, names, crons = {}, {}, []
    # A real schedule never returns. tests/operations/test_scheduling.py runs one.
    monkeypatch.setattr("untemplate.flows.schedule.schedule", lambda *_, cron, **__: crons.append(cron))

    def follow(line):
        program, *words = map(os.path.expandvars, shlex.split(line))
        if program == "cd":
            monkeypatch.chdir(*words)
        elif program == "export":
            address = url.render_as_string(hide_password=False).replace(" ", "%20")
            monkeypatch.setenv(words[0].partition("=")[0], address)
        elif program == "untemplate":
            assert main(words) == 0, capsys.readouterr()
            printed[words[0]] = capsys.readouterr().out
        else:
            printed[program] = subprocess.check_output([find_program(program), *words], text=True)

    for language, block in re.findall(r"```(sh|toml|python)\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.S):
        if language == "sh":
            for line in re.split(r"\n(?=\S)", block):
                follow(line)
        elif language == "toml":
            project = Path("project.toml")
            text = project.read_text(encoding="utf-8")
            project.write_text(f"{text}\n{block}" if block.startswith("[") else block + text, encoding="utf-8")
        else:
            exec(block, names)

    topic = generate()[0]
    assert abs(len(names["restaurants"]) - topic.listed) <= 2
    assert printed["sql"].count("Duck") == 3
    sichuan = [
        place.name for place in names["restaurants"].dropna(subset="cuisine").itertuples() if "Sichuan" in place.cuisine
    ]
    assert any(name in printed["psql"] for name in sichuan)
    assert crons == ["0 3 * * *"]
    assert any(name in printed["ask"] for name in sichuan)
    with engine_for(url).connect() as database:
        assert database.exec_driver_sql("SELECT count(*) FROM restaurant_dishes").scalar() == len(names["dishes"]) > 100
