"""A page's own addresses, and the links that are relative to them."""

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser

_OWN_ADDRESS = {'link[rel="canonical"]': "href", 'meta[property="og:url"]': "content"}


def is_absolute(link: str) -> bool:
    return link[:8].lower().startswith(("http://", "https://"))


def resolve(base: str, link: str) -> str:
    """The link as a browser would follow it, or as it stands if it is whole already or cannot be followed."""
    try:
        return link if not base or is_absolute(link) else join_url(base, link)
    except ValueError:
        return link


def own_addresses(tree: LexborHTMLParser, name: str) -> list[str]:
    """`name` is the page's URL, or its path within its source."""
    fetched = name if is_absolute(name) else ""
    urls = [fetched]
    for css, attribute in _OWN_ADDRESS.items():
        if (node := tree.css_first(css)) is not None and (link := node.attrs.sget(attribute).strip()):
            urls.append(resolve(fetched, link))
    return [url for url in dict.fromkeys(urls) if is_absolute(url)]
