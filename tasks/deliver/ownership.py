"""Whether a table that untemplate delivered is this project's."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from untemplate.schemas.project import Project
from untemplate.tasks.deliver.database import Database
from untemplate.tasks.deliver.errors import DeliveryError
from untemplate.tasks.deliver.marks import Owner
from untemplate.tasks.deliver.tables import ENTITY_ID, PublishedTable
from untemplate.warehouse.workspace import digest

# These keep the mark well within the 1,024 characters of a comment in MySQL.
MARK_DIGEST_LENGTH = 10
SITES_IN_MARK = 8
# Ids are hashes, so the first ones are a random sample.
SAMPLED_IDS = 1000


def owner_of(project: Project, warehouse: DuckDBPyConnection) -> Owner:
    file = Path(project.file).resolve()
    folder = Path(project.file).absolute().parent
    sites = sorted(_short(site.name, [_within(folder, source) for source in site.source]) for site in project.sites)
    # The moment of its first run goes with a workspace wherever it is moved.
    [(first_run,)] = warehouse.sql("SELECT epoch_us(min(started_at)) FROM runs").fetchall()
    return Owner(
        name=_short(first_run, str(file)),
        workspace=_short(first_run),
        file=_short(str(file)),
        definition=_short(sites, sorted(project.fields)),
        sites=tuple(sites[:SITES_IN_MARK]),
    )


def check_owner(
    database: Database, merged: PublishedTable, marked: Owner | None, own: Owner, claim: str | None
) -> None:
    """Raises DeliveryError if the table is another project's. `claim` is the target's `owner`."""
    name = marked.name if marked else merged.id
    if claim == name or _is_own(database, merged, marked, own):
        return
    raise DeliveryError(
        f'"{merged.name}" there belongs to another project. Give this project another entity, schema or database. '
        f'If the table is meant to be this project\'s, add owner = "{name}" to its [[targets]]'
    )


def _is_own(database: Database, merged: PublishedTable, marked: Owner | None, own: Owner) -> bool:
    if marked is None:  # as the first releases delivered it
        return _knows_rows(database, merged)
    signs = marked.workspace == own.workspace, marked.file == own.file, bool(set(marked.sites) & set(own.sites))
    # One sign alone can be shared: by a copied folder, by two containers, or by two projects on one site.
    return sum(signs) >= 2 or (marked.definition == own.definition and _knows_rows(database, merged))


def _knows_rows(database: Database, merged: PublishedTable) -> bool:
    """Whether the workspace has, or once had, at least half of the entities in the target."""
    first_ids = f"SELECT {ENTITY_ID} FROM {database.table(merged.name)} ORDER BY 1 LIMIT {SAMPLED_IDS}"
    ids = list(database.sql(first_ids).scalars())
    known = f"""
        SELECT count(*) FROM unnest(?::VARCHAR[]) AS there(id)
        WHERE id IN (SELECT {ENTITY_ID} FROM {merged.in_warehouse} UNION ALL SELECT {ENTITY_ID} FROM changes)"""
    [(count,)] = merged.warehouse.execute(known, [ids]).fetchall()
    return bool(2 * count >= len(ids))


def _within(folder: Path, source: str) -> str:
    """A source as it stays when the project's folder is moved."""
    return Path(source).relative_to(folder).as_posix() if Path(source).is_relative_to(folder) else source


def _short(*parts: object) -> str:
    return digest(*parts)[:MARK_DIGEST_LENGTH]
