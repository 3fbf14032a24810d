"""The one gate for the libraries that only some users install."""

from importlib.util import find_spec

from untemplate.schemas.errors import InputError

EXTRAS = {
    "dask": "prefect_dask",
    "mysql": "pymysql",
    "postgresql": "psycopg",
    "render": "playwright",
    "s3": "s3fs",
    "teacher": "openai",
}
"""Each extra in pyproject.toml, and a module that it installs."""


def require_extra(extra: str, needed_by: str) -> None:
    """Raises InputError, which names what to install. Import the library only after this."""
    if not find_spec(EXTRAS[extra]):
        raise InputError(f'{needed_by} needs the `{extra}` extra. In a clone of untemplate: pip install ".[{extra}]"')
