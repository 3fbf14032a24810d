from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from untemplate.engine.questions import Answer, Declined

RED, EXPRESS, PEPPER, HARA = "Red Lantern", "Red Lantern Express", "Pepper House", "O'Hara's"
SHU, LAST = "蜀香园 Shu Garden", "The Last One: A Harbour Bistro"

# The question, and the first column of its answer.
LISTS = {
    "Which Sichuan restaurants cost under 100?": [RED, EXPRESS],
    "WHICH SICHUAN RESTAURANTS COST UNDER $100": [RED, EXPRESS],
    "places in Oakham and Port Elwin rated 4.5 or higher": [HARA, PEPPER, RED],
    "Sichuan and hotpot": [RED],
    "restaurants that serve french food": [LAST],
    "neither Sichuan nor seafood": [SHU],
    "restaurants outside Oakham that are not vegan": [HARA, EXPRESS],
    "restaurants not in Oakham or Port Elwin": [SHU],
    "vegan or rated over 4.7": [HARA, PEPPER, RED, SHU],
    "price over 50 and under 100": [RED, SHU],
    "price 60-100 with a rating above 4.2": [HARA, RED],
    "restaurants where the price is not over 60": [EXPRESS, SHU],
    "rating >= 4.8": [HARA, PEPPER],
    "Which opened in 2009?": [HARA, RED],
    "opened after 2009": [EXPRESS, LAST, SHU],
    "opened before June 2009": [PEPPER],
    "opened in the 1990s or in 2020": [PEPPER, SHU],
    "wait under half an hour": [RED, EXPRESS],
    "restaurants over 150 m2": [PEPPER, SHU],
    "restaurants without a phone": [HARA],
    "seafood restaurants with a phone number": [LAST],
    "Whose phone is (010) 555-0103?": [PEPPER],
    "licence l77040": [RED],
    'names containing "lantern"': [RED, EXPRESS],
    "restaurants with more than one cuisine": [RED, LAST, SHU],
    "the best rated restaurant": [HARA, PEPPER],
    "the two cheapest in Oakham": [RED, PEPPER],
    "Which costs the most?": [LAST],
    "top 3 by area": [PEPPER, SHU, RED],
    "the cheapest restaurant in each city": [EXPRESS, SHU, RED],
    "Sichuan restaurants sorted by price, highest first": [PEPPER, RED, EXPRESS],
    "Which city has the most restaurants?": ["Oakham"],
    "cities with at least 2 restaurants": ["Oakham", "Port Elwin"],
    "Which year has the most restaurants?": [2009],
    "Which cities have seafood?": ["Oakham", "Port Elwin"],
    "Which restaurant has the most dishes?": [PEPPER],
    "Which restaurants serve Mapo Tofu as a starter?": [EXPRESS],
    "restaurants with Mapo Tofu and Lotus Root": [PEPPER],
    "restaurants with no dishes": [HARA, LAST],
    "restaurants without Mapo Tofu": [HARA, LAST, SHU],
    "What is the most common dish?": ["Mapo Tofu"],
    "价格不超过六十的餐厅有哪些？": [EXPRESS, SHU],
    "成都有哪些川菜館？": [SHU],
    "评分4.5分以上且价格低于100的店": [RED],
    "除了Oakham以外的餐厅": [HARA, EXPRESS, SHU],
    "最贵的两家餐厅": [LAST, PEPPER],
    "哪个城市的餐厅最多": ["Oakham"],
    "哪家有宫保鸡丁": [SHU],
    "2009年以后的餐厅": [EXPRESS, LAST, SHU],
    '名字包含"蜀香"的餐厅': [SHU],
    "没有电话的餐厅": [HARA],
    "人均低于50的餐厅": [EXPRESS],
    "restaurants whose food type is seafood": [HARA, LAST],
}
# The question, and some of its answer's only row.
FACTS = {
    "What is the phone number of Red Lantern?": {"name": RED, "phone": "010 555 0101"},
    "how much is peper house": {"price": 140},
    "Where is o'hara's?": {"city": "Port Elwin"},
    "Who is the landlord of The Last One?": {"proprietor": "Luis Norley"},
    "When did Shu Garden open?": {"opened": date(2020, 8, 8)},
    "Tell me about Pepper House": {"city": "Oakham", "rating": 4.8},
    "Is Pepper House vegan?": {"answer": False},
    "Does Red Lantern serve Cold Noodles?": {"answer": True},
    "What is the price of Mapo Tofu at Pepper House?": {"dishes.price": 15},
    "What is the cheapest dish at Red Lantern?": {"dishes.name": "Cold Noodles"},
    "How many dishes does Pepper House have?": {"number": 3},
    "How many restaurants are there?": {"number": 6},
    "How many different cuisines are in Oakham?": {"number": 4},
    "How many Sichuan restaurants are rated under 2?": {"number": 0},
    "average price of seafood restaurants": {"average": 160},
    "median rating in Oakham": {"median": 4.5},
    "total area in Port Elwin": {"total": 125},
    "Which city has the lowest average rating?": {"city": "成都"},
    "蜀香园的電話是多少？": {"phone": "028 555 0105"},
    "红灯笼在哪个城市": {"name": RED, "city": "Oakham"},
    "成都的平均价格": {"average": 60},
    "蜀香园在成都吗？": {"answer": True},
    "价格高于100的餐厅有多少": {"number": 2},
}
# The question, and what the refusal must name.
DECLINED = {
    "Which Sichuan restaurants have a terrace?": "terrace",
    "the price express of Oakham": "express",
    "restaurants in Atlantis": "Atlantis",
    "good restaurants in Oakham": "good",
    "Which restaurant is the heaviest?": "heaviest",
    "When was Ada Ashberg born?": "born",
    "restaurants under 100": "price or rating or area",
    "restaurants under €100": "USD",
    "restaurants over 150 acres": "acres",
    "restaurants cheaper than Pepper House": "cheaper than",
    "restaurants with a price above average": "above",
    "Sichuan in Oakham or seafood in Port Elwin": '"or"',
    "the cheapest and highest rated": "highest",
    "restaurants that opened last year": "last",
    "Is Pepper House the cheapest?": "Ask which",
    "人均一百元以下的餐厅": "USD",
    "蜀香园有停车场吗": "停车场",
    "?": "no field",
}


