"""HTTP's content codings, undone within a limit of size."""

import gzip
import sys
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
GZIP_START = b"\x1f\x8b"
# No server stacks more, and each one may cost a whole limit's worth of work.
MOST_CODINGS = 4
_CHUNK = 1 << 16


class Undecodable(Exception):
    """The message says what is wrong with the body."""


def decompress(body: bytes, content_encoding: str, most: int) -> bytes:
    """The content, or more than `most` bytes of its start. As in browsers, an unknown coding is taken for none."""
    codings = [name for part in content_encoding.lower().split(",") if (name := part.strip()) in _DECODERS]
    if len(codings) > MOST_CODINGS:
        raise Undecodable(f"the body is compressed {len(codings)} times over")
    for coding in reversed(codings if body else []):
        content = bytearray()
        try:
            for chunk in _DECODERS[coding](body):
                content += chunk
                if len(content) > most:
                    return bytes(content)
        except (EOFError, OSError, zlib.error, brotli.error, zstd.ZstdError):
            raise Undecodable(f"the {coding} body is damaged or cut short") from None
        body = bytes(content)
    return body


def _gzip(body: bytes) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=BytesIO(body)) as members:
        try:
            yield from iter(lambda: members.read1(_CHUNK), b"")
        except gzip.BadGzipFile as error:  # browsers pass over stray bytes after the last member
            if not (body.startswith(GZIP_START) and str(error).startswith("Not a gzipped file")):
                raise


def _deflate(body: bytes) -> Iterator[bytes]:
    """The name means zlib's format, but servers send it for the bare stream and for gzip too."""
    has_header = body.startswith(GZIP_START) or (body[0] & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0)
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
    while not inflater.eof:
        chunk, body = inflater.decompress(body, 16 * _CHUNK), inflater.unconsumed_tail
        if not chunk and not inflater.eof:
            raise EOFError
        yield chunk


def _brotli(body: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    while not decoder.is_finished():
        chunk, body = decoder.process(body, output_buffer_limit=_CHUNK), b""
        if not chunk and not decoder.is_finished():
            raise EOFError
        yield chunk


def _zstd(body: bytes) -> Iterator[bytes]:
    with zstd.ZstdFile(BytesIO(body)) as frames:
        yield from iter(lambda: frames.read1(_CHUNK), b"")


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
