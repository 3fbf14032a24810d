"""What a teacher's answers can and cannot do to a wrapper."""

import json
import random

import pytest
from catalogue import word
from teacher.stand_in import FIELDS, completion, document, plant, plant_page, text_of

from untemplate import Wrapper, learn
from untemplate.engine.learn import learn_wrapper
from untemplate.engine.learn.teacher import teach
from untemplate.engine.learn.teacher.grounding import ShownText, ground
from untemplate.engine.learn.teacher.sample import SiteSample, WrapperReading
from untemplate.engine.learn.teacher.weighing import PageLesson, weigh
from untemplate.schemas.fields import Field
from untemplate.schemas.records import REVIEWS, Page, Seed
from untemplate.teacher import teacher_from

PAGES = [plant_page(plant(number)) for number in range(6)]
UNSEEN = plant(50)


def rules_of(wrapper, tmp_path):
    wrapper.save(tmp_path / "wrapper.json")
    stored = json.loads((tmp_path / "wrapper.json").read_text(encoding="utf-8"))
    return {rule["field"]: rule for template in stored["templates"] for rule in template.get("rules", ())}


def test_names_and_a_few_requests_give_rules_that_read_other_pages(model, tmp_path):
    rules = rules_of(learn(PAGES, fields=FIELDS, teacher=model.settings), tmp_path)
    assert {name: rule["basis"] for name, rule in rules.items()} == dict.fromkeys(FIELDS, "taught")
    assert all(0.5 < rule["confidence"] < 1 for rule in rules.values())
    assert Wrapper.load(tmp_path / "wrapper.json").extract(plant_page(UNSEEN)) == [UNSEEN]
    assert 2 <= len(model.requests) <= 3


def test_a_site_whose_seeds_confirm_every_field_sends_nothing(model):
    wrapper = learn(PAGES, [plant(1), plant(2), plant(3)], FIELDS, teacher=model.settings)
    assert wrapper.extract(plant_page(UNSEEN)) == [UNSEEN]
    assert not model.requests


def test_seeds_win_and_the_teacher_adds_the_field_that_they_lack(model, tmp_path):
    model.alter = lambda record: record | {"breeder": record["title"]}
    seeds = [{name: plant(n)[name] for name in ("title", "breeder", "girth")} for n in range(3)]
    wrapper = learn(PAGES, seeds, FIELDS, teacher=model.settings)
    assert wrapper.extract(plant_page(UNSEEN)) == [UNSEEN]
    taught = [name for name, rule in rules_of(wrapper, tmp_path).items() if rule.get("basis") == "taught"]
    assert taught == ["habitat"]


def test_one_wrong_answer_is_outvoted(model):
    def slip_once(record):
        return record | {"habitat": record["breeder"]} if len(model.requests) == 1 else record

    model.alter = slip_once
    assert learn(PAGES, fields=FIELDS, teacher=model.settings).extract(plant_page(UNSEEN)) == [UNSEEN]


@pytest.mark.parametrize(
    "alter",
    [
        lambda record: dict.fromkeys(record, "Orvane Quillester"),
        lambda record: dict(zip(record, [*list(record.values())[1:], record["title"]], strict=True)),
        lambda record: dict.fromkeys(record, "Everything we grow"),
    ],
    ids=["invented", "another field's", "from the menu"],
)
def test_a_teacher_that_is_always_wrong_changes_nothing(model, tmp_path, alter):
    model.alter = alter
    with pytest.warns(UserWarning, match="of no use"):
        taught = learn(PAGES, fields=FIELDS, teacher=model.settings)
    assert rules_of(taught, tmp_path) == rules_of(learn(PAGES, fields=FIELDS), tmp_path)


@pytest.mark.parametrize(("confidence", "is_believed"), [(0.3, True), (0.95, False)])
def test_a_teacher_overrules_an_unsure_guess_and_not_a_sure_one(confidence, is_believed):
    fields = {name: Field(**declared) for name, declared in FIELDS.items()}
    lessons = []
    for number, sampled in enumerate(SiteSample(Page(str(n), PAGES[n]) for n in range(2)).pages):
        record = plant(number)
        swapped = record | {"breeder": record["habitat"], "habitat": record["breeder"]}
        guess = WrapperReading(None, 1, {k: [v] for k, v in swapped.items()}, dict.fromkeys(record, confidence))
        lessons.append(PageLesson(sampled, ground([record], ShownText(sampled.lines), fields), guess))
    weigh(lessons)
    assert [bool(lesson.believed("breeder")) for lesson in lessons] == [is_believed] * 2


def test_a_value_that_no_page_shows_never_reaches_a_record(model):
    model.alter = lambda record: record | {"breeder": "Orvane Quillester", "extra": "x"}
    wrapper = learn(PAGES, fields=FIELDS, teacher=model.settings)
    for page in PAGES:
        [record] = wrapper.extract(page)
        assert record.keys() <= FIELDS.keys() and all(value in page for value in record.values())


