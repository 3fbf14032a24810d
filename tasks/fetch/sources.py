"""Saved pages, out of folders, archives, WARC, HAR and Parquet files. Nothing is unpacked to disk."""

import gzip
import json
import lzma
import mimetypes
import os
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from untemplate.schemas.errors import InputError
from untemplate.schemas.project import is_url
from untemplate.schemas.records import RawPage
from untemplate.tasks.fetch.bodies import ASSET_TYPES, DamagedFile, read_bounded, sized_page
from untemplate.warehouse.workspace import digest

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
WARC_SUFFIXES = (".warc", ".warc.gz")
PARQUET_SUFFIXES = (".parquet", ".pq")
NAME_COLUMNS = ("page", "url", "uri", "path", "name", "filename", "file", "id")
BODY_COLUMNS = ("body", "html", "content", "raw", "text")
# Parquet rows are pages, and a page may be large.
PARQUET_BATCH_ROWS = 64
# Archives that are built to be reproducible date their files to 1970 or 1980.
EARLIEST_SAVING = datetime(1995, 1, 1, tzinfo=UTC).timestamp()
WHOLE = slice(None)

READ_ERRORS = (
    *(OSError, EOFError, DamagedFile, pa.ArrowException, tarfile.TarError, zipfile.BadZipFile),
    *(zlib.error, lzma.LZMAError, RuntimeError),  # zipfile's word for a password or an unknown method
)


class SourceFile(NamedTuple):
    path: str
    name: str  # within the source
    is_source: bool  # named in the project, rather than found in a folder

    @property
    def holds_many(self) -> bool:
        suffixes = (".zip", ".har", *TAR_SUFFIXES, *WARC_SUFFIXES, *PARQUET_SUFFIXES)
        return self.name.lower().endswith(suffixes) or os.path.isdir(self.path)  # noqa: PTH112

    def look(self) -> tuple[str, int]:
        """A stamp that differs whenever the content may, and the size."""
        try:
            stat = os.stat(self.path)  # noqa: PTH116 (pathlib is the larger part of the cost of an unchanged run)
        except OSError:
            return digest(self.path), 0
        return digest([self.path, self.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]), stat.st_size


class Section(NamedTuple):
    """The least of a file that can be read by itself."""

    pages: int
    size: int


def is_url_list(source: str) -> bool:
    return source.lower().endswith((".txt", ".urls", ".list")) and Path(source).is_file()


def is_crawled(source: str) -> bool:
    return is_url(source) or is_url_list(source)


def read_url_list(source: str) -> list[str]:
    from charset_normalizer import from_path

    lines = [line.strip() for line in str(from_path(source).best() or "").lstrip("\ufeff").splitlines()]
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("#") and not is_url(line):
            raise InputError(f"{source}, line {number}: {line[:60]!r} is not a URL. Start it with http:// or https://.")
    if not (urls := list(filter(is_url, lines))):
        raise InputError(f"{source} holds no URL. Put one on each line.")
    return urls


def _text(name: str) -> str:
    """A file name that is not UTF-8 keeps its bytes, as escapes."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def list_files(source: str, exclude: str) -> Iterator[SourceFile]:
    """The files of a source in a fixed order, but for those under the folder `exclude`."""
    root = Path(source)
    if not root.is_dir():
        yield SourceFile(source, _text(root.name), is_source=True)
        return
    visited = {Path(exclude).resolve()} - {root.resolve()}
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(root, followlinks=True, onerror=unreadable.append):
        if (real := Path(folder).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders.sort()
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        for name in sorted(names):
            yield SourceFile(f"{folder}/{name}", _text(prefix + name), is_source=False)
    for error in unreadable:  # reading one fails, which lists it
        yield SourceFile(error.filename, _text(Path(error.filename).relative_to(root).as_posix()), is_source=False)


def sections_of(file: SourceFile) -> list[Section]:
    """The members of a zip file or the row groups of a Parquet file. Any other can only be read from its start."""
    name = file.name.lower()
    with suppress(*READ_ERRORS):  # reading it will report the damage
        if name.endswith(".zip"):
            with zipfile.ZipFile(file.path) as archive:
                return [Section(1, member.file_size) for member in archive.infolist()]
        if name.endswith(PARQUET_SUFFIXES):
            metadata = pq.read_metadata(file.path)
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            return [Section(group.num_rows, group.total_byte_size) for group in groups]
    return []


def read_file(file: SourceFile, sections: slice = WHOLE) -> Iterator[RawPage]:
    """The pages in a file, or in some of its sections. Raises one of READ_ERRORS where it is damaged."""
    name = file.name.lower()
    prefix = "" if file.is_source else f"{file.name}/"
    if not os.path.isfile(file.path):  # noqa: PTH113
        raise DamagedFile("it is not a regular file")
    if name.endswith(".zip"):
        yield from _read_zip(file.path, prefix, sections)
    elif name.endswith(TAR_SUFFIXES):
        yield from _read_tar(file.path, prefix)
    elif name.endswith(WARC_SUFFIXES):
        from untemplate.tasks.fetch.warc import read_warc  # slow to import

        yield from read_warc(file.path)
    elif name.endswith(".har"):
        from untemplate.tasks.fetch.har import read_har  # slow to import

        yield from read_har(file.path)
    elif name.endswith(PARQUET_SUFFIXES):
        yield from _read_parquet(file.path, file.name, sections)
    else:
        saved_at = _saving_time(os.path.getmtime(file.path))  # noqa: PTH204
        yield _saved_page(file.name, saved_at, lambda: open(file.path, "rb", buffering=0))  # noqa: PTH123, SIM115


def pages_in(file: SourceFile, sections: slice = WHOLE) -> Iterator[RawPage]:
    """Like `read_file`, but a damaged file ends with a failed page."""
    try:
        yield from read_file(file, sections)
    except READ_ERRORS as error:
        yield RawPage(file.name, status="failed", reason=f"cannot be read: {error}")


def check_source(source: str) -> None:
    """Refuse a file from which not even a first page can be read."""
    if is_url_list(source):
        read_url_list(source)
    elif not is_url(source) and not Path(source).is_dir():
        try:
            next(read_file(SourceFile(source, Path(source).name, is_source=True)), None)
        except READ_ERRORS as error:
            raise InputError(f"{source} cannot be read: {error}. Mend it, or name another source.") from error


def why_no_page(name: str) -> str | None:
    """For a file that its name alone shows to be something else."""
    base = name.rpartition("/")[2]
    if base.startswith("."):
        return "a hidden file"
    kind = mimetypes.types_map.get(base[base.rfind(".") :].lower(), "")
    return f"not a page: {kind}" if kind.startswith(ASSET_TYPES) else None


def _saving_time(timestamp: float) -> datetime | None:
    """A page's "3 days ago" is read against it."""
    return datetime.fromtimestamp(timestamp, UTC) if EARLIEST_SAVING <= timestamp <= time.time() else None


