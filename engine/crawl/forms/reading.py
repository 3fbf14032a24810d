"""Search forms, and the buttons that page through their results. No other form is ever read into a request."""

import re
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.forms.form_data import controls_by_form, encode_form, entries, kind_of
from untemplate.engine.crawl.forms.menus import Menus, options_in, read_menus
from untemplate.engine.crawl.http import charsets
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.engine.crawl.http.walls import LOGIN_WORDS
from untemplate.engine.crawl.links import NEXT_WORDS

_SEARCH_WORDS = re.compile(
    r"(?<!re)search|\bfind|query|keyword|look ?up|suche|recherch|busca|cerca|搜|查询|查詢|查找|检索|檢索|検索",
    re.IGNORECASE,
)
_FILTER_WORDS = re.compile(r"filter|browse|筛选|篩選", re.IGNORECASE)
_QUERY_NAME = re.compile(r"q|s|k|kw|wd|qs|terms?|word", re.IGNORECASE)
OTHER_PURPOSE = re.compile(
    r"regist(er|ration)\b|sign[-_ ]?up|subscri|newsletter|check[-_ ]?out|\bpay(ment)?\b|billing|donat|\bcart\b|basket"
    r"|\bbuy\b|place order|comment|contact|feedback|\bdelete|\bremove|\bsave\b|\balert|\bsend\b|password|e-?mail|coupon"
    r"|card[-_ ]?(n|hold)|\bcv[vc]|\bcc-|\biban\b|注册|订阅|支付|付款|购买|评论|留言|删除|密码",
    re.IGNORECASE,
)
PRIVATE_CONTROLS = ("textarea", "password", "file", "email", "tel")


class Form(NamedTuple):
    action: str
    method: str
    encoding: str
    values: list[list[str]]  # the name and value of each control, as the page has set them
    query_field: str | None  # None for a form of menus, and for a button to the next page of results
    enctype: str = ""
    page: str = ""  # that it is on
    menus: Menus | None = None  # of a search form that has no text box

    @property
    def is_search(self) -> bool:
        return bool(self.query_field or self.menus)

    def request(self, keyword: str, page_number: int = 1) -> PageRequest:
        """For a form of menus, `keyword` says which options to choose."""
        chosen = options_in(keyword) if self.menus else {}
        pairs = [(name, chosen.get(name, value)) for name, value in self.values]
        pairs += [(name, value) for name, value in chosen.items() if name not in dict(pairs)]
        if (box := next((n for n, (name, _) in enumerate(pairs) if name == self.query_field), None)) is not None:
            pairs[box] = (pairs[box][0], keyword)
        if self.method == "GET":
            query = encode_form(pairs, self.encoding)[1].decode()
            url = urls.normalise(f"{self.action.partition('?')[0]}?{query}") or self.action
            return PageRequest(url, url)
        content_type, body = encode_form(pairs, self.encoding, self.enctype)
        headers = {"content-type": content_type}
        if self.page:  # checks against forged requests look for these
            headers |= {"origin": urls.origin(self.page), "referer": self.page}
        # Hidden fields may hold a session's token, so they stay out of the name.
        page = f"{self.action}#{urlencode({'search': keyword, 'page': page_number})}"
        return PageRequest(page, self.action, "POST", body, headers)


def read_forms(tree: LexborHTMLParser, page: str, base: str, encoding: str) -> list[Form]:
    page, forms = page.partition("#")[0], []
    for node, controls in controls_by_form(tree):
        if any(kind_of(control) in PRIVATE_CONTROLS for control in controls):
            continue
        boxes = [
            control for control in controls if kind_of(control) in ("text", "search") and control.attrs.get("name")
        ]
        buttons = [control for control in controls if kind_of(control) in ("submit", "image")]
        onward = [control for control in buttons if NEXT_WORDS.fullmatch(_label(control))]
        submit = [control for control in buttons if not NEXT_WORDS.fullmatch(_label(control))]
        words = " ".join([_words(node), *map(_words, boxes), *map(_words, buttons)])
        for button, is_query in [*((control, False) for control in onward[:1]), (next(iter(submit), None), True)]:
            form = _submitted(node, controls, button, page, base, encoding)
            purpose = f"{urlsplit(form.action).path} {words}" if form else ""
            if not form or OTHER_PURPOSE.search(purpose) or LOGIN_WORDS.search(purpose):
                continue
            if not is_query:
                forms.append(form)
            elif box := _query_box(boxes, purpose, form.method):
                forms.append(form._replace(query_field=box.attrs.get("name")))
            elif not boxes and _may_choose(purpose, form.method) and (menus := read_menus(controls)):
                forms.append(form._replace(menus=menus))
    return forms


def _may_choose(purpose: str, method: str) -> bool:
    """A POST may change something, so the form must call itself a search or a filter."""
    return method == "GET" or bool(_SEARCH_WORDS.search(purpose) or _FILTER_WORDS.search(purpose))


def _query_box(boxes: list[LexborNode], purpose: str, method: str) -> LexborNode | None:
    named = [box for box in boxes if _QUERY_NAME.fullmatch(box.attrs.get("name") or "")]
    # A box named "q" says enough for a GET. A POST may change something, so the form must call itself a search.
    if not boxes or not (_SEARCH_WORDS.search(purpose) or (named and method == "GET")):
        return None
    return (named or [box for box in boxes if _SEARCH_WORDS.search(_words(box))] or boxes)[0]


def _submitted(
    node: LexborNode, controls: list[LexborNode], button: LexborNode | None, page: str, base: str, encoding: str
) -> Form | None:
    """What pressing the button would send. A button may overrule its form's settings."""

    def setting(name: str) -> str:
        own = button.attributes if button else {}
        return (own[f"form{name}"] if f"form{name}" in own else node.attrs.get(name)) or ""

    action = urls.resolve(base, setting("action"), encoding) if setting("action") else page
    if not action or (method := setting("method").upper()) == "DIALOG":
        return None
    accepted = map(charsets.output_codec, (node.attrs.get("accept-charset") or "").replace(",", " ").split())
    codec = next(filter(None, accepted), encoding)
    values = entries(controls, button, charsets.label_of(codec))
    action = action.partition("#")[0]
    if method == "POST":
        return Form(action, "POST", codec, values, None, setting("enctype").lower(), page)
    return Form(action.partition("?")[0], "GET", codec, values, None)


def _label(button: LexborNode) -> str:
    return button.text(strip=True) or button.attrs.get("value") or button.attrs.get("alt") or ""


def _words(node: LexborNode) -> str:
    keys = ("type", "name", "id", "class", "role", "placeholder", "aria-label", "title", "autocomplete")
    label = _label(node) if kind_of(node) in ("submit", "image") else ""
    return " ".join([label, *(node.attrs.get(key) or "" for key in keys)]).replace("_", " ")
