import pyarrow as pa
import pytest

from untemplate.warehouse.database import add_rows, building, connect
from untemplate.warehouse.workspace import Workspace


@pytest.mark.parametrize("folder", ["who sells what?", "a\\b", "a::b", "it's #1 [*] 100%25 书"])
def test_a_warehouse_is_built_and_read_in_any_folder(tmp_path, folder):
    workspace = Workspace(tmp_path / folder / "out")
    with building(workspace) as db:
        add_rows(db, "book", pa.table({"title": ["Low Tide"]}))
    with connect(workspace) as db:
        assert db.sql("FROM book").fetchall() == [("Low Tide",)]
    assert [path.name for path in (tmp_path / folder / "out").iterdir()] == ["warehouse.duckdb"]
    assert [path.name for path in tmp_path.iterdir()] == [folder]
