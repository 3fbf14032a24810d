"""The words with which shops mark a former price, a present one and a saving. No locale data has them."""

import re

from untemplate.engine.values.folding import CURRENCY_SIGNS

_PRICE = "(?:retail )?price|preis|prix|precio|prezzo|preço|prijs|pris|cena|цена|fiyat|harga"
_LABEL_END = rf"(?: ?(?:{_PRICE}))?(?: (?:was|is|war|ist|était|est|era|es|è|é|var|är))?[\s:.(]*$"
_FORMER = (
    "was|were|before|regular|reg|list|original(?:ly)?|old|former(?:ly)?|previous(?:ly)?|rrp|msrp|srp|m\\.?r\\.?p"
    "|instead of|(?:reduced|down) from|compare at"
    "|statt|uvp|vorher|bisher|alter|normaler|regulärer|ursprünglicher"
    "|avant|au lieu de|ancien|initial|habituel|conseillé|barré"
    "|antes|anterior|habitual|normal|prima|anziché|listino|originale|precedente"
    "|oude|oorspronkelijke|advies|förut|tidigare|ordinarie|før|regularna|stara|było|eski"
    "|было|старая|обычная|정가"
)
_PRESENT = (
    "now|sale|current|special|our|today|deal|offer|new(?= price)"
    "|jetzt|nur|neuer|aktueller|maintenant|nouveau|actuel|soldé"
    "|ahora|actual|oferta|agora|atual|por|ora|scontato|attuale"
    "|nu|voor|huidige|nå|teraz|promocyjna|стало|новая|판매가|할인가"
)

# Each is searched for in the text before an amount.
is_former = re.compile(
    rf"(?:\b(?:{_FORMER})|(?:原|市场|市場|吊牌|划线|专柜|门市|門市|日常|定|参考)[价價]|通常価格|定価){_LABEL_END}",
    re.IGNORECASE,
).search
is_present = re.compile(
    rf"(?:(?<![^\W\d])(?:{_PRESENT})(?: only| just)?"
    rf"|(?:[现現售特]|促销|优惠|優惠|活动|团购|折后|券后|到手|秒杀)[价價]|販売価格|特価){_LABEL_END}",
    re.IGNORECASE,
).search
says_save = re.compile(r"(?:\bsav(?:e|ings?)|[省减減])[\s:]*$", re.IGNORECASE).search

# Each is matched after an amount.
is_saving = re.compile(r" ?(?:off|saving|discount|rabatt)\b", re.IGNORECASE).match
word_follows = re.compile(
    rf" ?(?!save|sale|in[ck]l?\b|ttc|iva incl|含税|起)(?:/|[^\W\d]|[{CURRENCY_SIGNS}] ?\d)", re.IGNORECASE
).match

side_by_side = re.compile(r"\s*(?:→|->|=>|(?:reduced |down )?to|auf)?\s*").fullmatch
