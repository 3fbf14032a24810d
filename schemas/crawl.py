"""The keys of a site that steer a crawl."""

import json
import re

from pydantic import Field as Limits
from pydantic import field_validator

from untemplate.schemas.fields import Strict

REDACTED = "REDACTED"  # stands for a secret in what is stored
SECRET_REFERENCE = re.compile(r"\$\{(?:prefect:(?P<block>[a-z0-9-]+)|(?P<variable>[A-Za-z_]\w*))\}")
_HTTP_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_NAME = re.compile(r"authorization|cookie|token|secret|key|password|session", re.IGNORECASE)
_HOST = re.compile(r"(\*\.)?([\w-]{1,63}(\.[\w-]{1,63})*|\[[0-9a-f:]+\])(:\d{1,5})?")
_FORM = re.compile(r"[^\s=({]+=")
_BODY_HELP = 'Write a GraphQL query as body = { query = "..." }'


def is_json_body(body: str) -> bool:
    return body.startswith(("{", "["))


class CrawlOptions(Strict):
    rate: float = Limits(default=1.0, gt=0)  # requests a second to each host; inf lifts the limit
    timeout: float = Limits(default=30.0, gt=0, allow_inf_nan=False)  # seconds for one whole response
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allow_hosts: tuple[str, ...] = ()
    max_pages: int = Limits(default=100_000, ge=1)
    max_depth: int | None = Limits(default=None, ge=0)
    headers: dict[str, str] = {}
    cookies: dict[str, str] = {}
    body: str | None = None  # sent to each source by POST
    search: bool = False
    render: bool = False
    scrolls: int = Limits(default=50, ge=0)
    wait_for: str | None = None

    @field_validator("include", "exclude", "allow_hosts", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @field_validator("include", "exclude")
    @classmethod
    def _patterns_compile(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error}); write .* for any text") from None
        return patterns

    @field_validator("allow_hosts")
    @classmethod
    def _hosts_are_bare(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        for host in hosts:
            if not _HOST.fullmatch(host.lower()):
                raise ValueError(f"{host!r} is not a host; write it as example.org, *.example.org or example.org:8080")
        return tuple(host.lower() for host in hosts)

    @field_validator("headers", "cookies")
    @classmethod
    def _secrets_are_references(cls, entries: dict[str, str]) -> dict[str, str]:
        for name, value in entries.items():
            if not _HTTP_TOKEN.fullmatch(name):
                raise ValueError(f"{name!r} is not a name that HTTP allows; use letters, digits and hyphens")
            rest = SECRET_REFERENCE.sub("", value)
            if "${" in rest or (rest == value and _SECRET_NAME.search(name)):
                raise ValueError(f"give {name} as ${{ENVIRONMENT_VARIABLE}} or ${{prefect:secret-block-name}}")
        return entries

    @field_validator("body", mode="before")
    @classmethod
    def _table_as_json(cls, body: object) -> object:
        return json.dumps(body, ensure_ascii=False, default=str) if isinstance(body, dict | list) else body

    @field_validator("body")
    @classmethod
    def _body_is_json_or_a_form(cls, body: str | None) -> str | None:
        if body is None:
            return None
        if is_json_body(body := body.strip()):
            try:
                json.loads(body)
            except (ValueError, RecursionError) as error:
                raise ValueError(f"is not valid JSON ({error}). {_BODY_HELP}") from None
        elif body and not _FORM.match(body):
            raise ValueError(f"is neither JSON nor a form such as city=Leeds&page=1. {_BODY_HELP}")
        return body

    @field_validator("wait_for")
    @classmethod
    def _selector_parses(cls, selector: str | None) -> str | None:
        from selectolax.lexbor import LexborHTMLParser, SelectolaxError

        try:
            if selector is not None:
                LexborHTMLParser("<p>").css(selector)
        except SelectolaxError:
            raise ValueError(f"{selector!r} is not a CSS selector") from None
        return selector
