import io
import json
import sys

import duckdb
import pytest

from untemplate.cli import main, query


@pytest.fixture
def piped(monkeypatch, tmp_path):
    """Runs a command with the streams of a Windows pipe, and gives the bytes that it wrote."""
    monkeypatch.setattr(query, "opened", lambda _: duckdb.connect())
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b"", status=0):
        written = io.BytesIO()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin), "cp1252"))
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, "cp1252"))
        assert main(arguments) == status
        return written.getvalue()

    return run


def test_a_pipe_carries_utf8_both_ways(piped):
    asked = "\ufeff-- a comment\nSELECT 'Café 北京' AS name".encode()
    assert piped("sql", "-", stdin=asked) == "name\nCafé 北京\n".encode()
    assert json.loads(piped("sql", "--format", "jsonl", "-", stdin=asked)) == {"name": "Café 北京"}


def test_a_misspelt_flag_is_not_a_query(piped, capsys):
    piped("sql", "--rwa", status=2)
    assert "Unknown option" in capsys.readouterr().err


def test_raw_leaves_out_the_spreadsheet_guard(piped, tmp_path):
    phone = "SELECT '+86 10 1234' AS phone"
    assert piped("sql", phone) == b"phone\n'+86 10 1234\n"
    assert piped("sql", "--raw", phone) == b"phone\n+86 10 1234\n"
    piped("export", "phones.csv", "--raw", "--query", phone)
    assert (tmp_path / "phones.csv").read_bytes() == b"phone\n+86 10 1234\n"