@pytest.mark.parametrize("question", LISTS)
def test_lists(answerer, question):
    answer = answerer.ask(question)
    assert isinstance(answer, Answer), answer.reason
    assert answer.rows.column(0).to_pylist() == LISTS[question], answer.reading


@pytest.mark.parametrize("question", FACTS)
def test_facts(answerer, question):
    answer = answerer.ask(question)
    assert isinstance(answer, Answer), answer.reason
    assert len(answer.rows) == 1 and FACTS[question].items() <= answer.rows.to_pylist()[0].items(), answer.reading


@pytest.mark.parametrize("question", DECLINED)
def test_a_condition_that_is_not_understood_declines_the_question(answerer, question):
    answer = answerer.ask(question)
    assert isinstance(answer, Declined), answer.reading
    assert DECLINED[question] in answer.reason
    assert {"city", "dishes.price"} <= set(answer.fields)


def test_the_printed_sql_gives_the_answer(answerer):
    answer = answerer.ask("How many restaurants other than O'Hara's are there per cuisine?")
    assert answer.rows.to_pylist()[0] == {"cuisine": "Sichuan", "number": 3}
    assert answerer.catalogue.db.sql(answer.sql).to_arrow_table() == answer.rows


def test_each_version_of_a_disputed_value_has_its_pages(answerer):
    answer = answerer.ask("price of Red Lantern")
    versions = [
        (version.value, version.is_chosen, [page.site for page in version.pages]) for version in answer.disputes
    ]
    assert versions == [("$80", True, ["atlas", "bistros"]), ("$95", False, ["city"])]
    assert [page.site for page in answer.pages] == ["atlas", "bistros"]
    assert EXPRESS in answer.notes[0]
    assert answerer.ask("price of Pepper House").disputes == []


WORDS = sorted({word for question in (*LISTS, *FACTS) for word in question.split()} | {"';--", '"', "9999", "\0"})


@pytest.mark.slow
@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS), max_size=6))
def test_any_words_are_answered_or_declined_and_an_unknown_one_is_never_ignored(answerer, words):
    assert isinstance(answerer.ask(" ".join(words)), Answer | Declined)
    assert isinstance(answerer.ask(" ".join([*words, "zqxjkw"])), Declined)
