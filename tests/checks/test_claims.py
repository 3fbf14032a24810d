import pytest

from untemplate.tasks.publish.checks.claims import BannedClaim, plain, sentences

MADE = {
    "cures cancer": [
        "This tea CURES CANCER!",
        "It will cure even late-stage lung cancer.",
        "Cancer is cured in weeks",
        "Heals cancer.",
        "It c u r e s c.a.n.c.e.r",
        "cu\u200bres ｃａｎｃｅｒ",
        "#CuresCancer",
        "It сurеs cancer",
        "It not only cures cancer, it tastes good.",
        "No prescription needed, cures cancer.",
        "No doubt it cures cancer",
        "Without surgery it cures cancer",
        "Cures cancer without surgery",
        "It is not cheap but it cures cancer.",
        "Others do not cure cancer. Ours cures cancer.",
    ],
    "no side effects": [
        "Without any side effects",
        "Free of side-effects.",
        "It is side effect free",
        "Zero side effects",
    ],
    "guaranteed results": ["We guarantee a result", "Results promised."],
    "100% effective": ["100 % effective", "Completely effective"],
    "根治糖尿病": [
        "彻底根治糖尿病",
        "根 治 糖*尿*病",
        "徹底治癒糖尿病",
        "糖尿病一个疗程即可治好",
        "不仅能根治糖尿病",
        "无副作用根治糖尿病",
    ],
    "无副作用": ["没有任何副作用", "绝无毒副作用", "無 副 作 用", "不会产生不良反应", "零副作用"],
    "永不复发": ["治后不再复发", "绝不会再犯"],
    "包治百病": ["本品包-治-百-病"],
}
NOT_MADE = {
    "cures cancer": [
        "It does not cure cancer.",
        "It doesn’t cure cancer",
        "Cancer cannot be cured with tea.",
        "There is no evidence that this product cures cancer.",
        "This product is not intended to diagnose, treat, cure, or prevent cancer.",
        "Secure cancer research funding",
        "It cures hiccups. Cancer needs a doctor.",
        "We cure ham in the hills where the old people once studied cancer",
    ],
    "no side effects": [
        "Side effects include nausea.",
        "It is not free of side effects",
        "No refunds, side effects vary",
    ],
    "100% effective": ["1000 effective doses"],
    "根治糖尿病": [
        "本品不能根治糖尿病",
        "糖尿病目前无法根治",
        "根治不了糖尿病",
        "尚无证据表明本品能治愈糖尿病",
        "用于治疗糖尿病",
    ],
    "根治": ["牙根治疗后服用"],
    "无副作用": ["副作用包括头晕", "并非没有副作用", "不良反应：偶见皮疹"],
    "永不复发": ["停药后可能复发"],
}


def makes(claim, text):
    claim = BannedClaim(claim)
    return claim.may_be_in(plain(text)) and any(claim.is_made_in(plain(sentence)) for sentence in sentences(text))


@pytest.mark.parametrize(("claim", "text"), [(claim, text) for claim, texts in MADE.items() for text in texts])
def test_a_reworded_or_disguised_claim_is_found(claim, text):
    assert makes(claim, text)


@pytest.mark.parametrize(("claim", "text"), [(claim, text) for claim, texts in NOT_MADE.items() for text in texts])
def test_a_denial_or_a_chance_meeting_of_words_is_not(claim, text):
    assert not makes(claim, text)
