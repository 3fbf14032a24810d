import pytest
from pipeline.shops import labelled, off_topic, product, truth, without, write_table

from untemplate.cli.summary import next_steps, show_summary
from untemplate.flows import prefect_runner
from untemplate.schemas.records import Seed
from untemplate.schemas.runs import Alert, RunSummary, SiteSummary
from untemplate.tasks.learn.seed_pool import PoolIndex


def test_the_pool_finds_a_record_by_most_words_of_its_name_and_not_by_a_common_value():
    names = ["The Salt Roads of Old Veneto", "三体：黑暗森林", *(product(number)["title"] for number in range(50))]
    index = PoolIndex([Seed({"title": (name,), "genre": ("Fiction",)}, "a") for name in names], ["title", "genre"])

    def found(text):
        return [index.seeds[number].values["title"][0] for number in index.find(text)]

    assert found("<h1>Salt roads of old Veneto (2nd ed.)</h1> Fiction") == [names[0]]
    assert found("<h1>三體 黑暗森林</h1>") == [names[1]]
    assert found("The old Fiction shelf") == []


def test_a_site_without_seeds_is_confirmed_once_another_offers_its_records_also_in_shared_tasks(shops, monkeypatch):
    monkeypatch.setattr(prefect_runner, "MOST_LONE_CALLS", 1)
    shops.put("far", range(100, 110), labelled)
    shops.put("weather", range(200, 203), off_topic)
    assert shops.run().sites[0].seeds_matched == 0
    write_table(shops.folder / "known.csv", truth([*range(100, 106), *range(1000, 1300)]))
    shops.sources["known"] = "known.csv"
    assert shops.run().sites[0].learned_from["known"] == 6
    assert shops.records("far") == truth(range(100, 110))
    assert shops.sql("SELECT DISTINCT site, basis FROM rules") == [("far", "seeds")]


@pytest.mark.slow
def test_the_advice_for_a_missing_field_works(direct_shops, capsys):
    shops = direct_shops
    write_table(shops.folder / "seeds.csv", truth(range(4), without("maker")))
    shops.put("shop", range(8), lambda record: labelled(record).replace("Maker:", "Zz"))
    show_summary(shops.run())
    assert "fill it in for a seed that is on that site" in capsys.readouterr().out
    write_table(shops.folder / "seeds.csv", [product(0), *truth(range(1, 4), without("maker"))])
    assert shops.run().exit_status == 0
    assert shops.records("shop") == truth(range(8))


def test_the_summary_of_200_sites_fits_a_screen_and_starts_with_those_in_trouble(tmp_path, capsys):
    states = [{"records": 3}, {"records": 3, "missing": {"maker": ""}}, {"reason": "No seed is on it. " * 20}]
    sites = [SiteSummary(name=f"site{n}.example", pages=3, **states[n % 3]) for n in range(199)]
    sites.append(SiteSummary(name="down.example", pages=3, records=3, stale=3))
    alerts = [Alert(key="", name="site gave nothing", kind="empty", message=site.name) for site in sites[2::3]]
    facts = {"run_id": 2, "entity": "product", "out": str(tmp_path), "warehouse": "w", "exit_status": 3, "entities": 9}
    summary = RunSummary(sites=sites, alerts=alerts, notes=["A note."] * 50, seconds=1, **facts)
    show_summary(summary)
    next_steps(summary, tmp_path, "out")
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 40
    assert lines[0] == "200 sites: 1 stale in part, 66 without records, 66 without some field, 67 in order"
    assert [line.split()[0] for line in lines[2:4]] == ["down.example", "site2.example"]
