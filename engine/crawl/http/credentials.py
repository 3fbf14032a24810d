"""What a site is sent to log the crawler in. The values live only in memory."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from html.entities import html5
from itertools import pairwise
from urllib.parse import quote, unquote

from untemplate.engine.crawl.http.cookies import cookie_name
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.schemas.crawl import REDACTED

# A shorter value could be a page's own text by chance.
SHORTEST_SECRET = 8
# Words, ISBNs and article numbers are shorter than this, and session ids are longer.
LONGEST_WORD = 19
# "iPhone15" changes twice between small letters, capitals and digits. Random text does so at every other character.
MOST_CHANGES_IN_A_NAME = 2
# A site may renew a cookie with each answer, and a page may repeat any value that was current while it was on its way.
RENEWALS_KEPT = 16

_NAME_ENDING = r"[_-]?(id|key|cookie|v?\d+)?$"
_SECRET_NAME = re.compile(
    rf"(authorization|auth|token|secret|password|jwt|sess(ion)?|(api|access)[_-]?key|(^|[\W_])sid){_NAME_ENDING}",
    re.IGNORECASE,
)
# Such a cookie may as well hold a setting, as in store_key=riverside.
_VAGUE_NAME = re.compile(rf"(key|pass|login){_NAME_ENDING}", re.IGNORECASE)
_TOKEN_NAME = re.compile(
    r"(^|access|refresh|auth|id|api|csrf|xsrf|session|bearer|user)[_-]?token$|(api|access|secret)[_-]?key$"
    r"|^(authorization|password|jwt|csrf)$|client[_-]?secret$",
    re.IGNORECASE,
)
_URL_PARAMETER = re.compile(r'[?&](?P<name>[\w-]{1,40})=(?P<value>[^&#"\\\s]+)')
_JSON_MEMBER = re.compile(r'"(?P<name>[\w-]{1,40})"\s*:\s*"(?P<value>(?:[^"\\]|\\.)*+)')
_PROPER_NAME = re.compile(r"[A-Z][a-z]+([ +_-][A-Z][a-z]+)*")
_JOINED_WORDS = re.compile(r"([A-Z][a-z]{2,})+")
_WORD = re.compile(r"[A-Za-z0-9]+")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BACKSLASHES = r"(?:\\|%5[Cc]){0,7}"  # JSON within JSON within JSON has seven
# The last character of an escape, such as the 0 of %20, is no part of the word that follows.
_ENDS_IN_ESCAPE = re.compile(rb"(%\w\w|\\[nrt]|\\x\w\w|\\u\w{4})\Z")


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    cookies: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    references: dict[str, str] = field(default_factory=dict, repr=False)  # the value of each ${NAME} in a URL or body
    renewals: tuple[str, ...] = field(default=(), repr=False)  # the latest secrets that the site put into `cookies`

    def renewed_by(self, set_cookies: Sequence[str]) -> "Credentials":
        """A session that the site renews is as good a login as the one that the user gave."""
        credentials = self
        for line in set_cookies:
            name, value = cookie_name(line), line.partition(";")[0].partition("=")[2].strip(' "')
            is_new = name in self.cookies and value not in credentials.renewals
            if self.secrets and is_new and is_secret(value, name, in_cookie=True):
                credentials = replace(credentials, renewals=(*credentials.renewals, value)[-RENEWALS_KEPT:])
        return credentials

    def fill(self, request: PageRequest) -> PageRequest:
        """The request as it is sent. Everywhere else it has the references, so no name or log holds a secret."""
        url, body = request.url, request.body
        for reference, value in self.references.items():
            url = url.replace(reference, quote(value, safe=""))
            if body:
                is_json = body.startswith((b"{", b"["))
                escaped = json.dumps(value)[1:-1] if is_json else quote(value, safe="")
                body = body.replace(reference.encode(), escaped.encode())
        return replace(request, url=url, body=body)

    def redact(self, content: bytes) -> bytes:
        """Some sites print the visitor's token in the page, which is about to be stored."""
        for pattern, is_random in self._patterns:
            content = pattern.sub(REDACTED.encode() if is_random else _redact_whole_word, content)
        return content

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[bytes], bool]]:
        # A site may print a percent-encoded cookie decoded, or only the id out of a signed one.
        forms = {form for secret in (*self.secrets, *self.renewals) for form in (secret, unquote(secret))}
        forms |= {word for form in forms for word in _WORD.findall(unquote(form)) if len(word) > LONGEST_WORD}
        longest_first = sorted(filter(str.isascii, forms), key=lambda form: (-len(form), form))  # it may hold another
        return [(re.compile("".join(map(_spellings, form)).encode()), _is_random(form)) for form in longest_first]


def is_secret(value: str, *names: str, in_cookie: bool = False) -> bool:
    """Tells a token from a setting, such as a town, which pages show as data. `names` are what the user calls it."""
    text = unquote(value)
    if len(value) < SHORTEST_SECRET or (in_cookie and _PROPER_NAME.fullmatch(text)):
        return False
    if _is_random(text) or any(map(_SECRET_NAME.search, names)):
        return True
    may_be_setting = in_cookie and not any(map(str.isdigit, text))
    return not may_be_setting and any(map(_VAGUE_NAME.search, names))


def without_tokens(text: str) -> str:
    """A URL or JSON text without the tokens that a site gave its own scripts, which the project cannot name."""

    def masked(found: re.Match[str]) -> str:
        is_token = _TOKEN_NAME.search(found["name"]) and len(found["value"]) >= SHORTEST_SECRET
        return found[0].removesuffix(found["value"]) + REDACTED if is_token else found[0]

    return _JSON_MEMBER.sub(masked, _URL_PARAMETER.sub(masked, text))


def _is_random(text: str) -> bool:
    words = [word for word in _WORD.findall(text) if not _JOINED_WORDS.fullmatch(word)]
    if _UUID.search(text) or any(len(word) > LONGEST_WORD for word in words):
        return True
    # Capitals and digits alone may be a postcode or an article number.
    return sum(_changes_of_kind(word) for word in words if not word.isupper()) > MOST_CHANGES_IN_A_NAME


def _changes_of_kind(word: str) -> int:
    """A capital that small letters follow is no change."""
    return sum(
        left.isdigit() != right.isdigit() or (left.islower() and right.isupper()) for left, right in pairwise(word)
    )


@cache
def _spellings(character: str) -> str:
    """A pattern for a character as it is, and as JSON, scripts, URLs and HTML escape it, even several times over."""
    if character.isalnum():
        return character
    code = ord(character)
    entities = [name.rstrip(";") for name, text in html5.items() if text == character and name.endswith(";")]
    spellings = [
        rf"\\(?:u00|x)(?i:{code:02x})",
        rf"%(?:25)*(?i:{code:02x})",
        rf"&(?:amp;)*(?:{'|'.join([f'#0*{code}', f'(?i:#x0*{code:x})', *entities])});",
        r"[ +]" if character == " " else re.escape(character),
    ]
    return f"{_BACKSLASHES}(?:{'|'.join(spellings)})"


def _redact_whole_word(found: re.Match[bytes]) -> bytes:
    """A simple secret, such as 12345678, may by chance be a part of a longer number or word."""
    before = found.string[max(found.start() - len(r"\u0000"), 0) : found.start()]
    after = found.string[found.end() : found.end() + 1]
    is_part = after.isalnum() or (before[-1:].isalnum() and not _ENDS_IN_ESCAPE.search(before))
    return found[0] if is_part else REDACTED.encode()
