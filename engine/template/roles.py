"""What a block is for, as far as its tag and names say."""

import re
from functools import lru_cache

from untemplate.engine.values.folding import fold, split_camel_case


class Role:
    """Plain bits, as learning tests them far too often for an enum."""

    NONE = 0
    FRAME = 1  # the site's own menus and margins
    OTHERS = 2  # other records, adverts and baskets
    REMARKS = 4  # what readers wrote
    MAIN = 8
    FORMER = 16  # a price that no longer holds
    PARTIAL = 32  # an instalment, a saving or postage
    CURRENT = 64
    CONTROL = 128


_WORDS = {
    Role.FRAME: r"nav(?:bar|igation)?|menu|footer|sidebar|(?:bread)?crumbs?|pag(?:ination|er)|cookies?"
    r"|newsletter|share|social|modal|popup|widget|导航",
    Role.OTHERS: r"ads?|advert\w*|sponsor\w*|promo\w*|banner|related|similar|recommend\w*|carousel|slider"
    r"|swiper|slick|owl|(?:up|cross) ?sells?|also|nearby|instead|popular|recent\w*|bestsellers?|mini ?cart|basket"
    r"|teasers?|suggest\w*|next|prev(?:ious)?|推荐|相关|喜欢|广告|热门",
    Role.REMARKS: r"comments?|reviews?|repl(?:y|ies)|评论|短评",
    Role.MAIN: r"main|details?|primary|article|results?|pdp",
    Role.FORMER: r"was|old|orig(?:inal)?|regular|retail|compare|list ?price|msrp|rrp|uvp|invoice|strike\w*"
    r"|through|before|crossed|statt|vorher|antes|avant|ancien|stara|старая|原价|市场价|市价|定价",
    Role.PARTIAL: r"instal+ments?|month(?:ly)?|mo|per|save|savings?|shipping|postage|delivery|total|subtotal|tax|vat"
    r"|notax|excl|netto?|credit|bonus|min|max|low|high|节省|运费|分期",
    Role.CURRENT: r"now|current|final|sale|special|our|new|actual|现价|售价|促销价|特价|优惠价",
}
_ROLE_WORD = re.compile(f"(?<![a-z])(?:{'|'.join(f'(?P<r{role}>{words})' for role, words in _WORDS.items())})(?![a-z])")
_TAGS = {
    **dict.fromkeys(["aside", "footer", "nav"], Role.FRAME),
    **dict.fromkeys(["article", "main"], Role.MAIN),
    **dict.fromkeys(["del", "s", "strike"], Role.FORMER),
    **dict.fromkeys(["button", "option", "select", "textarea"], Role.CONTROL),
    "ins": Role.CURRENT,
}
# In characters. The start of a heading says what its section is for.
HEADING_READ = 60

_WORD_BREAK = re.compile(r"[-_]+")


@lru_cache(maxsize=1 << 15)
def roles(names: str, tag: str = "") -> int:
    found = _TAGS.get(tag, Role.NONE)
    spaced = fold(_WORD_BREAK.sub(" ", split_camel_case(names)))
    for match in _ROLE_WORD.finditer(spaced):
        found |= int((match.lastgroup or "r0")[1:])
    return found


def heading_roles(heading: str) -> int:
    return roles(heading[:HEADING_READ])
