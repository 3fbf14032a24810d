"""A target's URL with its secrets filled in. They live only in memory, and are cut from every message."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.errors import InputError
from untemplate.schemas.extras import require_extra
from untemplate.schemas.project import Project
from untemplate.tasks.deliver.database import Database
from untemplate.tasks.deliver.errors import DeliveryError, DeliveryHeld
from untemplate.tasks.deliver.mysql import MySQL
from untemplate.tasks.deliver.postgresql import PostgreSQL
from untemplate.tasks.deliver.sending import Sender, send_tables
from untemplate.tasks.deliver.sqlite import SQLite
from untemplate.tasks.deliver.tables import PublishedTable

HIGHEST_PORT = 65535

KINDS: dict[str, type[Database]] = {
    "postgresql": PostgreSQL,
    "postgres": PostgreSQL,
    "mysql": MySQL,
    "mariadb": MySQL,
    "sqlite": SQLite,
}
_FORMS = "postgresql://user:${PASSWORD}@host/database, the same with mysql://, or sqlite:///file.db"


@dataclass(frozen=True)
class Address:
    kind: type[Database]
    url: URL = field(repr=False)

    def __str__(self) -> str:
        port = f":{self.url.port}" if self.url.port else ""
        return f"{self.url.drivername}://{self.url.host or ''}{port}/{self.url.database}"

    def send(self, tables: Sequence[PublishedTable], sender: Sender) -> list[str]:
        """Bring the tables up to date, and say what was done. The merged table comes first."""
        try:
            with self.kind.open(self.url) as database:
                send_tables(database, tables, sender)
        except Exception as error:  # each driver has errors of its own
            reason = " ".join(self._redacted(str(getattr(error, "orig", error))).split()).rstrip(".")
            kind = DeliveryHeld if isinstance(error, DeliveryHeld) else DeliveryError
            raise kind(f"Nothing was delivered to {self}: {reason}.") from None
        return [f"Delivered {', '.join(table.name for table in tables)} to {self}.", *database.notes]

    def _redacted(self, text: str) -> str:
        options = [value for key, values in self.url.normalized_query.items() if "passw" in key for value in values]
        for password in filter(None, (self.url.password, *options)):
            text = text.replace(password, "***")
        return text


def find_address(project: Project, number: int, secret: Callable[[str], str]) -> Address:
    """Of a project's target, counted from 1. `secret` reads a Prefect block."""
    try:
        return parse_address(_filled(project.targets[number - 1].url, secret), Path(project.file).absolute().parent)
    except InputError as error:
        raise InputError(f"{project.file}: [[targets]] number {number}, url {error}") from None


def _filled(url: str, secret: Callable[[str], str]) -> str:
    def look_up(reference: re.Match[str]) -> str:
        if variable := reference["variable"]:
            if not (value := os.environ.get(variable, "").strip()):
                raise InputError(f"needs the environment variable {variable}. Set it and run again.")
        else:
            try:
                value = secret(reference["block"]).strip()
            except InputError as error:
                raise InputError(f"cannot be filled in. {error}") from None
            except ValueError:
                raise InputError(f"needs a Prefect Secret block named {reference['block']}.") from None
        # A user's name, a password or an option may hold any character. Elsewhere the value is URL syntax itself.
        before, after = url[: reference.start()], url[reference.end() :]
        is_one_part = ("://" in before and "@" in after) or before.endswith("=")
        return quote(value, safe="") if is_one_part and not url.startswith("sqlite") else value

    return SECRET_REFERENCE.sub(look_up, url)


def parse_address(text: str, folder: Path) -> Address:
    """No message quotes the text, since a password in a malformed URL could be any part of it."""
    scheme, _, rest = text.partition("://")
    scheme = scheme.partition("+")[0].lower()  # as in postgresql+psycopg2://, which other tools want
    if not (kind := KINDS.get(scheme)):
        raise InputError(f"is not the address of a database that untemplate can write to. Write {_FORMS}.")
    if kind.extra:
        require_extra(kind.extra, f"is of {scheme}, which")
    if kind is SQLite:
        if not rest.startswith("/") or rest in ("/", "/:memory:"):
            raise InputError("names no file. Write sqlite:///relative/path.db or sqlite:////absolute/path.db.")
        return Address(kind, URL.create(scheme, database=str(folder / os.path.expanduser(rest[1:]))))  # noqa: PTH111
    try:
        url = make_url(f"{scheme}://{rest}")
    except (ArgumentError, ValueError):
        url = None
    if url is None or (url.password is not None and rest.count("@") > 1) or (url.port or 0) > HIGHEST_PORT:
        raise InputError(f"is malformed. Write {_FORMS}. Within a URL, a password's @ is written %40.")
    if not url.database:
        raise InputError("names no database. Add /NAME after the host.")
    return Address(kind, url)
