"""The words with which a page says that a thing has gone, that a value has, or that the page itself is at fault."""

import re

from untemplate.engine.values.folding import fold

# A notice is a sentence or two. A longer text only mentions such things.
LONGEST_NOTICE = 200

# All are written as `fold` leaves them: in lower case, without accents, and in Simplified script.
_WITHDRAWN = (
    r"no longer (?:\w+ )?(?:available|listed|sold|for sale|on sale|offered|stock|carr(?:y|ied)|active|exist|accepting)"
    r"|(?:has|have|was|is) (?:been |now )?(?:removed|withdrawn|delisted|discontinued|deleted|filled|expired|ended)"
    r"|(?:has been|was) sold\W*$"
    r"|^(?:discontinued|delisted|withdrawn|expired)\W*$|off the market"
    r"|nicht mehr (?:verfugbar|erhaltlich|lieferbar|im sortiment)|n.est plus (?:disponible|en vente)"
    r"|ya no esta disponible|non e piu disponibile|nao esta mais disponivel|niet meer (?:beschikbaar|leverbaar)"
    r"|больше не (?:доступ|прода)|снят\w* с продажи"
    r"|已经?(?:下架|删除|过期|失效|停售|停产|售出|成交)|(?:贩売|贩卖|揭载|掲载)を?终了|판매 ?종료"
)
# These expire too, and then the page is a wall.
_OF_THE_VISIT = r"session|token|log ?in|browser|cookie|captcha|登录|会话|验证"
_SOLD_OUT = (
    r"sold[ -]?out|out of (?:stock|print)|not in stock|^(?:currently |temporarily )?unavailable\W*$|^sold\W*$"
    r"|fully booked|coming soon|on request|(?:call|ask|contact us) for (?:a |the )?(?:price|pricing|quote)"
    r"|ausverkauft|vergriffen|auf anfrage|epuise|rupture de stock|sur demande|agotado|sin stock|esaurito|esgotado"
    r"|uitverkocht|нет в наличии|售罄|售完|卖完|卖光|缺货|无货|暂无(?:报价|价格)|面议|り切れ|品切れ|完売|품절"
)
_FAULT = (
    r"went wrong|an? (?:\w+ )?error (?:has )?occurred|^(?:\w+ )?error\W*\d*$|^(?:oops|whoops|sorry)\b|try again"
    r"|(?:service|page|site) (?:is )?(?:temporarily )?unavailable|(?:under|for|scheduled) maintenance|not found\W*$"
    r"|too many requests|access denied|(?:sign|log) ?in to (?:see|view|continue)|^loading\W*$|^(?:undefined|null|nan)$"
    r"|ein fehler|une erreur|un error|un errore|um erro|произошла ошибка"
    r"|出错|错误$|稍后[再重]试|系统繁忙|维护中|登录后|加载中|エラー|오류"
)
_NO_ROWS = (
    r"^(?:there (?:are|is) )?no (?:\w+ ){0,3}\w+\W*$|^nothing\b|^(?:keine|aucun|ningun|nessun|nenhum|geen)"
    r"|暂无|没有|无(?:结果|数据|记录)|ありません|없습니다"
)
_NOTHING = r"\W*(?:n/?a|none|unknown|not available|tb[ad]|暂无|未知|无|0+(?:[.,]0+)?)?\W*"
_withdrawn, _of_the_visit = re.compile(_WITHDRAWN).search, re.compile(_OF_THE_VISIT).search
_sold_out, _fault = re.compile(_SOLD_OUT).search, re.compile(_FAULT).search


def _as_notice(text: str) -> str:
    return fold(" ".join(text.split())) if len(text.strip()) <= LONGEST_NOTICE else ""


def says_withdrawn(text: str) -> bool:
    notice = _as_notice(text)
    return bool(_withdrawn(notice)) and not _of_the_visit(notice)


def says_sold_out(text: str) -> bool:
    """Or anything else that a shop shows in place of a price."""
    return bool(_sold_out(_as_notice(text)))


def says_no_rows(text: str) -> bool:
    """Whether it is what an empty list shows, such as "No results found"."""
    return bool(re.search(_NO_ROWS, _as_notice(text)))


def says_nothing(text: str) -> bool:
    """Whether it only fills the place of a value, as "N/A" or a price of 0 does."""
    return bool(re.fullmatch(_NOTHING, fold(text)))


def says_fault(text: str) -> bool:
    return bool(_fault(_as_notice(text)))