def test_a_date_and_an_amount_count_in_another_spelling_and_a_long_text_by_its_ends(model):
    def entry(number):
        rng = random.Random(number)
        story = " ".join(word(rng).lower() for _ in range(90)) + "."
        return {
            "title": plant(number)["title"],
            "sown": f"{number + 13} May 2021",
            "fee": f"£1,2{number}0.50",
            "lore": story,
        }

    def page(one):
        return document(
            f"<h1>{one['title']}</h1><i>{one['sown']}</i><p class=x>{one['fee']}</p><div>{one['lore']}</div>"
        )

    def respelt(one):
        words = one["lore"].split()
        fee = float(one["fee"][1:].replace(",", ""))
        return one | {
            "sown": f"2021-05-{one['sown'][:2]}",
            "fee": fee,
            "lore": " ".join([*words[:10], "…", *words[-5:]]),
        }

    model.records, model.alter = [entry(number) for number in range(4)], respelt
    fields = {"title": {}, "sown": {"type": "date"}, "fee": {"type": "money"}, "lore": {}}
    wrapper = learn(map(page, model.records), fields=fields, teacher=model.settings)
    assert wrapper.extract(page(entry(7))) == [entry(7)]


def test_a_list_is_learned_from_its_first_rows(model):
    def listing(numbers):
        rows = (
            "".join(f"<td>{plant(n)[name]}</td>" for name in ("title", "habitat", "breeder", "girth")) for n in numbers
        )
        return document(f"<h1>Our plants</h1><table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>")

    wrapper = learn([listing(range(14)), listing(range(14, 28))], fields=FIELDS, teacher=model.settings)
    assert wrapper.extract(listing(range(40, 55))) == [plant(number) for number in range(40, 55)]


def test_children_on_chinese_pages(model, tmp_path):
    def troupe(number):
        rng = random.Random(number)

        def name(size):
            return "".join(rng.sample("春江花月夜山河风云海天星辰松竹梅兰金玉龙凤明清远安", size))

        parts = [{"艺人": name(3), "行当": name(2)} for _ in range(3 + number % 3)]
        return {"剧目": name(5), "班社": name(4), "阵容": parts}

    def page(one):
        parts = "".join(f"<li>行当：<em>{part['行当']}</em> <span>{part['艺人']}</span></li>" for part in one["阵容"])
        return document(f"<h1>{one['剧目']}</h1><p>班社：{one['班社']}</p><ul>{parts}</ul>")

    model.records = [troupe(number) for number in range(5)]
    fields = {"剧目": {}, "班社": {}, "阵容": {"type": "records", "fields": {"艺人": {}, "行当": {}}}}
    wrapper = learn(map(page, model.records), fields=fields, teacher=model.settings)
    assert wrapper.extract(page(troupe(9))) == [troupe(9)]
    assert {rule["basis"] for rule in rules_of(wrapper, tmp_path).values()} == {"taught"}


def test_a_json_reply_is_a_page_like_any_other(model):
    def reply(numbers):
        return json.dumps({"items": [dict(zip("nabc", plant(n).values(), strict=True)) for n in numbers]})

    wrapper = learn([reply(range(6)), reply(range(6, 12))], fields=FIELDS, teacher=model.settings)
    assert wrapper.extract(reply(range(40, 44))) == [plant(number) for number in range(40, 44)]


def test_without_fields_the_teacher_names_those_that_the_page_shows(model):
    def respond(body):
        [record] = json.loads(model.content(body))["records"]
        if "Choose the fields" in text_of(body):
            record = {
                "Title": record["title"],
                'Breeder";--': record["breeder"],
                "girth": record["girth"],
                "x": "Orvane",
            }
        return completion(json.dumps({"records": [record]}))

    model.respond = respond
    [record] = learn(PAGES, teacher=model.settings).extract(plant_page(UNSEEN))
    assert record == {name: UNSEEN[name] for name in ("title", "breeder", "girth")}


def test_what_reviewers_rejected_is_not_taught_again(model):
    pages = [Page(str(number), body) for number, body in enumerate(PAGES)]
    fields = {name: Field(**declared) for name, declared in FIELDS.items()}
    verdicts = [
        Seed({"title": (plant(n)["title"],)}, REVIEWS, str(n), rejected={"habitat": (plant(n)["habitat"],)})
        for n in range(3)
    ]
    spec = teach(learn_wrapper(pages, verdicts, fields), pages, teacher_from(model.settings), verdicts=verdicts)
    [record] = Wrapper(spec).extract(plant_page(UNSEEN))
    assert record["breeder"] == UNSEEN["breeder"] and record.get("habitat") != UNSEEN["habitat"]


def test_each_template_of_a_site_gets_its_own_lessons(model):
    def other_layout(record):
        cells = "".join(f"<td class={name[:2]}>{record[name]}" for name in ("girth", "breeder", "title", "habitat"))
        return f"<div><div><table><tr>{cells}</table></div></div><ul><li><a href=/>Back</a></ul>"

    pages = [*PAGES, *(other_layout(plant(number)) for number in range(10, 15))]
    wrapper = learn(pages, fields=FIELDS, teacher=model.settings)
    assert wrapper.extract(plant_page(UNSEEN)) == wrapper.extract(other_layout(UNSEEN)) == [UNSEEN]
    assert len(model.requests) <= 6
