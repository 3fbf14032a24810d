"""Fetching one URL under the site's rules: its hosts, robots.txt and redirects."""

import asyncio
import codecs
import re
import string
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote

import httpx
from protego import Protego

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.http.compression import GZIP_START, Undecodable, decompress
from untemplate.engine.crawl.http.cookies import Cookies, ScriptCookie, cookie_name
from untemplate.engine.crawl.http.credentials import Credentials
from untemplate.engine.crawl.http.exchange import Fetched, PageRequest, Status
from untemplate.engine.crawl.http.host import LONGEST_PAUSE, ROBOT_NAME, Host, HttpAnswer, Unanswered
from untemplate.engine.crawl.http.sniffing import MAX_SITEMAP_BYTES, is_json, is_sitemap
from untemplate.engine.crawl.http.walls import announces_challenge, error_page_wall
from untemplate.engine.page.document import MAX_PAGE_BYTES
from untemplate.schemas.crawl import CrawlOptions

MAX_REDIRECTS = 10
# RFC 9309: read at least 500 KiB, and keep it for at most a day.
ROBOTS_BYTES = 512 * 1024
ROBOTS_LIFETIME = 24 * 3600.0
ERROR_PAGE_BYTES = 256 * 1024
# After this many failures in a row, a URL that worked is tried again to tell an outage from a run of broken pages.
FAILURES_BEFORE_PROBE = 10

FORBIDDEN = "forbidden by robots.txt"

_KEPT_HEADER = re.compile(
    r"content-(type|language)|etag|last-modified|link|refresh"
    r"|(x-)?(wp-|pagination-)?(total(-?(count|pages|results))?|page-count|next-(page|cursor)|has-more)"
)
_TRANSPORT_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "connection", "set-cookie")
_PAGE_TYPE = re.compile(r"html|json|^text/plain|^$", re.IGNORECASE)


@dataclass
class _Origin:
    host: Host
    robots: Protego = field(default_factory=Protego)
    robots_expire: float = 0.0
    failures: int = 0
    worked: str | None = None


