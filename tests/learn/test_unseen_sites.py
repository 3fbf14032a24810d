"""Sites that share no record with the seeds, down to one page."""

import json

import pytest
from catalogue import page

import untemplate
from untemplate.cli import main

SEEDS = [
    {"name": "Heron Desk Lamp", "price": "$34.50", "sku": "HL-20419"},
    {"name": "Otter Wool Blanket, grey", "price": "$79.00", "sku": "771204"},
    {"name": "Bramble Tea Kettle 1.5 l", "price": "$42.25", "sku": "BT9031"},
]
RELATED = "".join(f"<li><a href=/{n}>Plover Stool {n}</a> <span class=price>$1{n}.99</span></li>" for n in range(4))
PRODUCT = page(
    "Finch Wall Clock",
    "<div class=basket>Basket: $0.00</div><div class=product><h1>Finch Wall Clock</h1>"
    "<p><del>$70.00</del> <span class=price>$56.00</span> <small class=monthly>or $4.70 per month</small></p>"
    "<p>SKU: FC-88120</p></div>"
    f"<section class=related><h2>You may also like</h2><ul>{RELATED}</ul></section>",
)


def fields(price="price"):
    return {"name": {}, price: {"type": "money"}, "sku": {"type": "id"}}


def test_one_page_gives_its_own_record_and_not_the_offers_around_it():
    wanted = {"name": "Finch Wall Clock", "price": "$56.00", "sku": "FC-88120"}
    assert untemplate.learn([PRODUCT], SEEDS, fields()).extract(PRODUCT) == [wanted]


@pytest.mark.parametrize("name", ["price", "售价", "cost"])
def test_a_key_in_structured_data_is_matched_by_what_it_means(name):
    data = {"@type": "Product", "name": "Finch Wall Clock", "sku": "FC-88120", "offers": {"price": "56.00"}}
    html = page(
        "Finch Wall Clock", f"<h1>Finch Wall Clock</h1><script type=application/ld+json>{json.dumps(data)}</script>"
    )
    seeds = [{"name": seed["name"], name: seed["price"], "sku": seed["sku"]} for seed in SEEDS]
    assert untemplate.learn([html], seeds, fields(name)).extract(html)[0][name] == "56.00"


@pytest.mark.parametrize("name", ["招牌肉乾自由選", "빅사이즈 벽시계 모음"])
def test_a_name_need_not_be_in_the_seeds_script(name):
    facts = "".join(f"<p>{fact}</p>" for fact in ("Colour: red", "Material: oak", "In stock", "Ships in two days"))
    html = page(name, f"<div class=product><h2>{name}</h2><span class=price>$56.00</span>{facts}</div>")
    assert untemplate.learn([html], SEEDS, fields()).extract(html) == [{"name": name, "price": "$56.00"}]


def test_a_code_is_the_labelled_one_and_not_the_barcode_or_a_forms_number():
    def product(name, code, number):
        form = f"<input type=hidden name=category_id value={number}7><input id=amount value=1>"
        facts = f"<p>EAN: 40063813{number}1</p><p>Ref : <span>{code}</span></p>"
        return page(name, f"<div class=product><h1>{name}</h1><p class=price>{number[:2]},50 €</p>{form}{facts}</div>")

    pages = [product("Horloge murale Pinson", "VE900", "4417"), product("Lampe de bureau Merle", "XK802", "2390")]
    wanted = {"name": "Horloge murale Pinson", "price": "44,50 €", "sku": "VE900"}
    assert untemplate.learn(pages, SEEDS, fields()).extract(pages[0]) == [wanted]


def test_try_prints_a_pages_table_and_the_command_that_makes_a_project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clock.html").write_text(PRODUCT)
    assert main(["try", "clock.html", "--fields", "name,price"]) == 0
    shown = capsys.readouterr().out
    assert "Finch Wall Clock" in shown
    assert "$56.00" in shown
    assert shown.splitlines()[-1].strip() == "untemplate init --fields name,price clock.html"
    assert [path.name for path in tmp_path.iterdir()] == ["clock.html"]
    assert main(shown.split()[-4:]) == 0
    assert 'price = { type = "money" }' in (tmp_path / "project.toml").read_text()


def test_try_says_why_a_page_has_no_records(tmp_path, capsys):
    (tmp_path / "shell.html").write_text("<html><body><div id=app></div></body></html>")
    assert main(["try", str(tmp_path / "shell.html")]) == 3
    assert "no records in 1 page" in capsys.readouterr().out


@pytest.mark.parametrize(("names", "problem"), [("name,price:mony", "money"), ("a,A", "taken"), (",", "empty")])
def test_try_refuses_fields_that_it_cannot_read(tmp_path, capsys, names, problem):
    assert main(["try", str(tmp_path), "--fields", names]) == 2
    assert problem in capsys.readouterr().err
