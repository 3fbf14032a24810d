"""What a page may hold that is its reader's own, such as a token or a session id. None of it goes into a digest."""

import re
from functools import lru_cache

from untemplate.engine.values.folding import split_camel_case

_WORD_BREAK = re.compile(r"[\W_]+")
# Most count only as a name's last word, so that a cinema's "sessions" and a "signature dish" stay.
_SECRET_NAME = re.compile(
    r"csrf|xsrf|nonce|passw|credential|verification|authoriz|authenti|\b(?:jwt|bearer|secret|o?auth|token)\b"
    r"|(?:tokens?|secrets?|cookies?|signature|sess(?:ion)? ?(?:id|key)?|\bsid|\bsig|\bpwd|^key)$"
    r"|(?:api|access|private|license|site|client|app) ?key"
).search
_PARAMETER = re.compile(r"([?&;#])([\w.\[\]-]+)=[^&;#\s]*")
_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")
_OPAQUE = re.compile(r"eyJ[\w.-]{20,}|(?=.*\d)[A-Za-z0-9+=_]{32,}|(?:Bearer |data:).*", re.DOTALL).fullmatch


@lru_cache(maxsize=1 << 14)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME(_WORD_BREAK.sub(" ", split_camel_case(name)).strip().lower()))


def is_opaque(text: str) -> bool:
    """Whether it looks like a token, whatever it is called."""
    return bool(_OPAQUE(text))


def without_secrets(text: str) -> str:
    """Addresses lose their login, and parameters such as a session id."""

    def kept(parameter: re.Match[str]) -> str:
        return parameter[1] if is_secret_name(parameter[2]) else parameter[0]

    return _LOGIN.sub("", _PARAMETER.sub(kept, text))
