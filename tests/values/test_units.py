"""Numbers with units, as sites write them."""

import pytest

from untemplate.engine.values import column_notation, find_value, typed_key
from untemplate.engine.values.amounts.measures import with_lost_unit, with_one_unit


def measured(*columns, type="number", declared=None, earlier=None, language=None):
    notations = [(texts, column_notation(texts, type, language=language)[0]) for texts in columns]
    decided = [notation for notation, _ in with_one_unit(notations, declared, earlier)]
    keys = [typed_key(text, type, notation) for texts, notation in zip(columns, decided, strict=True) for text in texts]
    return decided[0].unit, keys


@pytest.mark.parametrize(
    ("texts", "declared", "unit", "expected"),
    [
        (["1.5 kg", "2 KG", "750g", "3 lbs"], None, "kg", ["1.5", "2", "0.75", "1.36077711"]),
        (["1.5公斤", "500克", "3斤", "2斤4两"], "千克", "kg", ["1.5", "0.5", "1.5", "1.2"]),
        (["2", "2 l", "3 pieces", "2 x 500 g", "1-2 g"], "kg", "kg", ["2", "", "", "", "0.001"]),
        (["5'10\"", "6 ft 1 in", "1.8 m", "5 in stock"], "cm", "cm", ["177.8", "185.42", "180", ""]),
        (["89平米", "1,000 sq ft", "1.5亩", "70 m2"], "m²", "m²", ["89", "92.90304", "1000", "70"]),
        (["32 °F", "-40°F", "21℃"], "°C", "°C", ["0", "-40", "21"]),
        (["1 h 20 min", "90 minutes"], "min", "min", ["80", "90"]),
        (["5000 mAh", "4000mAh", "5 Ah"], None, "mAh", ["5000", "4000", "5000"]),
        (["1.5w", "2 kW"], "W", "W", ["1.5", "2000"]),
        (["4 servings", "6 people", "2 cups"], None, None, ["4", "6", ""]),
        (["1.5 kg", "750 g", "2 kg", "900"], None, "kg", ["1.5", "0.75", "2", ""]),
        (["1.5", "750 g", "2"], None, None, ["1.5", "", "2"]),
        (["1米75", "1米8", "1m75", "1.75M"], "cm", "cm", ["175", "180", "175", "175"]),
        (["3斤半", "gr. 500", "Weight (g): 500", "1 kg 500"], "kg", "kg", ["1.75", "0.5", "0.5", "1.5"]),
        (["512G", "1T", "256G"], None, "GB", ["512", "1000", "256"]),
        (["Page(s): 300"], None, None, ["300"]),
        (["2019", "2020", "2021年"], None, None, ["2019", "2020", "2021"]),
    ],
)
def test_a_column_has_one_unit(texts, declared, unit, expected):
    assert measured(texts, declared=declared) == (unit, expected)


def test_all_sites_share_the_unit_and_a_later_run_keeps_it():
    assert measured(["1 kg"], ["750 g", "500 g"], ["20"]) == ("g", ["1000", "750", "500", "20"])
    assert measured(["1 kg"], ["750 g", "500 g"], earlier="kg") == ("kg", ["1", "0.75", "0.5"])
    assert measured(["1.275 kg", "1.275 g"], type="integer", declared="g") == ("g", ["1275", "1275"])


def test_a_unit_is_that_of_the_sites_country():
    assert measured(["2斤"], declared="kg", language="zh-TW")[1] == ["1.2"]
    assert measured(["2 gallons"], declared="l", language="en-GB")[1] == ["9.09218"]


def test_w_is_ten_thousand_unless_it_is_watts():
    assert measured(["1.2万", "1.5w", "2W+", "3w人"], language="zh")[1] == ["12000", "15000", "20000", "30000"]
    assert measured(["1.5W", "1w2", "856"], language="zh")[1] == ["15000", "12000", "856"]
    assert measured(["22.5w", "65w"], language="zh")[1] == ["", ""]
    assert measured(["22.5w", "65w"], language="zh", declared="W")[1] == ["22.5", "65"]
    assert measured(["22.5w", "3w"], language="zh", type="integer")[1] == ["225000", "30000"]
    assert measured(["10w+"])[1] == ["100000"]
    assert measured(["65W", "1.5W"], language="zh") == ("W", ["65", "1.5"])


def test_a_number_is_cut_out_with_its_unit():
    assert [find_value(text, "number") for text in ("Weight: 750 g net", "重2斤4两", "312 pages")] == [
        "750 g",
        "2斤4两",
        "312",
    ]


@pytest.mark.parametrize(
    ("around", "expected"),
    [
        (["Weight: 750 g net"], "750 g"),
        (["750", "Weight: 750g"], "750g"),
        (["750 kg"], "750"),
        (["750 ml"], "750 ml"),
        (["750箱"], "750箱"),
        (["Weight (kg): 750 Colour: red"], "750"),
        (["750", "750 A fine lamp"], "750"),
    ],
)
def test_a_bare_number_gets_its_unit_back_if_that_is_not_the_fields(around, expected):
    assert with_lost_unit("750", around, "kg") == expected
