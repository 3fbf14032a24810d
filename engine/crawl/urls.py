"""One spelling for each URL, and which URLs belong to a site."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import quote, unquote

from ada_url import URL, idna_to_ascii

from untemplate.schemas.crawl import SECRET_REFERENCE, CrawlOptions

# Browsers and servers refuse longer ones, and only traps make them.
LONGEST_URL = 2000

_VISITOR_PARAMETER = re.compile(r"(utm_\w+|gclid|fbclid|msclkid|phpsessid|jsessionid|aspsessionid\w*)=", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_ASSET = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|css|woff2?|ttf|mp[34]|avi|mov|webm|wav|zip|rar|7z|tgz|gz|exe|dmg"
    r"|apk|pdf|docx?|xlsx?|pptx?|epub)$",
    re.IGNORECASE,
)
_ACTION = re.compile(
    r"[/?&=](log[-_]?(out|off)|sign[-_]?(out|off)|add[-_]?to[-_]?(cart|basket)|cart/add|unsubscribe|delete)([/?&=.]|$)",
    re.IGNORECASE,
)
_PERCENT = re.compile(r"%(?:[0-9a-fA-F]{2})?")
_NO_DELIMITER = re.compile(r"[\w.~\[\]|^`{}'\\-]", re.ASCII)
_QUERY = re.compile(r"\A([^?#]*\?)([^#]*)")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SAFE_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"


def resolve(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """The http(s) URL that a link on a page of this encoding names, without its fragment and tracking parameters."""
    if href.startswith(("/", "http://", "https://")):
        base = origin(base)  # the rest of the base does not matter, so menus hit the cache
    return _resolve(base, href, encoding)


def normalise(url: str) -> str | None:
    return _resolve(None, url.strip(), "utf-8")


@lru_cache(maxsize=65536)
def _resolve(base: str | None, href: str, encoding: str) -> str | None:
    try:
        if encoding != "utf-8" and not href.isascii():
            href = _QUERY.sub(lambda found: found[1] + _encode_query(found[2], encoding), href)
        url = URL(href, base)
    except ValueError:
        return None
    if url.protocol not in ("http:", "https:"):
        return None
    path = _SESSION_IN_PATH.sub("", url.pathname)
    query = "&".join(part for part in url.search[1:].split("&") if part and not _VISITOR_PARAMETER.match(part))
    route = url.hash if url.hash.startswith(("#/", "#!")) else ""  # a script's own address for a page
    return f"{url.origin}{path}{'?' if query else ''}{query}{route}"


def _encode_query(query: str, encoding: str) -> str:
    """The parser knows UTF-8 only, but a query is sent in its page's encoding."""

    def encoded(text: str) -> str:
        try:
            return quote(text, safe=_SAFE_IN_QUERY, encoding=encoding)
        except UnicodeEncodeError:
            return "".join(map(encoded, text)) if len(text) > 1 else f"%26%23{ord(text)}%3B"

    return _NOT_ASCII.sub(lambda found: encoded(found[0]), query)


def identity(url: str) -> str:
    """Equal for URLs that differ only in the order of parameters or in needless escapes."""
    if "%" in url:
        url = _PERCENT.sub(lambda escape: _plainest(escape[0]), url)
    path, _, query = url.partition("?")
    return f"{path}?{'&'.join(sorted(query.split('&')))}" if "&" in query else url


def _plainest(escape: str) -> str:
    if escape == "%":
        return "%25"
    return character if _NO_DELIMITER.match(character := unquote(escape)) else escape.upper()


def later_page(first: str, number: int) -> str:
    """The name of a page that has no URL of its own, as it is reached by a cursor or a button."""
    return f"{first}{'&' if '#' in first else '#'}page={number}"


def keep_references(url: str, earlier: str) -> str:
    """Gives a URL the parameters such as key=${KEY} of the one that led to it. Replies omit them, or are redacted."""
    kept = [part for part in earlier.partition("#")[0].partition("?")[2].split("&") if SECRET_REFERENCE.search(part)]
    if not kept or origin(url) != origin(earlier):
        return url
    names = {part.partition("=")[0] for part in kept}
    path, _, query = url.partition("#")[0].partition("?")
    others = [part for part in query.split("&") if part and part.partition("=")[0] not in names]
    return f"{path}?{'&'.join([*others, *kept])}"


def origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def host_of(url: str) -> str:
    """The host of a normalised URL, with its port unless that is the default."""
    return url.split("/", 3)[2]


def folder_of(url: str) -> str:
    """The first folder of the path, or the script that takes the query, whatever its numbers."""
    segments = url.partition("?")[0].split("/")[3:]
    return re.sub(r"\d+", "0", segments[0]) if len(segments) > 1 or "?" in url else ""


def shape(url: str) -> str:
    """What the URLs of one kind of page share: first folder, depth, suffix and the names of parameters."""
    path, _, query = url.partition("?")
    last = path.rpartition("/")[2]
    names = sorted({part.partition("=")[0] for part in query.split("&")})
    return f"{folder_of(url)}|{path.count('/')}|{last.isdigit()}|{last.partition('.')[2][-4:]}|{','.join(names)}"


class SiteScope:
    def __init__(self, options: CrawlOptions, sources: Iterable[str]) -> None:
        self._own = {host_of(url).removeprefix("www.") for url in sources}
        self._allowed = [host if host.isascii() else idna_to_ascii(host).decode() for host in options.allow_hosts]
        self._include = [re.compile(pattern) for pattern in options.include]
        self._exclude = [re.compile(pattern) for pattern in options.exclude]

    def owns(self, url: str) -> bool:
        return host_of(url).removeprefix("www.") in self._own

    def allows_host(self, url: str) -> bool:
        host = host_of(url)
        return self.owns(url) or any(host == allowed or fnmatchcase(host, allowed) for allowed in self._allowed)

    def excludes(self, url: str) -> bool:
        return _matches(self._exclude, url)

    def refusal(self, url: str) -> str | None:
        """Why a link is not followed, or None."""
        if not self.allows_host(url):
            return "on another host"
        if self.excludes(url) or (self._include and not _matches(self._include, url)):
            return "left out by include or exclude"
        if len(url) > LONGEST_URL:
            return f"longer than {LONGEST_URL:,} characters"
        if _ASSET.search(url.partition("?")[0]):
            return "not a web page"
        if _ACTION.search(url, len(origin(url))):
            return "an action such as logging out"
        return None


def _matches(patterns: list[re.Pattern[str]], url: str) -> bool:
    return any(pattern.search(url) or pattern.search(unquote(url)) for pattern in patterns)