def _saved_page(name: str, saved_at: datetime | None, opener: Callable[[], IO[bytes] | None]) -> RawPage:
    if reason := why_no_page(name):
        return RawPage(name, status="skipped", reason=reason)
    if (stream := opener()) is None:
        return RawPage(name, status="skipped", reason="a link or a device, not a file")
    with stream:
        body = read_bounded(gzip.GzipFile(fileobj=stream) if name.lower().endswith(".gz") else stream)
    return sized_page(name, body, fetched_at=saved_at)


def _read_zip(path: str, prefix: str, members: slice) -> Iterator[RawPage]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist()[members]:
            if not member.is_dir():
                name = prefix + member.filename.removeprefix("./")
                saved_at = _saving_time(time.mktime((*member.date_time, 0, 0, -1)))
                try:
                    yield _saved_page(name, saved_at, lambda: archive.open(member))  # noqa: B023
                except READ_ERRORS as error:  # members are independent, so the rest can still be read
                    yield RawPage(name, status="failed", reason=f"cannot be read: {error}")


def _read_tar(path: str, prefix: str) -> Iterator[RawPage]:
    with tarfile.open(path) as archive:
        for member in archive:
            if not member.isdir():
                name = prefix + _text(member.name).removeprefix("./")
                opener = partial(archive.extractfile, member) if member.isfile() else lambda: None
                yield _saved_page(name, _saving_time(member.mtime), opener)


def _read_parquet(path: str, file_name: str, row_groups: slice) -> Iterator[RawPage]:
    with pq.ParquetFile(path) as file:
        columns = {name.lower(): name for name in file.schema_arrow.names}
        name_column = next((columns[name] for name in NAME_COLUMNS if name in columns), None)
        body_column = next((columns[name] for name in BODY_COLUMNS if name in columns), None)
        if body_column is None:
            raise DamagedFile(f"it has no column of pages (one of {', '.join(BODY_COLUMNS)})")
        wanted = [name_column, body_column, columns.get("content_type"), columns.get("headers")]
        groups = range(file.num_row_groups)[row_groups]
        first_row = sum(file.metadata.row_group(group).num_rows for group in range(groups.start))
        batches = file.iter_batches(PARQUET_BATCH_ROWS, list(groups), list(filter(None, wanted)))
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), first_row):
            name, body, content_type, headers = map(row.get, wanted)
            headers = _headers(headers)
            content_type = content_type or {key.lower(): value for key, value in headers.items()}.get("content-type")
            if not isinstance(body, bytes):  # already decoded, whatever its own <meta> says
                body, content_type = str(body or "").encode(), "text/html; charset=utf-8"
            name = f"{file_name}#{number}" if name is None else str(name)
            yield sized_page(name, body, content_type=content_type, headers=headers)


def _headers(cell: Any) -> dict[str, str]:
    """From a map, a struct or JSON text. Anything else is kept whole."""
    try:
        pairs = dict(json.loads(cell) if isinstance(cell, str) else cell or {})
    except (ValueError, TypeError):
        pairs = {"": cell}
    return {str(key): str(value) for key, value in pairs.items()}
