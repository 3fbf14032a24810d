"""Rows to deliver, as DuckDB queries."""

import pytest

servers_only = pytest.mark.parametrize("target", ["postgresql", "mysql"], indirect=True)


def films(title, rows=1, more=""):
    return f"SELECT 'e' || range AS entity_id, '{title}' AS title {more} FROM range({rows})"


def cast(name, rows=1):
    return f"SELECT 'e' || range AS entity_id, 0 AS position, '{name}' AS name FROM range({rows})"
