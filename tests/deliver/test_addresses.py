"""Target URLs as people type them, and where their passwords may go."""

import json
import socket

import pytest
from database_servers import PASSWORD

from untemplate.schemas.errors import InputError
from untemplate.schemas.project import load_project
from untemplate.tasks.deliver import check_targets
from untemplate.tasks.deliver.address import find_address
from untemplate.tasks.deliver.errors import DeliveryError
from untemplate.tasks.deliver.mysql import MySQL


@pytest.fixture
def project(tmp_path):
    def load(url=None, lines=None):
        lines = lines or f"[[targets]]\nurl = {json.dumps(url)}"
        (tmp_path / "project.toml").write_text(f'entity = "film"\n[[sites]]\nname = "a"\nsource = "."\n{lines}')
        return load_project(tmp_path)

    return load


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:${PASSWORD}@${SERVER}/team",
        "postgres://me:${prefect:team-password}@127.0.0.1:5/team",
        "postgresql+psycopg2://me@${SERVER}/team?password=${PASSWORD}",
        "${WHOLE}",
    ],
)
def test_a_password_may_hold_any_character_and_is_never_shown(project, monkeypatch, url):
    monkeypatch.setenv("PASSWORD", PASSWORD)
    monkeypatch.setenv("SERVER", "127.0.0.1:5")
    monkeypatch.setenv("WHOLE", "postgresql://me:s3cr%40t:/?#%2540 pw@127.0.0.1:5/team\n")
    found = find_address(project(url), 1, {"team-password": PASSWORD}.get)
    assert (found.url.password or found.url.query["password"]) == PASSWORD
    assert str(found).endswith("://127.0.0.1:5/team")
    assert "s3cr" not in repr(found)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('[[targets]]\nurl = "postgresql://me:hunter2@127.0.0.1/team"', r"holds a password. Write \$\{NAME\}"),
        ('[[targets]]\nurl = "mysql://127.0.0.1/team?password=hunter2"', "holds a password"),
        ('[[targets]]\nurl = ["mysql://me:hunter2@127.0.0.1/team"]', "text in quotes"),
        ('[targets]\nurl = "mysql://me:hunter2@127.0.0.1/team"', "double brackets"),
        ("[[targets]]\nurl = mysql://me:hunter2@127.0.0.1/team", "not valid TOML"),
    ],
)
def test_a_typed_password_is_refused_and_not_repeated(project, lines, message):
    with pytest.raises(InputError, match=message) as raised:
        project(lines=lines)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("", "needs the environment variable DATABASE_URL"),
        ("oracle://me:hunter2@127.0.0.1/team", "Write postgresql://"),
        ("host=127.0.0.1 password=hunter2", "Write postgresql://"),
        ("postgresql://me:my@hunter2@127.0.0.1/team", "%40"),
        ("postgresql://me:hunter2/team", "malformed"),
        ("mysql://me:hunter2@127.0.0.1", "names no database"),
        ("sqlite://team.db", "sqlite:///relative"),
    ],
)
def test_a_bad_address_is_refused_before_the_run(project, monkeypatch, value, message):
    monkeypatch.setenv("DATABASE_URL", value)
    with pytest.raises(InputError, match=message) as raised:
        check_targets(project("${DATABASE_URL}"))
    assert "hunter2" not in str(raised.value)


def test_a_missing_driver_names_the_install_command(project, monkeypatch):
    monkeypatch.setattr("untemplate.schemas.extras.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r'pip install "\.\[postgresql\]"'):
        check_targets(project("postgresql://127.0.0.1/team"))


def test_a_sqlite_file_is_relative_to_the_project(project, tmp_path):
    assert find_address(project("sqlite:///data/team.db"), 1, str).url.database == str(tmp_path / "data/team.db")


@pytest.mark.parametrize("target", ["postgresql", "mysql"], indirect=True)
def test_a_wrong_password_is_not_in_the_error(target):
    # The server's refusal names the user, so this password would show.
    target.address = target.url.set(username="hunter2", password="hunter2").render_as_string(False)
    with pytest.raises(DeliveryError, match=r"\*\*\*") as raised:
        target.send("SELECT 'a' AS entity_id")
    assert "hunter2" not in str(raised.value)


def test_a_server_that_never_greets_is_given_up(project, monkeypatch):
    monkeypatch.setitem(MySQL.options, "read_timeout", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(DeliveryError, match="timed out"):
        find_address(project(f"mysql://127.0.0.1:{mute.getsockname()[1]}/team"), 1, str).send([], None)
