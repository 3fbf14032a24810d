"""Group pages by template: MinHash LSH over each page's set of tag paths."""

import base64
import hashlib
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.minhash import PERMUTATIONS, minhashes
from untemplate.engine.page.data.nodes import step_name
from untemplate.engine.page.replies import DECODER, own_json
from untemplate.engine.page.text import EMPHASIS

# Pages of one template share more of their paths than this, even when optional blocks come and go.
SAME_TEMPLATE = 0.55
# Bands of two values propose nearly every pair above the threshold; the estimate then decides.
BAND = 2


def signature(tree: LexborHTMLParser) -> str:
    """The MinHash of a page's tag paths. Paths have no indexes, so a longer list changes nothing."""
    source = own_json(tree)
    paths = _tag_paths(tree) if source is None else _key_paths(DECODER.decode(source))
    codes = np.array(list(paths) or [0])
    hashes = minhashes(codes, np.arange(len(codes)), np.array([0]), PERMUTATIONS)
    return base64.b64encode(hashes.astype("<u4").tobytes()).decode()


def _tag_paths(tree: LexborHTMLParser) -> set[int]:
    paths: dict[int, int] = {}
    for node in tree.css("body, body *"):
        above = paths.get(node.parent.mem_id, 0) if node.parent is not None else 0
        tag = node.tag or ""
        paths[node.mem_id] = above if tag in EMPHASIS else zlib.crc32(tag.encode(), above)
    return set(paths.values())


def _key_paths(document: object) -> set[int]:
    """The keys of a JSON reply are what tags are to HTML."""
    paths = set()
    pending = [(0, document)]
    while pending:
        path, value = pending.pop()
        paths.add(path)
        if isinstance(value, list):
            pending += [(path, item) for item in value]
        elif isinstance(value, dict):
            pending += [(zlib.crc32(step_name(key).encode(), path), item) for key, item in value.items()]
    return paths


def _values(text: str) -> Any:
    return np.frombuffer(base64.b64decode(text), dtype="<u4")


def resemblance(one: str, other: str) -> float:
    """The estimated share of tag paths that two pages have in common."""
    return float((_values(one) == _values(other)).mean())


def cluster(signatures: Sequence[str]) -> list[str]:
    """For each signature, the one that leads its cluster.

    Common signatures lead, and each page joins the most alike leader, so no chain of pages links two templates.
    """
    distinct, counts = np.unique(np.array(signatures, dtype=object), return_counts=True)
    leaders_by_band: dict[tuple[int, bytes], list[str]] = defaultdict(list)
    leaders: dict[str, str] = {}
    for text in distinct[np.argsort(-counts, kind="stable")]:
        bands = list(enumerate(band.tobytes() for band in _values(text).reshape(-1, BAND)))
        near = {other for band in bands for other in leaders_by_band.get(band, ())}
        alike, leader = max(((resemblance(text, other), other) for other in near), default=(0.0, text))
        if alike < SAME_TEMPLATE:
            leader = text
            for band in bands:
                leaders_by_band[band].append(text)
        leaders[text] = leader
    return [leaders[text] for text in signatures]


def template_id(identity: str) -> str:
    return "t" + hashlib.sha256(identity.encode()).hexdigest()[:7]


def name_templates(signatures: Sequence[str]) -> list[str]:
    return [template_id(leader) for leader in cluster(signatures)]
