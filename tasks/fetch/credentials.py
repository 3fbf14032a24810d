"""A site's headers and cookies, with their secrets filled in."""

import os
import re
from collections.abc import Callable

from untemplate.engine.crawl.http.credentials import Credentials
from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site

# A shorter value could be a page's own text by chance.
SHORTEST_REDACTED = 8


def resolve_credentials(site: Site, secret: Callable[[str], object] | None = None) -> Credentials:
    """Without `secret`, which reads a Prefect block, this checks all that can be checked before Prefect starts."""
    found: list[str] = []

    def look_up(reference: re.Match[str]) -> str:
        if variable := reference["variable"]:
            if not (value := os.environ.get(variable, "").strip()):
                raise InputError(f"Site {site.name} needs the environment variable {variable}. Set it and run again.")
        elif secret is None:
            return ""
        else:
            try:
                value = str(secret(reference["block"])).strip()
            except ValueError:
                raise InputError(f"Site {site.name} needs a Prefect Secret block named {reference['block']}.") from None
        found.append(value)
        return value

    def fill(entries: dict[str, str]) -> dict[str, str]:
        filled = {name: SECRET_REFERENCE.sub(look_up, value).strip() for name, value in entries.items()}
        for name, value in filled.items():
            if not (value.isascii() and value.isprintable()):
                raise InputError(f"Site {site.name}: the value of {name} must be one line of ASCII text.")
        return filled

    headers = {name.lower(): value for name, value in fill(site.headers).items()}
    # A whole Cookie header, as copied from a browser, joins the jar: cookies that the site sets must not displace it.
    pairs = (pair.strip().partition("=") for pair in headers.pop("cookie", "").split(";"))
    copied = {name: value for name, _, value in pairs if name}
    cookies = copied | fill(site.cookies)
    secrets = tuple(value.encode() for value in (*found, *copied.values()) if len(value) >= SHORTEST_REDACTED)
    return Credentials(headers, cookies, secrets)
