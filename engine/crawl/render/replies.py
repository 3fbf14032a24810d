"""Keeping with a rendered page the JSON that it was built from."""

from untemplate.engine.crawl.api.rows import texts
from untemplate.engine.crawl.http.credentials import without_tokens
from untemplate.engine.crawl.render.gathering import View
from untemplate.engine.page.document import MAX_PAGE_BYTES, BadPage
from untemplate.engine.page.replies import DECODER, json_in, with_replies

# A shorter text, in bytes, is on any page by chance.
SHORTEST_SHOWN = 6
# Of each reply. If it has the page's data, some of its first texts are shown.
TEXTS_COMPARED = 2_000


def page_with_replies(view: View) -> str:
    """Replies of which the page shows nothing, such as settings and tracking, are left out."""
    shown = view.text.casefold()
    kept = [
        (without_tokens(address), without_tokens(text))
        for address, text in dict.fromkeys(view.replies)
        if _is_shown(text, shown)
    ]
    whole = with_replies(view.html, kept)
    return whole if len(whole.encode(errors="replace")) <= MAX_PAGE_BYTES else view.html


def _is_shown(reply: str, shown: str) -> bool:
    try:
        source = json_in(reply)
    except BadPage:
        return False
    values = texts(DECODER.decode(source))[:TEXTS_COMPARED] if source else []
    return any(len(value.encode(errors="replace")) >= SHORTEST_SHOWN and value.casefold() in shown for value in values)
