"""Set-up for a process that parses one page after another."""

from functools import cache

# glibc adapts to blocks of up to 32 MB.
_LARGE_BLOCK = 30 << 20


@cache
def reuse_freed_memory() -> None:
    """glibc hands each freed tree back to the system and asks for it again, which costs half as much as extraction.

    Once a large block has been freed, it keeps twice that much for reuse.
    """
    bytes(_LARGE_BLOCK)
