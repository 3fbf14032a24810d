"""A database that gets the merged table."""

import re

from pydantic import field_validator

from untemplate.schemas.checks import Name
from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.fields import Strict

_PASSWORD = re.compile(r"(?<!sqlite)(://[^:/\s]*:).+(?=@)|([?&]\w*passw(?:or)?d=)[^&\s\"']+")


def without_passwords(text: str) -> str:
    """For a message that quotes the project file."""
    return _PASSWORD.sub(r"\1\2***", text)


class Target(Strict):
    url: Name  # as typed, with ${NAME} in place of secrets
    owner: str | None = None  # claims tables that are marked with this name

    @field_validator("url")
    @classmethod
    def _secrets_are_references(cls, url: str) -> str:
        typed = SECRET_REFERENCE.sub("", url)
        if "${" in typed:
            raise ValueError("has a ${ that is neither ${ENVIRONMENT_VARIABLE} nor ${prefect:secret-block-name}")
        if _PASSWORD.search(typed):
            raise ValueError("holds a password. Write ${NAME} in its place, and set the environment variable NAME")
        return url

    @field_validator("owner")
    @classmethod
    def _owner_fits_a_mark(cls, owner: str | None) -> str | None:
        if owner is not None and not re.fullmatch(r"[\w-]{1,40}", owner):
            raise ValueError("must be 1 to 40 letters, digits, hyphens or underscores")
        return owner
