"""A crawl's cookies: those that the user gave, and those that the site sets."""

from collections.abc import Mapping, Sequence
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple
from urllib.request import Request


class ScriptCookie(NamedTuple):
    """A cookie that a page's scripts may read."""

    name: str
    value: str
    path: str = "/"


class _Jar(CookieJar):
    """The standard library's jar, held to RFC 6265 where that is stricter."""

    def __init__(self) -> None:
        super().__init__(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        self.expired: set[str] = set()  # names

    def set_cookie(self, cookie: Cookie) -> None:
        self._remove(cookie.domain, cookie.path, cookie.name)
        super().set_cookie(cookie)

    def clear(self, domain: str | None = None, path: str | None = None, name: str | None = None) -> None:
        """The jar calls this for a cookie that has expired, which is also how a site deletes one."""
        self._remove(domain or "", path, name)
        self.expired.add(name or "")

    def _remove(self, domain: str, path: str | None, name: str | None) -> None:
        """With or without a Domain attribute, it is the same cookie."""
        for old in list(self):
            if (old.name, old.path, old.domain.lstrip(".")) == (name, path, domain.lstrip(".")):
                super().clear(old.domain, old.path, old.name)


class _Reply(NamedTuple):
    headers: Message

    def info(self) -> Message:
        return self.headers


class Cookies:
    def __init__(self, given: Mapping[str, str]) -> None:
        """The given cookies have no domain or path. Each is sent until the site sets or deletes one of its name."""
        self._given, self._jar = dict(given), _Jar()

    def store(self, url: str, set_cookies: Sequence[str]) -> None:
        reply: Any = _Reply(Message())
        for line in set_cookies:
            reply.headers["set-cookie"] = line
        self._jar.extract_cookies(reply, Request(url))

    def header(self, url: str, of_scripts: Mapping[str, str] | None = None) -> str:
        """A rendered page has its own copy of the cookies that scripts can see, which replaces ours."""
        pairs = self._pairs(url)
        if of_scripts is not None:
            hidden = {cookie.name for cookie in self._jar if _is_http_only(cookie)}
            pairs = [pair for pair in pairs if pair[0] in hidden or pair[0] not in of_scripts]
            pairs += [pair for pair in of_scripts.items() if pair[0] not in hidden]
        return "; ".join(f"{name}={value}" for name, value in pairs)

    def for_scripts(self, url: str) -> list[ScriptCookie]:
        stored = {(cookie.name, cookie.value): cookie for cookie in self._jar}
        return [
            ScriptCookie(*pair, cookie.path if cookie else "/")
            for pair in self._pairs(url)
            if not ((cookie := stored.get(pair)) and _is_http_only(cookie))
        ]

    def _pairs(self, url: str) -> list[tuple[str, str]]:
        pairs = []
        if len(self._jar):
            self._jar.add_cookie_header(request := Request(url))
            parts = (part.partition("=") for part in request.get_header("Cookie", "").split("; "))
            pairs = [(name, value) for name, _, value in parts if name]
        replaced = {name for name, _ in pairs} | self._jar.expired
        return pairs + [pair for pair in self._given.items() if pair[0] not in replaced]


def cookie_name(set_cookie: str) -> str:
    return set_cookie.partition("=")[0].strip()


def _is_http_only(cookie: Cookie) -> bool:
    return "httponly" in map(str.lower, vars(cookie)["_rest"])  # `has_nonstandard_attr` minds the letter case
