"""A site's headers and cookies, with their secrets filled in."""

import os
import re
from collections.abc import Callable

from untemplate.engine.crawl.http.credentials import Credentials, is_secret
from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site

_SCHEME = re.compile(r"^(bearer|basic|token) +", re.IGNORECASE)


def resolve_credentials(site: Site, secret: Callable[[str], str] | None = None) -> Credentials:
    """Without `secret`, which reads a Prefect block, this checks all that can be checked before Prefect starts."""
    secrets: list[str] = []

    def hide_if_secret(value: str, *names: str) -> None:
        bare = _SCHEME.sub("", value).strip('"')
        if is_secret(bare, *names):
            secrets.append(bare)

    def fill(name: str, typed: str) -> str:
        def look_up(reference: re.Match[str]) -> str:
            value = _value_of(reference, site, secret)
            hide_if_secret(value, name, reference["variable"] or reference["block"])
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
        hide_if_secret(value, name)
    cookies |= {name: fill(name, typed) for name, typed in site.cookies.items()}
    return Credentials(headers, cookies, tuple(secrets))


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
