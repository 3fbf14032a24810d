"""What makes two records one thing: the project file's `merge`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields
from untemplate.schemas.messages import choose_from


def _well_formed(given: object) -> object:
    if given in ("auto", "never"):
        return given
    if isinstance(given, list | tuple) and given and all(isinstance(name, str) for name in given):
        return tuple(dict.fromkeys(given))
    example = given if isinstance(given, str) and given.lower() not in ("auto", "never", "") else "isbn"
    raise ValueError(f'must be "auto", "never" or a list of fields, such as ["{example}"]')


MergeRule = Annotated[Literal["auto", "never"] | tuple[str, ...], BeforeValidator(_well_formed)]
"""With a tuple of fields, the key, records are one thing if and only if they agree on all of those."""


def check_key(rule: MergeRule, fields: Fields, file: str) -> None:
    if not isinstance(rule, tuple):
        return
    usable = [name for name, field in fields.items() if field.type != "records"]
    for name in rule:
        if name not in usable:
            problem = "holds records, not a value" if name in fields else "is not a field"
            raise InputError(f'{file}: merge names "{name}", which {problem}.{choose_from(name, usable)}')