class Fetcher:
    def __init__(self, options: CrawlOptions, sources: Sequence[str], credentials: Credentials) -> None:
        self._options, self._credentials = options, credentials
        self.scope = urls.SiteScope(options, sources)
        self._plain_hosts = {urls.host_of(url) for url in sources if url.startswith("http:")}
        self._origins: dict[str, _Origin] = {}
        self._reading_robots: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._own_cookies, self._other_cookies = Cookies(credentials.cookies), Cookies({})

    async def close(self) -> None:
        for origin in self._origins.values():
            await origin.host.close()

    async def sitemaps(self, url: str) -> list[str]:
        await self._read_robots(url)
        entries = map(self.redact, self._origin(url).robots.sitemaps)
        return [found for entry in entries if (found := urls.resolve(url, entry))]

    def script_cookies(self, url: str) -> list[ScriptCookie]:
        return self._origin(url).host.cookies.for_scripts(url)

    async def fetch(self, request: PageRequest) -> Fetched:
        """After a redirect, the result is named by the last URL. Only its body may hold a secret; see `storable`."""
        fetched = await self._follow(request)
        origin = self._origin(request.url)
        if fetched.status == "ok" and request.method == "GET":
            origin.worked = request.url
        origin.failures = origin.failures + 1 if fetched.status in ("failed", "blocked") else 0
        if origin.failures and origin.failures % FAILURES_BEFORE_PROBE == 0 and not origin.host.given_up:
            probe = origin.worked or urls.origin(request.url) + "/"
            if (again := await self._follow(PageRequest(probe, probe))).status in ("failed", "blocked"):
                origin.host.given_up = f"the host stopped answering: {again.reason}"
        return fetched

    def _is_trusted(self, url: str) -> bool:
        """Secrets go to the site's own hosts only, and in the clear only where the user's own URL does."""
        return self.scope.owns(url) and (url.startswith("https:") or urls.host_of(url) in self._plain_hosts)

    def _origin(self, url: str) -> _Origin:
        if (name := urls.origin(url)) not in self._origins:
            trusted = self._is_trusted(url)
            headers, cookies = (self._credentials.headers, self._own_cookies) if trusted else ({}, self._other_cookies)
            host = Host(urls.host_of(url), 1 / self._options.rate, self._options.timeout, headers, cookies)
            self._origins[name] = _Origin(host)
        return self._origins[name]

    async def _follow(self, request: PageRequest) -> Fetched:
        asked, home = request.page, urls.origin(request.url)
        set_cookies: tuple[str, ...] = ()
        unredacted = request.url  # a site that puts the token into a redirect expects it back
        # A URL may come twice in a chain that sets a cookie on the way, so only the length shows a loop.
        for _ in range(MAX_REDIRECTS + 1):
            if not self.scope.allows_host(request.url):
                host = urls.host_of(request.url)
                return Fetched(asked, "skipped", f"leads to another host, {host}; add it to allow_hosts to go there")
            if request.page != asked and request.expects != "anything" and self.scope.excludes(request.url):
                return Fetched(asked, "skipped", "redirects to an excluded URL")
            await self._read_robots(request.url)
            origin = self._origin(request.url)
            if not origin.robots.can_fetch(request.url, ROBOT_NAME):
                return Fetched(asked, "skipped", FORBIDDEN)
            sent = self._with_secrets(request, unredacted)
            try:
                answer = await origin.host.ask(sent, lambda reply: _body_limit(request, reply))  # noqa: B023
            except Unanswered as error:
                return Fetched(asked, "failed", self.redact(str(error)))
            self._credentials = self._credentials.renewed_by(answer.set_cookies)
            if request.expects == "anything" and urls.origin(request.url) == home:
                set_cookies += answer.set_cookies
            if not (target := _redirect_target(request.url, answer)):
                return replace(self._judge(asked, request, answer), set_cookies=set_cookies)
            unredacted = urls.keep_references(target, request.url)
            request = _redirected(request, answer, urls.keep_references(self.redact(target), request.url))
        return Fetched(asked, "failed", f"redirect loop (more than {MAX_REDIRECTS} redirects)")

    def _with_secrets(self, request: PageRequest, unredacted_url: str) -> PageRequest:
        if not self._is_trusted(request.url):
            return request
        request = replace(request, url=unredacted_url)
        return request if request.expects == "anything" else self._credentials.fill(request)

    def storable(self, fetched: Fetched) -> Fetched:
        """Without the secrets that its body repeats. A rendered page's scripts need them, so `fetch` leaves them."""
        body = fetched.body
        if self._credentials.secrets and body.startswith(GZIP_START):  # a sitemap
            with suppress(Undecodable):  # its reader says so
                body = decompress(body, "gzip", MAX_SITEMAP_BYTES)
        return replace(fetched, body=self._credentials.redact(body))

    def redact(self, text: str) -> str:
        return self._credentials.redact(text.encode()).decode()

    def _judge(self, asked: str, request: PageRequest, answer: HttpAnswer) -> Fetched:
        # A page's scripts may read any header, and what they are given is not stored.
        is_for_scripts = request.expects == "anything"
        kept = answer.headers.keys() - _TRANSPORT_HEADERS if is_for_scripts else answer.headers
        headers = {
            name: self.redact(answer.headers[name]) for name in kept if is_for_scripts or _KEPT_HEADER.fullmatch(name)
        }

        def bodiless(status: Status, reason: str | None) -> Fetched:
            return Fetched(asked, status, reason, headers=headers, code=answer.code)

        if answer.code == 304 and request.headers:
            return bodiless("unchanged", None)
        if answer.code in (404, 410):
            return bodiless("gone", f"HTTP {answer.code}")
        if not 200 <= answer.code < 300 or announces_challenge(answer.headers):
            wall = error_page_wall(answer.code, answer.headers, answer.body)
            return bodiless("blocked", wall) if wall else bodiless("failed", f"HTTP {answer.code}")
        is_source = request.expects == "page or sitemap"
        is_wanted = (is_source and is_sitemap(answer.body)) or (
            (is_source or request.wants_json) and is_json(answer.body)
        )
        content_type = headers.get("content-type", "")
        if not (is_wanted or is_for_scripts or _PAGE_TYPE.search(content_type)):
            return bodiless("skipped", f"not a web page ({content_type})")
        if answer.oversized:
            return bodiless("failed", f"oversized: more than {len(answer.body):,} bytes after decompression")
        return Fetched(request.page, "ok", None, answer.body, headers, code=answer.code)

    async def _read_robots(self, url: str) -> None:
        origin = self._origin(url)
        async with self._reading_robots[urls.origin(url)]:
            if time.monotonic() < origin.robots_expire:
                return
            try:
                origin.robots = Protego.parse(await self._robots_text(urls.origin(url) + "/robots.txt"))
            except Unanswered as error:
                origin.host.given_up = f"robots.txt cannot be read, which forbids the whole host: {error}"
            origin.robots_expire = time.monotonic() + ROBOTS_LIFETIME
            delay = origin.robots.crawl_delay(ROBOT_NAME) or 0.0
            if delay > LONGEST_PAUSE:
                origin.host.given_up = f"robots.txt asks for {delay:,.0f} s between requests"
            else:
                origin.host.keep_gap(delay)

    async def _robots_text(self, url: str) -> str:
        for _ in range(MAX_REDIRECTS + 1):
            answer = await self._origin(url).host.ask(PageRequest(url, url), lambda _: ROBOTS_BYTES)
            if answer.code >= 500 or answer.code == 429:
                raise Unanswered(error_page_wall(answer.code, answer.headers, answer.body) or f"HTTP {answer.code}")
            target = _redirect_target(url, answer)
            if not target or not self.scope.allows_host(target):
                break
            url = target
        if answer.code >= 300:
            return ""
        rules = answer.body.removeprefix(codecs.BOM_UTF8)
        if answer.oversized:  # half of a rule may allow what the whole one does not
            rules = rules[: max(rules.rfind(b"\n"), rules.rfind(b"\r")) + 1]
        return quote(rules, safe=string.printable)  # rules are matched as bytes, whatever their encoding


