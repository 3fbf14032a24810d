import uuid

import duckdb
import pytest
from database_servers import engine_for
from sqlalchemy import URL, inspect

from untemplate.schemas.fields import Field
from untemplate.tasks.deliver.address import parse_address
from untemplate.tasks.deliver.marks import Owner
from untemplate.tasks.deliver.sending import Sender
from untemplate.tasks.deliver.tables import published_tables

DUCKDB = duckdb.connect()
RECORDS = Field(type="records", fields={"name": Field()})


class Target:
    """An empty database, as its own users see it."""

    sender = Sender(Owner("films", "workspace", "file", "definition", ("site",)), share=1)

    def __init__(self, url, folder):
        self.url, self.kind, self.engine, self.folder = url, url.drivername, engine_for(url), folder
        self.address = f"sqlite:///{url.database}" if self.kind == "sqlite" else url.render_as_string(False)

    def send(self, select, entity="film", sender=None, **children):
        """Deliver the rows of DuckDB queries as the merged table and its child tables."""
        with DUCKDB.cursor() as warehouse:
            for name, query in {entity: select, **{f"{entity}_{k}": v for k, v in children.items()}}.items():
                warehouse.execute(f"""CREATE TEMP TABLE "{name.replace('"', '""')}" AS {query}""")
            warehouse.execute("CREATE TEMP TABLE changes (entity_id VARCHAR)")
            tables = published_tables(warehouse, entity, dict.fromkeys(children, RECORDS))
            return parse_address(self.address, folder=self.folder).send(tables, sender or self.sender)

    def sql(self, statement):
        with self.engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    def rows(self, table="film"):
        name = self.engine.dialect.identifier_preparer.quote_identifier(table)
        with self.engine.connect() as connection:
            return [dict(row) for row in connection.exec_driver_sql(f"SELECT * FROM {name} ORDER BY 1, 2").mappings()]

    def tables(self):
        return sorted(inspect(self.engine).get_table_names())


@pytest.fixture(params=["postgresql", "mysql", "sqlite"])
def target(request, tmp_path):
    if request.param == "sqlite":
        url = URL.create("sqlite", database=str(tmp_path / "团队 100%.db"))
    else:
        server = request.getfixturevalue(request.param)
        url = server.set(database=f"team_{uuid.uuid4().hex}")
        with engine_for(server, isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {url.database}")
    return Target(url, tmp_path)
