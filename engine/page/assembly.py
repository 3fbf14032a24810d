"""What a browser makes of markup before a reader sees it: shadow trees are attached, and addresses unscrambled."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.errors import BadPage

# Marks an element whose children came from its shadow root, since style sheets stop at that border.
SHADOW_HOST = "data-untemplate-shadow"
# Each level of shadow roots within shadow roots costs one search of the page.
DEEPEST_SHADOW = 32

_SHADOW_ROOTS = "template:is([shadowrootmode], [shadowroot])"
_SCRAMBLED_LINKS = 'a[href*="/cdn-cgi/l/email-protection#"]'
_ASSEMBLED = "data-untemplate-assembled"
_HEX = re.compile(r"(?:[0-9a-fA-F]{2}){2,400}").fullmatch


def assemble(tree: LexborHTMLParser) -> None:
    if tree.root is not None and tree.css_first(f"{_SHADOW_ROOTS}, [data-cfemail], {_SCRAMBLED_LINKS}") is not None:
        tree.root.attrs[_ASSEMBLED] = ""
        _attach_shadow_roots(tree)
        _unscramble_addresses(tree)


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


def _unscramble_addresses(tree: LexborHTMLParser) -> None:
    """Cloudflare writes "[email protected]" for each address, and a script puts the address back."""
    for node in tree.css("[data-cfemail]"):
        if address := _unscrambled(node.attrs.sget("data-cfemail")):
            for child in list(node.iter(include_text=True)):
                child.remove(recursive=False)
            node.insert_child(address)
    for link in tree.css(_SCRAMBLED_LINKS):
        if address := _unscrambled(link.attrs.sget("href").rpartition("#")[2]):
            link.attrs["href"] = f"mailto:{address}"


def _unscrambled(code: str) -> str:
    if not _HEX(code):
        return ""
    key, *scrambled = bytes.fromhex(code)
    return bytes(byte ^ key for byte in scrambled).decode(errors="replace")
