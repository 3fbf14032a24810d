"""Declarative shadow roots, attached as a browser attaches them before a reader sees the page."""

from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.errors import BadPage

# Marks an element whose children came from its shadow root, since style sheets stop at that border.
SHADOW_HOST = "data-untemplate-shadow"
# Each level of shadow roots within shadow roots costs one search of the page.
DEEPEST_SHADOW = 32

_SHADOW_ROOTS = "template:is([shadowrootmode], [shadowroot])"
_ASSEMBLED = "data-untemplate-assembled"


def assemble(tree: LexborHTMLParser) -> None:
    if tree.root is not None and tree.tags("template") and tree.css_first(_SHADOW_ROOTS) is not None:
        tree.root.attrs[_ASSEMBLED] = ""
        _attach_shadow_roots(tree)


def was_assembled(tree: LexborHTMLParser) -> bool:
    """Whether the tree differs from its markup."""
    return tree.root is not None and _ASSEMBLED in tree.root.attributes


def _attach_shadow_roots(tree: LexborHTMLParser) -> None:
    for _ in range(DEEPEST_SHADOW + 1):
        templates = tree.css(_SHADOW_ROOTS)
        if not templates:
            return
        for template in templates:
            _attach(template)
    raise BadPage(f"too deep: shadow roots nest more than {DEEPEST_SHADOW} levels")


def _attach(template: LexborNode) -> None:
    """The host's own children move into the slots. Those that no slot takes are not shown."""
    host, content = template.parent, template.template_fragments()[0]
    template.remove(recursive=False)
    if host is None or SHADOW_HOST in host.attributes:
        return
    host.attrs[SHADOW_HOST] = ""
    by_slot: dict[str, list[LexborNode]] = defaultdict(list)
    for child in host.iter(include_text=True):
        by_slot[child.attrs.sget("slot") if child.is_element_node else ""].append(child)
    for slot in content.css("slot"):
        given = by_slot.pop(slot.attrs.sget("name"), [])
        if any(child.is_element_node or (child.text_content or "").strip() for child in given):
            for fallback in list(slot.iter(include_text=True)):
                fallback.remove(recursive=False)
            for child in given:
                slot.insert_child(child, move=True)
    for unslotted in by_slot.values():
        for child in unslotted:
            if child.tag != "script":  # a component's data is still the page's
                child.remove(recursive=False)
    for child in list(content.iter(include_text=True)):
        host.insert_child(child, move=True)
