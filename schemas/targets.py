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

    @field_validator("url")
    @classmethod
    def _secrets_are_references(cls, url: str) -> str:
        typed = SECRET_REFERENCE.sub("", url)
        if "${" in typed:
            raise ValueError("has a ${ that is neither ${ENVIRONMENT_VARIABLE} nor ${prefect:secret-block-name}")
        if _PASSWORD.search(typed):
            raise ValueError("holds a password. Write ${NAME} in its place, and set the environment variable NAME")
        return url
