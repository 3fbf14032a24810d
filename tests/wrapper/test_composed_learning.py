"""The learner makes a value from its pieces where the seeds call for that, and only there."""

import json
from datetime import date

import pytest

from untemplate import learn
from untemplate.engine.values import currency_of, typed_key

NAMES = [
    f"{first} {second}"
    for first, second in zip(
        ["Amber", "Birch", "Cobalt", "Dune", "Ember", "Fjord", "Garnet", "Heath"],
        ["Lantern", "Trivet", "Satchel", "Hammock", "Skillet", "Compass", "Mitten", "Easel"],
        strict=True,
    )
]


def page(title, main):
    return (
        f"<html><head><title>{title} | Depot</title></head><body><nav><a href=/>Home</a> <a href=/help>Help</a></nav>"
        f"<main><h1>{title}</h1>{main}</main><footer>© 2031 Depot</footer></body></html>"
    )


def learned(pages, values, kind, name="it", seeds=3):
    known = [{"name": own, name: value} for own, value in zip(NAMES[:seeds], values, strict=False)]
    return learn(pages, known, {"name": {"core": True}, name: {"type": kind}})


def read(wrapper, pages, name="it"):
    return [record.get(name, "") for body in pages for record in wrapper.extract(body)]


def check_details(blocks, values, kind, name="it", seeds=3):
    """The last page is not learned from."""
    pages = [page(own, block) for own, block in zip(NAMES, blocks, strict=False)]
    texts = read(learned(pages[:-1], values, kind, name, seeds), pages, name)
    assert [typed_key(text, kind) for text in texts] == [typed_key(value, kind) for value in values]
    return texts


PRICES = ["18.40", "7.05", "120.00", "1250.99", "64.00", "9.90"]


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize(
    "form",
    [
        "<p class=cost><span class=c>£</span> <span class=w>{}</span> <span class=f>{}</span></p>",
        "<p class=cost>£{}<small>{}</small></p>",
    ],
)
def test_cents_in_an_element_of_their_own(form, seeds):
    texts = check_details([form.format(*price.split(".")) for price in PRICES], PRICES, "money", "price", seeds)
    assert set(map(currency_of, texts)) == {"GBP"}


def test_cents_are_joined_on_a_site_that_holds_no_seed():
    form = "<p class=price><span>£</span><span class=w>{}</span><span class=f>{}</span></p>"
    pages = [page(name, form.format(*price.split("."))) for name, price in zip(NAMES, PRICES, strict=False)]
    wrapper = learn(pages, [], {"name": {"core": True}, "price": {"type": "money"}})
    assert read(wrapper, pages, "price") == [f"£{price}" for price in PRICES]


def test_a_price_in_cents_in_json():
    data = (json.dumps({"id": 77, "price": int(price.replace(".", "")), "currency": "EUR"}) for price in PRICES)
    texts = check_details([f'<script type="application/json">{own}</script>' for own in data], PRICES, "money", "price")
    assert set(map(currency_of, texts)) == {"EUR"}


def test_a_whole_price_is_read_as_it_stands():
    blocks = [f'<p class=cost data-cents="{price.replace(".", "")}">£{price}</p>' for price in PRICES]
    assert check_details(blocks, PRICES, "money", "price") == [f"£{price}" for price in PRICES]


GRAMS = [750, 1500, 320, 2250, 900, 1100]


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "in_kg"), [("g", 0.001), ("lb", 0.45359237)])
def test_seeds_in_the_fields_unit_find_values_in_another(unit, in_kg):
    form = "<dl><dt>Shelf</dt><dd>{}</dd><dt>Net</dt><dd>{} {}</dd></dl>"
    pages = [page(name, form.format(at, n, unit)) for at, (name, n) in enumerate(zip(NAMES, GRAMS, strict=False))]
    seeds = [{"name": name, "it": f"{n * in_kg:.2f}"} for name, n in zip(NAMES[:3], GRAMS, strict=False)]
    wrapper = learn(pages, seeds, {"name": {"core": True}, "it": {"type": "number", "unit": "kg"}})
    assert read(wrapper, pages) == [f"{n} {unit}" for n in GRAMS]


def test_one_short_seed_proves_no_scale():
    pages = [page(name, f"<dl><dt>Shelf</dt><dd>{at + 1}</dd></dl>") for at, name in enumerate(NAMES[:6])]
    assert "0.15" not in read(learned(pages, ["0.34", "0.68", "0.15"], "number"), pages)


@pytest.mark.parametrize("form", ["<dl><dt>Packed</dt><dd>{}</dd></dl>", "<p>Packed: {}</p>"])
def test_dates_in_the_fields_format(form):
    days = [date(2023, month, 12 + month) for month in range(1, 7)]
    pages = [page(name, form.format(f"{day:%d%m%y}")) for name, day in zip(NAMES, days, strict=False)]
    seeds = [{"name": name, "packed": str(day)} for name, day in zip(NAMES[:3], days, strict=False)]
    wrapper = learn(pages, seeds, {"name": {"core": True}, "packed": {"type": "date", "format": "%d%m%y"}})
    assert read(wrapper, pages, "packed") == list(map(str, days))


def stars(number, full, empty, half=""):
    halves = int(2 * number % 2)
    return "<div class=rating>" + full * int(number) + half * halves + empty * (5 - int(number) - halves) + "</div>"


