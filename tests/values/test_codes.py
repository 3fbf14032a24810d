import pytest

from untemplate.engine.values import Notation, typed_key

CODES = [
    ["0-306-40615-2", "9780306406157", "ISBN 978-0-306-40615-7", "ISBN-10: 0306406152", "urn:isbn:0306406152"],
    ["080442957X", "0-8044-2957-x", "978-0-8044-2957-3", "ISBN13 9780804429573", "ＩＳＢＮ：9780804429573"],
    ["036000291452", "0036000291452", "00036000291452", "UPC 0 36000 29145 2"],
    ["96385074", "0000096385074"],
    [
        "10.1000/xyz(12)3",
        "https://doi.org/10.1000/XYZ(12)3",
        "doi:10.1000/xyz(12)3",
        "dx.doi.org/10.1000%2Fxyz%2812%293",
    ],
    ["0306406153"],  # a wrong check digit makes it no ISBN
    ["0012"],
    ["12"],
    ["EAN-12"],
]
PHONES = [
    ["(212) 555-0104", "+1 212 555 0104", "1-212-555-0104", "12125550104", "Phone: 212/555-0104 (24 hours)"],
    ["(312) 555-0104"],
    ["(312) 555-0104 ext. 12", "+1 312 555 0104 x12"],
    ["020 7946 0958", "+44 (0)20 7946 0958", "0044 20 7946 0958", "44 20 7946 0958", "(+44) 020 7946 0958"],
    ["010-12345678", "+86 10 1234 5678", "（０１０）１２３４５６７８", "86-10-12345678"],
    ["020-12345678"],
    ["138 1234 5678", "+86 13812345678"],
    ["158 1234 5678"],
    ["06 698 1234", "+39 06 698 1234"],
    ["8 (495) 123-45-67", "+7 495 123 45 67"],
    ["(31) 91234-5678", "+55 31 91234-5678"],
    ["(41) 91234-5678"],
    ["1-800-KETTLES", "800 538 8537"],
]


@pytest.mark.parametrize(("type", "things"), [("id", CODES), ("phone", PHONES)])
def test_the_forms_of_one_value_share_a_key_that_no_other_has(type, things):
    keys = [{typed_key(text, type) for text in forms} for forms in things]
    assert [found for found in keys if len(found) > 1] == []
    assert len(set().union(*keys)) == len(things)


def test_the_locale_gives_the_prefix_that_a_country_dials():
    assert typed_key("06 1 234 5678", "phone", Notation(locale="hu")) == typed_key("+36 1 234 5678", "phone")


@pytest.mark.parametrize("text", ["", "none", "+", "00"])
def test_a_text_without_a_number_is_no_phone(text):
    assert typed_key(text, "phone") == ""
