"""The character encoding of a page, for its links and forms and for the browser."""

from w3lib.encoding import html_encoding, resolve_encoding

from untemplate.engine.crawl.http.exchange import Fetched

# A rendered page is stored as UTF-8. This header of ours says what it was sent in.
SENT_AS = "x-untemplate-encoding"

_LABELS = (
    *("utf-8", "utf-16le", "utf-16be", "gbk", "gb18030", "big5", "euc-jp", "iso-2022-jp", "shift_jis", "euc-kr"),
    *("ibm866", "koi8-r", "koi8-u", "macintosh", "x-mac-cyrillic", "windows-874"),
    *(f"windows-{number}" for number in range(1250, 1259)),
    *(f"iso-8859-{number}" for number in (2, 3, 4, 5, 6, 7, 8, 10, 13, 14, 15, 16)),
)
_LABEL_OF_CODEC = {resolve_encoding(label): label for label in _LABELS}


def of_page(fetched: Fetched) -> str:
    """The label, as in the Encoding standard, of the encoding in which the page is decoded everywhere."""
    return fetched.headers.get(SENT_AS) or _LABEL_OF_CODEC.get(
        html_encoding(fetched.content_type, fetched.body), "utf-8"
    )


def of_urls(fetched: Fetched) -> str:
    """The codec for the queries of the page's links and for its forms."""
    return output_codec(of_page(fetched)) or "utf-8"


def output_codec(label: str) -> str | None:
    """What is sent back is never UTF-16."""
    codec = resolve_encoding(label)
    return "utf-8" if codec and (codec.startswith("utf") or codec not in _LABEL_OF_CODEC) else codec


def label_of(codec: str) -> str:
    return _LABEL_OF_CODEC.get(codec, "utf-8")
