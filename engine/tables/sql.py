"""The merged table's name in SQL."""

import duckdb


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def entity_name(db: duckdb.DuckDBPyConnection) -> str:
    return str(db.sql("SELECT arg_max(entity, run_id) FROM runs").fetchall()[0][0])
