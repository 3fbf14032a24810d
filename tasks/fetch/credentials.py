"""The secrets that a site's headers, cookies, URLs and body refer to."""

import os
import re
from collections.abc import Callable, Iterator

from untemplate.engine.crawl.http.credentials import Credentials, is_secret
from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site, is_url

_SCHEME = re.compile(r"^(bearer|basic|token) +", re.IGNORECASE)
_NAMED_REFERENCE = re.compile(rf'(?:(?P<name>\w{{1,40}})(?:=|"\s*:\s*"))?{SECRET_REFERENCE.pattern}')


def resolve_credentials(site: Site, secret: Callable[[str], str] | None = None) -> Credentials:
    """Without `secret`, which reads a Prefect block, this checks all that can be checked before Prefect starts."""
    secrets: list[str] = []

    def hide_if_secret(value: str, *names: str, in_cookie: bool = False) -> None:
        bare = _SCHEME.sub("", value).strip('"')
        if is_secret(bare, *names, in_cookie=in_cookie):
            secrets.append(bare)

    def fill(name: str, typed: str, in_cookie: bool = False) -> str:
        def look_up(reference: re.Match[str]) -> str:
            value = _value_of(reference, site, secret)
            hide_if_secret(value, name, reference["variable"] or reference["block"], in_cookie=in_cookie)
            return value

        filled = SECRET_REFERENCE.sub(look_up, typed).strip()
        if not (filled.isascii() and filled.isprintable()):
            raise InputError(f"Site {site.name}: the value of {name} must be one line of ASCII text.")
        return filled

    headers = {name.lower(): fill(name, typed) for name, typed in site.headers.items()}
    # A whole Cookie header, as copied from a browser, joins the jar: cookies that the site sets must not displace it.
    pairs = (pair.strip().partition("=") for pair in headers.pop("cookie", "").split(";"))
    cookies = {name: value for name, _, value in pairs if name}
    for name, value in cookies.items():
        hide_if_secret(value, name, in_cookie=True)
    cookies |= {name: fill(name, typed, in_cookie=True) for name, typed in site.cookies.items()}
    references = {}
    for name, typed in _parameters_with_references(site):
        for reference in SECRET_REFERENCE.finditer(typed):
            value = references[reference[0]] = _value_of(reference, site, secret)
            hide_if_secret(value, name, reference["variable"] or reference["block"])
    return Credentials(headers, cookies, tuple(secrets), references)


def _parameters_with_references(site: Site) -> Iterator[tuple[str, str]]:
    """Of the sources' URLs and of the body: the name, where there is one, and the text."""
    for source in filter(is_url, site.source):
        address, _, query = source.partition("?")
        if SECRET_REFERENCE.search(address):
            raise InputError(f"Site {site.name}: ${{...}} can stand in a source only after the ?, as in ?key=${{KEY}}.")
        for part in query.split("&"):
            yield part.partition("=")[0], part
    for found in _NAMED_REFERENCE.finditer(site.body or ""):
        yield found["name"] or "", found[0]


def _value_of(reference: re.Match[str], site: Site, secret: Callable[[str], str] | None) -> str:
    if variable := reference["variable"]:
        if not (value := os.environ.get(variable, "").strip()):
            raise InputError(f"Site {site.name} needs the environment variable {variable}. Set it and run again.")
        return value
    if secret is None:
        return ""
    try:
        return secret(reference["block"]).strip()
    except InputError:
        raise
    except ValueError:
        raise InputError(f"Site {site.name} needs a Prefect Secret block named {reference['block']}.") from None
