"""Turn template-built websites back into a database."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from untemplate.flows import run
    from untemplate.schemas.errors import InputError
    from untemplate.services import ServiceIndex
    from untemplate.wrapper import Wrapper, learn

__all__ = ["InputError", "ServiceIndex", "Wrapper", "learn", "run"]

# Imported on first use, so that `untemplate --help` answers at once.
_HOMES = {
    "InputError": "schemas.errors",
    "ServiceIndex": "services",
    "Wrapper": "wrapper",
    "learn": "wrapper",
    "run": "flows",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'untemplate' has no attribute {name!r}")
    return getattr(import_module(f"untemplate.{_HOMES[name]}"), name)
