"""Checks that run on each publish, and what they find."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, model_validator
from pydantic import Field as Bounds

from untemplate.schemas.fields import Strict

Kind = Literal["where", "sql", "change", "disagree", "banned"]
T = TypeVar("T")


def _filled(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("is empty or holds a NUL character. Give it some text")
    return text.strip()


Name = Annotated[str, AfterValidator(_filled)]
OneOrMore = Annotated[
    tuple[T, ...], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
]

# For each kind of check, the other keys that it takes.
_OPTIONS: dict[Kind, set[str]] = {
    "where": set(),
    "sql": set(),
    "change": {"falls", "rises"},
    "disagree": {"tolerance"},
    "banned": {"fields"},
}


class Check(Strict):
    name: Name
    where: Name | None = None  # a condition on the merged table
    sql: Name | None = None  # a query; each row is a hit
    change: Name | None = None  # a field, compared with its value before this run
    falls: Annotated[float, Bounds(gt=0, le=1)] | None = None  # by at least this share
    rises: Annotated[float, Bounds(gt=0)] | None = None
    disagree: Name | None = None  # a field, compared between sites
    tolerance: Annotated[float, Bounds(ge=0, lt=1)] | None = None  # a share of the larger number
    banned: OneOrMore[Name] = ()  # claims
    fields: OneOrMore[Name] = ()  # where to look for them

    @property
    def kind(self) -> Kind:
        return next(kind for kind in _OPTIONS if getattr(self, kind))

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> "Check":
        given = {key for key, value in self if value not in (None, ())} - {"name"}
        if len(given & _OPTIONS.keys()) != 1:
            raise ValueError(f'("{self.name}") needs exactly one of the keys {", ".join(_OPTIONS)}')
        if stray := sorted(given - {self.kind} - _OPTIONS[self.kind]):
            raise ValueError(f'("{self.name}") has the key {stray[0]}, which does not go with {self.kind}. Remove it')
        return self


@dataclass(frozen=True)
class CheckHit:
    key: str  # the same finding has the same key in every run
    check: str
    kind: Kind
    message: str
    evidence: str  # a JSON object
    entity_id: str | None = None
    site: str | None = None
    page: str | None = None
    field: str | None = None
