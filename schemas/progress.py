"""How far a run has come. It has a module of its own so that a command can show it before much is imported."""

from typing import NamedTuple


class Progress(NamedTuple):
    stage: str
    done: int
    total: int
    site: str | None = None
