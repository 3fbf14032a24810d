"""Whole runs on lists that say how long they are."""

import json

from crawl.servers import Reply

import untemplate
from untemplate.engine.page.replies import with_replies

TRADES = ["Welder", "Surveyor", "Archivist", "Chemist", "Planner", "Glazier"]
JOBS = [
    {"title": f"{rank} {trade}", "pay": 310 + 17 * len(rank + trade)} for rank in ("Lead", "Relief") for trade in TRADES
]


def test_a_short_list_is_alerted_once_and_a_quicker_source_is_named(serve, tmp_path, prefect_server):
    rows = "".join(f"<li><b>{job['title']}</b> <i>${job['pay']}.00</i></li>" for job in JOBS)
    markup = f"<html><body><p>Showing 1-12 of 30</p><ul>{rows}</ul></body></html>"
    server = serve({"/": Reply(markup)})
    (tmp_path / "rendered.html").write_text(with_replies(markup, [("http://a.test/api?page=1", json.dumps(JOBS))]))
    (tmp_path / "reply.json").write_text(json.dumps({"total": 12, "jobs": JOBS}))
    (tmp_path / "seeds.csv").write_text("title,pay\n" + "".join(f"{job['title']},{job['pay']}\n" for job in JOBS[:4]))
    sources = {"live": server.url, "rendered": "rendered.html", "reply": "reply.json"}
    sites = "".join(f'[[sites]]\nname = "{name}"\nsource = "{at}"\nrate = inf\n' for name, at in sources.items())
    (tmp_path / "project.toml").write_text(f'entity = "job"\nseeds = "seeds.csv"\n{sites}')

    summary = untemplate.run(tmp_path / "project.toml", out=tmp_path / "out")
    assert [site.records for site in summary.sites] == [12, 12, 12]
    [alert] = summary.alerts
    assert (alert.name, alert.site, summary.exit_status) == ("rows left", "live", 3)
    assert "states 30 records, and 12 were read" in alert.message
    quicker, total = summary.sites[1].notes
    assert "http://a.test/api?page=1" in quicker
    assert "states 30" in total

    again = untemplate.run(tmp_path / "project.toml", out=tmp_path / "out")
    assert (again.alerts, again.sites[0].rows_left) == ((), summary.sites[0].rows_left)
