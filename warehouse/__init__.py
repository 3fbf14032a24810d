"""Workspace files, publishing and SQL."""

from untemplate.warehouse.database import WAREHOUSE_FILE, connect
from untemplate.warehouse.state import load_wrapper
from untemplate.warehouse.workspace import Workspace

__all__ = ["WAREHOUSE_FILE", "Workspace", "connect", "load_wrapper"]