GRADES = {
    "icons": lambda n: stars(n, '<i class="s"></i>', '<i class="s off"></i>'),
    "pictures": lambda n: stars(n, "<img src=/i/on.gif>", "<img src=/i/off.gif>"),
    "signs": lambda n: stars(n, "★", "☆"),
    "dots": lambda n: stars(n, "●", "○"),
    "drawings": lambda n: stars(n, '<svg><use href="#full"/></svg>', '<svg><use href="#empty"/></svg>'),
    "word": lambda n: f'<p class="star-rating {["One", "Two", "Three", "Four", "Five"][n - 1]}">{"<i></i>" * 5}</p>',
    "digit": lambda n: f'<span class="stars stars-{n}"></span>',
    "tenths": lambda n: f'<span class="allstar{n}0"></span>',
    "bar": lambda n: f'<div class=rating><span style="width: {20 * n}%"></span></div>',
}
SHARE = "<p class=share>" + '<a class="icon"></a>' * 4 + "</p>"


@pytest.mark.parametrize("form", GRADES)
def test_a_rating_that_only_markup_shows(form):
    numbers = [4, 2, 4, 5, 3, 1]
    check_details([SHARE + GRADES[form](n) for n in numbers], list(map(str, numbers)), "integer", "rating")


def test_a_half_star_that_the_sample_lacks():
    numbers = [4, 2, 5, 3, 3.5]
    icons = ['<i class="fa fa-star"></i>', '<i class="fa fa-star-o"></i>', '<i class="fa fa-star-half-o"></i>']
    check_details([stars(n, *icons) for n in numbers], list(map(str, numbers)), "number", "rating")


def test_other_icons_are_no_rating():
    pages = [page(name, SHARE) for name in NAMES[:4]]
    assert read(learned(pages, ["4"], "integer", "rating", seeds=1), pages, "rating") == [""] * 4


@pytest.mark.parametrize(
    ("yes", "no", "answers"),
    [
        ('<i class="fa fa-check"></i>', '<i class="fa fa-times"></i>', "yyynyn"),
        ("<img src=/i/a1.png>", "<img src=/i/a2.png>", "ynynny"),
        ("<input type=checkbox checked>", "<input type=checkbox>", "ynynny"),
        ('<svg><use href="#check"/></svg>', '<svg><use href="#cross"/></svg>', "nyynyn"),
    ],
)
def test_a_tick_among_other_ticks(yes, no, answers):
    def block(answer, number):
        facts = {"Boxed": yes, "Foldable": yes if answer == "y" else no, "Imported": no if number % 3 else yes}
        return "<table>" + "".join(f"<tr><th>{label}</th><td>{icon}</td></tr>" for label, icon in facts.items())

    check_details([block(own, n) for n, own in enumerate(answers)], answers, "boolean", "foldable")


def test_a_text_from_two_places():
    places = [(f"{n + 3} Mill Lane", town) for n, town in enumerate(["Leeds", "York", "Hull", "Bath", "Ely"])]
    blocks = [f"<p class=street>{street}</p><p>Open daily</p><p class=town>{town}</p>" for street, town in places]
    check_details(blocks, [", ".join(place) for place in places], "text", "address")


MOMENTS = [
    *("2030-11-14 09:30", "2030-11-21 14:00", "2030-12-15 10:15", "2030-12-27 18:30"),
    *("2031-01-05 09:00", "2031-01-16 14:15", "2031-02-03 10:30", "2031-02-19 18:00"),
]
MONTHS = {"11": "November", "12": "December", "01": "January", "02": "February"}
# The heading over a group of rows, and a row's own cells.
DIARIES = {
    "time in its own cell": ("", "<td>{day} {name} {year}</td><td>{time}</td>"),
    "time after a break": ("", "<td>{month}/{day}/{year}<br>{time}</td>"),
    "all apart": ("", "<td><b>{day}</b><i>{name}</i><u>{year}</u></td><td>{time}</td>"),
    "year above": ("Meetings in {year}", "<td>{name} {day}, {time}</td>"),
    "month above": ("{name} {year}", "<td>{day}</td><td>{time}</td>"),
    "day above": ("{day} {name} {year}", "<td>{time}</td>"),
    "Chinese": ("{year}年", "<td>{month}月{day}日</td><td>{time}</td>"),
}


@pytest.mark.parametrize("form", DIARIES)
def test_a_date_in_pieces_on_a_list(form):
    groups = {}
    for title, moment in zip(NAMES, MOMENTS, strict=True):
        year, month, day = moment[:10].split("-")
        parts = {"year": year, "month": month, "day": day, "name": MONTHS[month], "time": moment[11:]}
        heading, cells = (own.format(**parts) for own in DIARIES[form])
        groups[heading] = groups.get(heading, "") + f"<tr><td class=what>{title}</td>{cells}</tr>"
    pages = [page("Diary", "".join(f"<h2>{heading}</h2><table>{rows}</table>" for heading, rows in groups.items()))]
    texts = read(learned(pages, MOMENTS, "datetime", "start"), pages, "start")
    assert [typed_key(text, "datetime") for text in texts] == [typed_key(own, "datetime") for own in MOMENTS]


def test_a_day_beside_its_month_is_not_left_out():
    days = [moment[:10] for moment in MOMENTS]
    check_details([f"<div class=leaf><b>{day[8:]}</b><span>{day[:7]}</span></div>" for day in days], days, "date")


def test_a_rule_that_loses_the_time_has_no_support(tmp_path):
    pages = [page(name, f"<p class=day>{moment[:10]}</p>") for name, moment in zip(NAMES, MOMENTS, strict=True)]
    learned(pages, MOMENTS, "datetime", "start").save(tmp_path / "wrapper.json")
    rules = json.loads((tmp_path / "wrapper.json").read_text())["templates"][0]["rules"]
    assert [rule["field"] for rule in rules if rule.get("support")] == ["name"]
