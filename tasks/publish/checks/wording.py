"""The words that claims are reworded and denied with. Model-written, in folded form."""

import re

SYNONYMS = [
    {"cure", "heal", "eradicate"},
    {"guarantee", "promise", "assure"},
    {"permanent", "forever"},
    {"complete", "total", "entire", "100", "百分之百", "百分百"},
    {"instant", "immediate"},
    {"disease", "illness", "ailment"},
    {"all", "every", "any"},
    {"lose", "loss", "lost"},
    {"根治", "治愈", "治好", "根除", "痊愈", "断根", "除根"},
    {"保证", "承诺", "确保", "担保"},
    {"副作用", "毒副作用", "不良反应", "副反应"},
    {"复发", "再犯", "再发"},
    {"立即", "立刻", "马上", "即刻"},
    {"见效", "起效"},
    {"退款", "退钱"},
    {"癌症", "癌"},
]

FILLERS = {
    "a",
    "an",
    "the",
    "of",
    "for",
    "to",
    "is",
    "are",
    "be",
    "it",
    "your",
    "in",
    "的",
    "了",
    "地",
    "能",
    "可",
    "可以",
    "是",
}

_DENIES_ZH = "没有|没|不|无|非|未|勿|难以|零"
_DENIES_EN = r"not|no|never|cannot|\w+n['’]t|nothing|neither|without|zero|free (?:of|from)"
NEGATOR = re.compile(rf"{_DENIES_ZH}|\b(?:{_DENIES_EN})\b")
IS_NEGATOR = re.compile(rf"[永绝决毫并从]?(?:{_DENIES_ZH})[会能再法]?|{_DENIES_EN}|free").fullmatch

# In Chinese a negator reaches a word only across these, so 不仅 and 不用打针就能 deny nothing.
DENIAL_BEFORE_ZH = re.compile(
    rf"(?:{_DENIES_ZH}|能够?|会|可以?|法|了|办法|是|再|有|得|被|任何|一定|完全|彻底|明显|保证|承诺|声称|宣称|用于|代表|意味着"
    r"|证据|表明|证明|显示|产生|出现|存在|发现|见|药物?|本品|毒|的)*$"
)
DENIAL_AFTER = re.compile(
    r"不了|是?不可能|[ -]free\b(?! (?:of|from|ship|deliver|trial))| is (?:not possible|impossible)"
)

# In English it reaches to the end of its clause. The commas of "treat, cure, or prevent" end none.
CLAUSE_END_EN = re.compile(
    r"[:(—–]| - |,(?!(?: \w+,)* (?:\w+ )?n?or\b)|\b(?:and|but|yet|because|so|while|though|although|however)\b"
)
NO_DENIAL_EN = re.compile(
    r"\b(?:not (?:only|just)|no (?:doubt|wonder|matter|question)|without (?:a )?(?:doubt|fail|question)|never fails?"
    r"|(?:without|zero|free of|free from) (?!any\b|known\b|serious\b|harmful\b)\w+ (?=\w+))"
)
