"""Search forms and web services by what they take and what they return."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from untemplate.engine.services.files import SUFFIXES, read_operations
from untemplate.engine.services.operations import BadDescription, Operation
from untemplate.engine.services.ranking import Ranker, ServiceHit, hit_of
from untemplate.saved_forms import saved_forms
from untemplate.schemas.errors import InputError
from untemplate.warehouse import WAREHOUSE_FILE

AnyPath = str | PathLike[str]

# "Returns" alone may be a noun, as in "tax returns", so only the pair divides a request.
_TAKES_AND_RETURNS = re.compile(
    r"(.*?)(?:\b(?:takes?|accepts?|given)\b|输入|根据)(.+?)(?:\b(?:returns?|gives?)\b|返回|输出)(.+)", re.IGNORECASE
)


class ServiceIndex:
    """The forms in HTML files and workspaces, and the operations in WSDL and OpenAPI files. Nothing is fetched.

    A malformed file is skipped with a warning, and `skipped` maps its path to the reason.
    """

    def __init__(self, paths: Iterable[AnyPath] | AnyPath) -> None:
        given = [paths] if isinstance(paths, str | PathLike) else paths
        self._sources = {found.resolve(): found for path in sorted(map(_existing, given)) for found in _within(path)}
        self.skipped: dict[str, str] = {}
        self._operations: list[Operation] = []
        for path in self._sources.values():
            try:
                self._operations += saved_forms(path) if path.is_dir() else read_operations(path)
            except BadDescription as reason:
                self.skipped[str(path)] = str(reason)
                warnings.warn(f"{path} skipped: {reason}", stacklevel=2)
        self._ranker = Ranker(self._operations)

    def search(self, words: str = "", limit: int = 10, *, takes: str = "", returns: str = "") -> list[ServiceHit]:
        """Hits, best first. `words` may stand anywhere, `takes` only in the inputs and `returns` in the outputs."""
        if not (takes or returns) and (request := _TAKES_AND_RETURNS.match(words)):
            words, takes, returns = request.groups()
        return self._ranker.rank([self._ranker.query_of(words, takes, returns)], _checked(limit))

    def like(self, path: AnyPath, limit: int = 10) -> list[ServiceHit]:
        """The operations most like any in the file, best first, without the file's own."""
        example = _existing(path)
        try:
            queries = [self._ranker.query_like(operation) for operation in read_operations(example)]
        except BadDescription as reason:
            raise InputError(f"{example} cannot serve as an example: {reason}.") from None
        if not queries:
            raise InputError(f"{example} cannot serve as an example: it has no form to fill in.")
        return self._ranker.rank(queries, _checked(limit), leave_out=str(self._sources.get(example.resolve(), "")))

    def __iter__(self) -> Iterator[ServiceHit]:
        """Every operation, with a score of 0."""
        return map(hit_of, self._operations)

    def __len__(self) -> int:
        return len(self._operations)


def _existing(path: AnyPath) -> Path:
    if not os.path.exists(path):  # noqa: PTH110  (unlike Path.exists, it is false for a name that is too long)
        mend = "Nothing is fetched, so save it first." if "://" in str(path) else "Give files, folders or a workspace."
        raise InputError(f"There is no file or folder {str(path)[:200]}. {mend}")
    return Path(path)


def _checked(limit: int) -> int:
    if limit < 0:
        raise InputError(f"The limit cannot be negative, and is {limit}.")
    return limit


def _within(path: Path) -> Iterator[Path]:
    """Files and workspaces."""
    if not path.is_dir() or (path / WAREHOUSE_FILE).is_file():
        yield path
        return
    for inner in sorted(path.glob("[!.]*")):
        if (inner.is_dir() and not inner.is_symlink()) or (inner.is_file() and inner.suffix.lower() in SUFFIXES):
            yield from _within(inner)
