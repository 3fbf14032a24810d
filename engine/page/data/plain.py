"""The values that templates of wrapper formats 1 and 2 were learned on. Their paths count matches among these."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from untemplate.engine.page.data.sources import Root, json_at, json_start, last_name

MOST_LITERALS = 40

_LITERAL = re.compile(r"""(?:=|\()\s*(?:JSON\.parse\(\s*(?="))?(?=\[?\s*\{\s*["'\w]|"\[?\{)""")


def plain_roots(scripts: Sequence[LexborNode]) -> list[Root]:
    return [Root(name, value) for script in scripts for name, value in _values(script) if value]


def _values(script: LexborNode) -> Iterator[tuple[str, object]]:
    source, kind = script.text().strip(), script.attrs.sget("type")
    if "json" in kind or source.startswith("{"):
        yield "" if "ld+" in kind else script.attrs.sget("id"), json_at(source, json_start(source))[0]
        return
    end = 0
    for _ in range(MOST_LITERALS):
        if not (literal := _LITERAL.search(source, end)):
            return
        value, end = json_at(source, literal.end())
        if isinstance(value, str):
            value = json_at(value, 0)[0]
        yield last_name(source[max(0, literal.start() - 60) : literal.start()]), value