def _redirect_target(url: str, answer: HttpAnswer) -> str | None:
    if not answer.location:
        return None
    _, hash_sign, route = url.partition("#")
    return urls.resolve(url, answer.location if "#" in answer.location else answer.location + hash_sign + route)


def _redirected(request: PageRequest, answer: HttpAnswer, target: str) -> PageRequest:
    """The next request of a chain, as in the Fetch standard. Validators were for the page that has moved."""
    at_home = urls.origin(target) == urls.origin(request.url)
    repeats = request.method != "GET" and answer.code in (307, 308)
    dropped = ("if-", *([] if repeats else ["content-"]), *([] if at_home else ["authorization"]))
    headers = {name: value for name, value in request.headers.items() if not name.startswith(dropped)}
    cookies = None
    if at_home and request.script_cookies is not None:
        renewed = set(map(cookie_name, answer.set_cookies))
        cookies = {name: value for name, value in request.script_cookies.items() if name not in renewed}
    if repeats:
        return replace(request, url=target, headers=headers, script_cookies=cookies)
    return PageRequest(target, target, "GET", None, headers, request.expects, cookies, request.wants_json)


def _body_limit(request: PageRequest, reply: httpx.Response) -> int:
    content_type = reply.headers.get("content-type", "")
    if not reply.is_success:
        return ERROR_PAGE_BYTES
    if request.expects == "page or sitemap" and "html" not in content_type:
        return MAX_SITEMAP_BYTES
    is_read = request.expects == "anything" or request.wants_json or _PAGE_TYPE.search(content_type)
    return MAX_PAGE_BYTES if is_read else 0
