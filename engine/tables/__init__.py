"""Users' tables: seeds and ready records coming in, rows going out."""

from importlib import import_module
from typing import TYPE_CHECKING

from untemplate.engine.tables.inference import infer_fields
from untemplate.engine.tables.values import to_seeds

if TYPE_CHECKING:
    from untemplate.engine.tables.reading import is_table, read_table, table_facts
    from untemplate.engine.tables.writing import write_rows

__all__ = ["infer_fields", "is_table", "read_table", "table_facts", "to_seeds", "write_rows"]

# These need Arrow, which learning from Python does without.
_LAZY = {"is_table": "reading", "read_table": "reading", "table_facts": "reading", "write_rows": "writing"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
