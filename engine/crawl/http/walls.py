"""Pages that stand in for the one asked for: bot walls, login pages and empty script shells."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

BOT_WALL = "bot wall: the site asks for proof of a human visitor"
LOGIN_PAGE = "login page: set headers or cookies for this site"
SCRIPT_SHELL = "an empty shell that scripts fill; set render = true for this site"

# A wall is a sentence or two. A longer page that mentions a captcha is about one, or has one on a comment form.
WALL_CHARACTERS = 600
# "Loading…", or the labels of a login form.
BARE_CHARACTERS = 80

LOGIN_WORDS = re.compile(r"(?<![a-z])(log|sign)[-_ ]?(in|on)(?![a-z])|登[录入錄]|anmeld|connexion", re.IGNORECASE)
_CHALLENGE = re.compile(
    r"(complete|solve|enter|pass) (the|this|a) (captcha|security check|characters)"
    r"|(verify|confirm|prove)(ing)? (that )?you(.re| are) (a )?(human|not a (ro)?bot)|are you a (robot|human)"
    r"|checking your browser|unusual traffic|enable javascript and cookies|人机验证|安全验证|访问过于频繁|请输入验证码",
    re.IGNORECASE,
)
_CHALLENGE_TITLE = re.compile(
    r"\W*(just a moment|attention required|access denied|captcha)\s*([.…!|].*)?", re.IGNORECASE
)


def announces_challenge(headers: Mapping[str, str]) -> bool:
    """Cloudflare and AWS say so in a header, the latter with a status of 202."""
    return "cf-mitigated" in headers or "x-amzn-waf-action" in headers


def error_page_wall(code: int, headers: Mapping[str, str], body: bytes) -> str | None:
    text = body.decode("utf-8", "replace")
    if announces_challenge(headers) or _CHALLENGE.search(text) or (code in (403, 429) and "captcha" in text.lower()):
        return f"{BOT_WALL} (HTTP {code})"
    return {401: f"{LOGIN_PAGE} (HTTP 401)", 403: "access refused: a bot wall or a login (HTTP 403)"}.get(code)


def page_wall(tree: LexborHTMLParser, url: str, title: str, text: str) -> str | None:
    """The wall that a page with a good HTTP status is, if any. `text` is what a visitor sees."""
    if tree.css_first("input[type=password i]"):  # many sites have a login box on every page
        heading = tree.css_first("h1")
        named = LOGIN_WORDS.search(f"{urlsplit(url).path} {title} {heading.text() if heading else ''}")
        if named or (len(text) < BARE_CHARACTERS and not heading and not tree.css_first("a[href]")):
            return LOGIN_PAGE
    elif len(text) < WALL_CHARACTERS and (_CHALLENGE.search(f"{title} {text}") or _CHALLENGE_TITLE.fullmatch(title)):
        return BOT_WALL
    return None
