"""Amounts and currencies, as sites write them."""

import pytest
from values.reading import read

from untemplate.engine.values import currency_of, find_value, typed_key


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("CAD $21.50", "21.5", "CAD"),
        ("AU $23.75", "23.75", "AUD"),
        ("NZD$25.20", "25.2", "NZD"),
        ("HK $88", "88", "HKD"),
        ("SG$ 9.90", "9.9", "SGD"),
        ("21,50 $ CAD", "21.5", "CAD"),
        ("JPY ¥1,200", "1200", "JPY"),
        ("SEK 99 kr", "99", "SEK"),
        ("$21.50 (CAD)", "21.5", "CAD"),
        ("RMB¥39", "39", "CNY"),
        ("150.000đ", "150000", "VND"),
        ("$20.00 $15.00 Save 25%", "15", "USD"),
        ("UP TO $5", "5", "USD"),
        ("ALL $5", "5", "USD"),
        ("12 Canadian dollars", "12", "CAD"),
        ("300澳元", "300", "AUD"),
        ("CLP 12.990", "12990", "CLP"),
        ("COP $45.900", "45900", "COP"),
        ("₩12.000", "12000", "KRW"),
        ("R$ 1.299", "1299", "BRL"),
        ("KWD 1.250", "1.25", "KWD"),
        ("TND 12,500", "12.5", "TND"),
        ("1.5w元", "15000", "CNY"),
        ("12 EUR 50", "12.5", "EUR"),
        ("Prix : 12 € 50", "12.5", "EUR"),
        ("12 dollars and 50 cents", "12.5", "USD"),
        ("2 $50", "50", "USD"),
        ("Only 7p-9p", "0.07", "GBP"),
        ("50¢-75¢", "0.5", "USD"),
        ("Was $20.00 Now $15.00", "15", "USD"),
        ("$15.00 (was $20.00)", "15", "USD"),
        ("$20.00 $15.00", "15", "USD"),
        ("20,00 € 15,00 €", "15", "EUR"),
        ("statt 20,00 € nur 15,00 €", "15", "EUR"),
        ("De R$ 20,00 por R$ 15,00", "15", "BRL"),
        ("原价199元 现价99元", "99", "CNY"),
        ("RRP: £20 Price: £15 You save £5", "15", "GBP"),
        ("$20.00 Original price was: $20.00.$15.00Current price is: $15.00.", "15", "USD"),
        ("$19.99 $4.99 shipping", "19.99", "USD"),
        ("$12.99 $1.30/oz", "12.99", "USD"),
        ("$10 - $20", "10", "USD"),
        ("RD$1,200", "1200", "DOP"),
        ("Cdn $21.50", "21.5", "CAD"),
        ("$21.50 Canadian", "21.5", "CAD"),
        ("港币$88", "88", "HKD"),
        ("Z$5", "5", None),
        ("Flights to Singapore $499", "499", "USD"),
        ("$500 MO", "500", "USD"),
        ("1.299 €", "1299", "EUR"),
        ("Rp 1,5 juta", "1500000", "IDR"),
        ("500 тыс. руб.", "500000", "RUB"),
        ("3억 5,000만원", "350000000", "KRW"),
        ("₹2 crore 50 lakh", "25000000", "INR"),
        ("Ancien prix : 49 € Nouveau prix : 29 €", "29", "EUR"),
        ("Precio habitual €49 Precio de oferta €29", "29", "EUR"),
        ("门市价128元 团购价88元", "88", "CNY"),
        ("49,99 € 29,99 € inkl. MwSt.", "29.99", "EUR"),
    ],
)
def test_an_amount_and_its_currency(text, amount, currency):
    assert (read([text], "money"), currency_of(text)) == ([amount], currency)
    assert (typed_key(cut := find_value(text, "money"), "money"), currency_of(cut)) == (amount, currency)


def test_a_currency_without_decimals_outranks_the_language_of_its_page():
    assert read(["CLP 12.990", "CLP 9.990"], "money", language="en") == ["12990", "9990"]
    assert read(["R$ 1.299", "R$ 2.499"], "money", language="en") == ["1299", "2499"]
