"""What stands in for a value until a script has run."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

# A script that loads pictures lazily moves these into src or srcset.
_LAZY = {"src": ("data-src", "data-lazy-src"), "srcset": ("data-srcset", "data-lazy-srcset")}
# Beside a real src, these may name another size of the picture.
_LAZY_BESIDE_A_BLANK = (
    "data-original",
    "data-lazy",
    "data-lazyload",
    "data-actualsrc",
    "data-original-src",
    "data-echo",
)
_SHOWN_AS = {lazy: name for name, names in _LAZY.items() for lazy in names} | dict.fromkeys(_LAZY_BESIDE_A_BLANK, "src")
_PICTURE_ATTRIBUTES = frozenset({*_LAZY, *_SHOWN_AS})

_BLANK_PICTURE = re.compile(
    r"^data:|^about:blank|(?:^|/)(?:[\w-]*placeholder[\w-]*|(?:blank|spacer|pixel|1x1|transparent|empty|loading|loader"
    r"|spinner|lazy(?:[_-]?load)?|no[_-]?(?:image|img|photo|pic))[\d_x-]*)\.(?:gif|png|svg|jpe?g|webp)(?:$|[?\s])"
    r"|(?:^|/)(?:gr[ae]y|clear|trans)\.gif",
    re.IGNORECASE,
).search
STARTS = "[{$"  # of the placeholders
_PLACEHOLDER = re.compile(r"\[email\sprotected\]|\{\{[^{}]*\}\}|\$\{[^{}]*\}|\[object Object\]").fullmatch
_SCRAMBLED_LINK = "/cdn-cgi/l/email-protection#"
_HEX = re.compile(r"(?:[0-9a-fA-F]{2}){2,400}").fullmatch


def scrambled_address(element: LexborNode) -> str:
    """Cloudflare writes "[email protected]" for an e-mail address, and a code beside it for a script to read."""
    return _unscrambled(element.attrs.sget("data-cfemail") or element.attrs.sget("href").partition(_SCRAMBLED_LINK)[2])


def _unscrambled(code: str) -> str:
    if not _HEX(code):
        return ""
    key, *scrambled = bytes.fromhex(code)
    return bytes(byte ^ key for byte in scrambled).decode(errors="replace")


def is_placeholder(text: str) -> bool:
    return text[0] in STARTS and _PLACEHOLDER(text) is not None


def stands_in(name: str, value: str | None) -> bool:
    """Whether an attribute may mean something other than it says."""
    return name in _PICTURE_ATTRIBUTES or (name == "href" and _SCRAMBLED_LINK in (value or ""))


def attribute(node: LexborNode, name: str) -> str:
    """An attribute's value. A picture has one address, whether this page loads it at once or lazily."""
    attributes = node.attributes
    value = attributes.get(name) or ""
    if not stands_in(name, value):
        return value
    if name == "href":
        address = _unscrambled(value.rpartition("#")[2])
        return address and f"mailto:{address}"
    if node.tag not in ("img", "source", "iframe"):
        return value
    shown = _SHOWN_AS.get(name, name)
    order = [*_LAZY[shown], shown] if name == shown else [name, *_LAZY[shown], shown]
    if shown == "src":
        order += _LAZY_BESIDE_A_BLANK
    addresses = [attributes.get(candidate) for candidate in order]
    spare = node.next
    if spare is not None and spare.tag == "noscript":
        addresses += [picture.attributes.get(shown) for picture in spare.css("img")]
    return next((address for address in addresses if address and _is_real(address.strip())), "")


@lru_cache(maxsize=1 << 10)
def _is_real(address: str) -> bool:
    """The attributes of lazy pictures are also used as switches."""
    return address.lower() not in ("true", "false", "0", "1", "lazy") and not _BLANK_PICTURE(address)
