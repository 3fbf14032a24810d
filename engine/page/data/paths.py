"""The paths that select values in a page's data."""

import re
from functools import lru_cache
from typing import NamedTuple

from untemplate.engine.page.data.nodes import step_class

_STEP = re.compile(r"(.*?)(?:\[(\d+|\*)\])?", re.DOTALL).fullmatch


class PathStep(NamedTuple):
    name: str | None  # None for any
    nth: int  # 0 for all
    skips: bool  # any levels may lie between it and the step before


@lru_cache(maxsize=1 << 12)
def path_steps(path: str) -> list[PathStep]:
    """A path is like Book.author.name, ..offers[0].price or *.name. Two dots skip any levels."""
    steps, skips = [], False
    for step in path.split("."):
        if parts := step and _STEP(step):
            name, index = parts.groups()
            nth = int(index) + 1 if index and index != "*" else 0
            steps.append(PathStep(None if name == "*" else step_class(name), nth, skips))
        skips = not step
    return steps
