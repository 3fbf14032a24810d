"""The CSS selectors that could name a node, each with a cost: the chance that it fails on another page."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from untemplate.engine.page.tree import lineage, siblings

Costs = dict[str, float]

# Costs are on the scale of similarity, and small: they only decide between selectors that fit the seeds alike.
MEANING, CLASS, PRESENTATION, GENERATED = 0.0, 0.002, 0.008, 0.03
HEADING, BARE_TAG, INDEX, STEP = 0.004, 0.012, 0.009, 0.001
# Part of a link or a tooltip may be the record's own data, which a few examples share by chance.
MAYBE_DATA = 0.025
# A bare tag that is unique on the sample is so by luck.
NO_CONTEXT = 0.02
# The nearest named ancestors say what a block is; those further out only say where it is.
ANCESTORS_TRIED = 4

_IDENTIFIER = re.compile(r"-?[^\W\d][\w-]*").fullmatch
_MEANINGFUL = re.compile(r"itemprop|itemtype|property|name|rel|headers|type|role|data-[a-z-]+").fullmatch
_PRESENTATIONAL = frozenset({"align", "bgcolor", "color", "colspan", "size", "style", "target", "title", "width"})
_LINK_KIND = re.compile(r"tel:|mailto:|(?<![/:])/[a-z_-]{3,}(?=[/?.])", re.IGNORECASE)
_HEADINGS = frozenset({"address", "caption", "cite", "h1", "h2", "h3", "h4", "time", "title"})
_HASHED_END = re.compile(r"(.{4,}?(?:__|--))[\w-]{5,8}").fullmatch
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte)-\w{5}|\d{4}|[a-zA-Z]\d+[a-zA-Z]+\d|\d[a-zA-Z]+\d+[a-zA-Z]|[a-z][A-Z][a-z]?[A-Z].?[A-Z]"
    r"|(?:^|[_-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}$|(?:__|--)(?=[\w-]{5,8}$)[\w-]*\d[\w-]*[a-zA-Z]"
).search
# Names that say where or how a node happens to be, not what it is.
_STATE = re.compile(r"(?:^|[_-])(?:odd|even|first|last|alt|active|selected|current|clearfix)(?:$|[_-])|\d$").search


@lru_cache(maxsize=1 << 14)
def name_cost(name: str) -> float:
    return GENERATED if _GENERATED(name) else PRESENTATION if _STATE(name) else CLASS


def classes(node: LexborNode) -> list[str]:
    return [name for name in node.attrs.sget("class").split() if _IDENTIFIER(name)]


def tag(node: LexborNode) -> str:
    return node.tag if node.tag and _IDENTIFIER(node.tag) else "*"


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def named_steps(node: LexborNode) -> Costs:
    """Ways to name the node by its own attributes, cheapest first."""
    own, names = tag(node), classes(node)
    steps = {f"{own}.{name}": name_cost(name) for name in names[:5]}
    if 1 < len(names) <= 5:
        steps[".".join([own, *names])] = max(steps.values()) + STEP
    for name in names:
        if name_cost(name) == GENERATED and (stem := _HASHED_END(name)):
            steps[f"{own}[class*={_quoted(stem[1])}]"] = CLASS
    for attribute, value in node.attributes.items():
        if not value:
            continue
        if attribute == "href":
            kinds = _LINK_KIND.findall(value)[:2]
            steps |= {f"{own}[href*={_quoted(kind)}]": CLASS if ":" in kind else MAYBE_DATA for kind in kinds}
        elif attribute == "id" and _IDENTIFIER(value):
            steps[f"{own}#{value}"] = name_cost(value) - STEP
        elif len(value) <= 40 and value.isprintable() and (_MEANINGFUL(attribute) or attribute in _PRESENTATIONAL):
            steps[f"{own}[{attribute}={_quoted(value)}]"] = _attribute_cost(node, attribute, value)
    return dict(sorted(steps.items(), key=lambda step: step[1])[:5])


def _attribute_cost(node: LexborNode, attribute: str, value: str) -> float:
    if attribute in ("itemprop", "property"):
        return MEANING
    if attribute == "title" or attribute.startswith("data-"):
        return MAYBE_DATA * 2 if value in node.text() else max(name_cost(value), PRESENTATION)
    return max(name_cost(value) + STEP, PRESENTATION * (attribute in _PRESENTATIONAL))


def indexed_steps(node: LexborNode) -> Iterator[str]:
    alike = [other.mem_id for other in siblings(node) if other.tag == node.tag]
    yield f"{tag(node)}:nth-of-type({alike.index(node.mem_id) + 1})"
    if alike[-1] == node.mem_id and len(alike) > 1:
        yield f"{tag(node)}:last-of-type"


def own_steps(node: LexborNode) -> Costs:
    bare = HEADING if node.tag in _HEADINGS else BARE_TAG
    steps = {tag(node): bare} | dict.fromkeys(indexed_steps(node), bare + INDEX)
    if not node.attrs.sget("class"):
        steps[f"{tag(node)}:not([class])"] = bare + INDEX / 2
    return steps | named_steps(node)


def contexts(node: LexborNode, levels: int | None = None) -> Costs:
    """What may stand before the node's own step, using at most so many of its ancestors."""
    found: Costs = {}
    plain = indexed = ""
    indexes = named = 0
    ancestors = [above for above in islice(lineage(node), 1, None) if above.tag != "html"][:levels]
    for depth, above in enumerate(ancestors, 1):
        steps = dict(islice(named_steps(above).items(), 3)) if named < ANCESTORS_TRIED and above.tag != "body" else {}
        named += bool(steps)
        if depth <= 2 or depth == len(ancestors):
            steps[tag(above)] = HEADING if above.tag in _HEADINGS else BARE_TAG
        for step, cost in steps.items():
            if depth > 1 and cost != BARE_TAG:
                found[f"{step} "] = cost + STEP * (1 + named)
            found.setdefault(f"{step} > {indexed}", cost + STEP * depth + INDEX * indexes)
            found[f"{step} > {plain}"] = cost + STEP * depth
        has_twins = sum(other.tag == above.tag for other in siblings(above)) > 1
        indexed = f"{next(indexed_steps(above)) if has_twins else tag(above)} > {indexed}"
        plain = f"{tag(above)} > {plain}"
        indexes += has_twins
    earlier = node.prev
    while earlier is not None and not earlier.is_element_node:
        earlier = earlier.prev
    if earlier is not None and levels != 0:
        found |= {f"{step} + ": cost + INDEX for step, cost in islice(named_steps(earlier).items(), 2)}
    return found


def selectors(node: LexborNode, levels: int | None = None) -> Costs:
    around = contexts(node, levels)
    found: Costs = {}
    for step, cost in own_steps(node).items():
        found[step] = cost + (NO_CONTEXT if cost > HEADING else STEP)
        found |= {context + step: cost + extra for context, extra in around.items()}
    return found
