"""What makes two records one thing: the project file's `merge`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator


def _well_formed(given: object) -> object:
    if given in ("auto", "never"):
        return given
    if isinstance(given, list | tuple) and given and all(isinstance(name, str) for name in given):
        return tuple(dict.fromkeys(given))
    example = given if isinstance(given, str) and given.lower() not in ("auto", "never", "") else "isbn"
    raise ValueError(f'must be "auto", "never" or a list of fields, such as ["{example}"]')


MergeRule = Annotated[Literal["auto", "never"] | tuple[str, ...], BeforeValidator(_well_formed)]
"""With a tuple of fields, the key, records are one thing if and only if they agree on all of those."""
