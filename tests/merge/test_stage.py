import json
from datetime import timedelta

import pytest
from merge.merge_records import shop

from untemplate.engine.merge.prepare import reading, values
from untemplate.flows.runner import DirectRunner
from untemplate.flows.stages import run_stages
from untemplate.tasks.job import Job
from untemplate.tasks.merge import merging
from untemplate.tasks.preflight import check_inputs
from untemplate.warehouse import Workspace, connect

PROJECT = """
entity = "film"
[fields]
name = {}
phone = { type = "phone" }
price = { type = "money", prefer = ["b"] }
length = { type = "duration" }
cast = { type = "records", fields = { name = {}, age = { type = "integer" } } }
[[sites]]
name = "a"
source = "a.jsonl"
[[sites]]
name = "b"
source = "b.jsonl"
locale = "de-DE"
"""


@pytest.mark.slow
def test_a_sharded_merge_is_published_and_its_cache_serves_the_next_run(tmp_path, monkeypatch):
    monkeypatch.setattr(merging, "LEAST_CACHED", 0)
    monkeypatch.setattr(reading, "SHARD_FACTS", 100)
    (tmp_path / "project.toml").write_text(PROJECT)
    out = str(tmp_path / "out")

    def run(price):
        a = [shop(n, street=None, price="£5", length="90 min", cast=[{"name": "Zoe Quill"}]) for n in range(12)]
        a[11]["length"] = "long"
        cast = [{"name": "Quill, Zoe", "age": "31"}, {"name": "Al Brandt"}]
        for site, records in {"a": a, "b": [shop(0, street=None, price=price, cast=cast)]}.items():
            (tmp_path / f"{site}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        summary = run_stages(Job(check_inputs(tmp_path / "project.toml", out), out), DirectRunner())
        query = """
            SELECT entity_id, price, price_currency, length, list(age ORDER BY position)
            FROM film JOIN film_cast USING (entity_id) WHERE len("cast") = 2 GROUP BY ALL
        """
        with connect(Workspace(out)) as db:
            return summary, db.sql(query).fetchall()

    summary, [(id, *first)] = run("1.275 €")
    assert first == [1275, "EUR", timedelta(minutes=90), [31, None]]
    assert summary.entities == 12
    assert any('1 of 12 values could not be read as duration, such as "long"' in note for note in summary.notes)

    normalised, forms = [], values._forms
    monkeypatch.setattr(values, "_forms", lambda text, *style: normalised.append(text) or forms(text, *style))
    assert run("1.300 €")[1] == [(id, 1300, *first[1:])]
    assert normalised == ["1.300 €"]
