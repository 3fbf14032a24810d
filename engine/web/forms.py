"""Search forms, and the buttons that page through their results. No other form is ever read into a request."""

import re
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.web import urls
from untemplate.engine.web.exchange import Request
from untemplate.engine.web.walls import LOGIN_WORDS

NEXT_WORDS = re.compile(
    r"\W*(next( page| \d+| results)?|(show |load )?more( results)?|older|weiter|suivante?|siguiente"
    r"|下一?[页頁]|后页|次へ)\W*|[>›»→]+",
    re.IGNORECASE,
)
_SEARCH_WORDS = re.compile(
    r"(?<!re)search|\bfind|query|keyword|look ?up|suche|recherch|busca|cerca|搜|查询|查詢|查找|检索|檢索|検索",
    re.IGNORECASE,
)
_QUERY_NAME = re.compile(r"q|s|k|kw|wd|qs|terms?|word", re.IGNORECASE)
_OTHER_PURPOSE = re.compile(
    r"regist(er|ration)\b|sign[-_ ]?up|subscri|newsletter|check[-_ ]?out|\bpay(ment)?\b|billing|donat|\bcart\b|basket"
    r"|\bbuy\b|place order|comment|contact|feedback|\bdelete|\bremove|\bsave\b|\balert|\bsend\b|password|e-?mail|coupon"
    r"|card[-_ ]?(n|hold)|\bcv[vc]|\bcc-|\biban\b|注册|订阅|支付|付款|购买|评论|留言|删除|密码",
    re.IGNORECASE,
)
_PRIVATE_CONTROLS = "textarea, " + ", ".join(f"input[type={kind} i]" for kind in ("password", "file", "email", "tel"))


class Form(NamedTuple):
    action: str
    method: str
    encoding: str
    values: list[list[str]]  # the name and value of each control, as the page has set them
    query_field: str | None  # None for a button to the next page of results

    def request(self, keyword: str, page_number: int = 1) -> Request:
        pairs = [(name, keyword if name == self.query_field else value) for name, value in self.values]
        data = urlencode(pairs, encoding=self.encoding, errors="xmlcharrefreplace")
        if self.method == "GET":
            url = urls.normalise(f"{self.action.partition('?')[0]}?{data}") or self.action
            return Request(url, url)
        # Hidden fields may hold a session's token, so they stay out of the name.
        page = f"{self.action}#{urlencode({'search': keyword, 'page': page_number})}"
        return Request(page, self.action, "POST", data.encode(), {"content-type": "application/x-www-form-urlencoded"})


def read_forms(tree: LexborHTMLParser, base: str, encoding: str) -> list[Form]:
    forms = []
    for node in tree.css("form"):
        action = urls.resolve(base.partition("#")[0], node.attrs.get("action") or "", encoding)
        if not action or node.css_first(_PRIVATE_CONTROLS):
            continue
        controls = [each for each in node.css("input, select, button") if "disabled" not in each.attributes]
        boxes = [each for each in controls if _kind(each) in ("text", "search") and each.attrs.get("name")]
        buttons = [each for each in controls if _kind(each) in ("submit", "image")]
        purpose = " ".join([urlsplit(action).path, _words(node), *map(_words, boxes), *map(_words, buttons)])
        if _OTHER_PURPOSE.search(purpose) or LOGIN_WORDS.search(purpose):
            continue
        method = "POST" if (node.attrs.get("method") or "").upper() == "POST" else "GET"
        values = [pair for each in controls if (pair := _value(each))]
        charset = "utf-8" if "utf" in (node.attrs.get("accept-charset") or "").lower() else encoding
        onward = [each for each in buttons if NEXT_WORDS.fullmatch(_label(each))]
        if onward:
            forms.append(Form(action, method, charset, values + _pressed(onward), None))
        named = [box for box in boxes if _QUERY_NAME.fullmatch(box.attrs.get("name") or "")]
        # A box named "q" says enough for a GET. A POST may change something, so the form must call itself a search.
        if boxes and (_SEARCH_WORDS.search(purpose) or (named and method == "GET")):
            box = (named or [box for box in boxes if _SEARCH_WORDS.search(_words(box))] or boxes)[0]
            submit = [each for each in buttons if each not in onward]
            forms.append(Form(action, method, charset, values + _pressed(submit), box.attrs.get("name")))
    return forms


def _kind(control: LexborNode) -> str:
    default = {"input": "text", "button": "submit"}.get(control.tag or "", "select")
    return (control.attrs.get("type") or default).lower()


def _label(button: LexborNode) -> str:
    return button.text(strip=True) or button.attrs.get("value") or button.attrs.get("alt") or ""


def _words(node: LexborNode) -> str:
    keys = ("type", "name", "id", "class", "role", "placeholder", "aria-label", "title", "autocomplete")
    label = _label(node) if _kind(node) in ("submit", "image") else ""
    return " ".join([label, *(node.attrs.get(key) or "" for key in keys)]).replace("_", " ")


def _value(control: LexborNode) -> list[str] | None:
    name, kind = control.attrs.get("name"), _kind(control)
    if not name or kind in ("submit", "image", "button", "reset"):
        return None
    if kind == "select":
        option = control.css_first("option[selected]") or control.css_first("option")
        return [name, option.attributes.get("value", option.text(strip=True)) or ""] if option else None
    if kind in ("checkbox", "radio"):
        return [name, control.attrs.get("value") or "on"] if "checked" in control.attributes else None
    return [name, control.attrs.get("value") or ""]


def _pressed(buttons: list[LexborNode]) -> list[list[str]]:
    return [[name, button.attrs.get("value") or ""] for button in buttons[:1] if (name := button.attrs.get("name"))]
