import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import duckdb
import psutil
import pytest
from pipeline.shops import Shops, classed, document, labelled, off_topic, product, truth

from untemplate.schemas.errors import InputError
from untemplate.schemas.project import WAREHOUSE_TABLES
from untemplate.warehouse import Workspace, load_wrapper

pytestmark = pytest.mark.slow

ODD_NAME = '书店/"A" \'s'


def test_a_run_lists_every_page_and_publishes_the_records(shops):
    folder = shops.put(ODD_NAME, range(30))
    shops.put("other", range(4, 40), labelled)
    bad = {"empty": b"", "binary": bytes(range(256)) * 9, "truncated": classed(product(50))[:150].encode()}
    for reason, body in (bad | {"too deep": b"<div>" * 5000, "about": document("<p>We sell.</p>").encode()}).items():
        (folder / f"{reason}.html").write_bytes(body)
    stages = []
    summary = shops.run(progress=lambda progress: stages.append(progress.stage))

    assert (summary.exit_status, summary.entities) == (0, 40)
    site = summary.sites[0]
    assert (site.pages, site.skipped, site.seeds_matched, len(site.fields), site.records) == (35, 4, 8, 5, 30)
    assert shops.records(ODD_NAME) == truth(range(30))
    for page, reason in shops.sql("SELECT page, reason FROM pages WHERE status = 'skipped'"):
        assert reason.startswith(page.removesuffix(".html"))
    [(template, reason)] = shops.sql("SELECT template_id, reason FROM pages WHERE status = 'no records'")
    assert template
    assert reason
    assert shops.sql("FROM facts ANTI JOIN rules USING (rule_id)") == []
    assert load_wrapper(Workspace(shops.out), ODD_NAME).rules
    assert {"fetch", "learn", "extract", "merge", "publish"} <= set(stages)

    # A copy of the file alone answers queries.
    copy = shutil.copy(summary.warehouse, shops.folder / "copy.duckdb")
    shutil.rmtree(shops.out)
    with duckdb.connect(copy, read_only=True) as db:
        assert db.sql("SELECT count(*) FROM product SEMI JOIN members USING (entity_id)").fetchall() == [(40,)]


def test_every_table_is_there_when_nothing_is_learned(direct_shops):
    shops = direct_shops
    shops.put("off-topic", range(100, 110), off_topic)
    (shops.folder / "nothing").mkdir()
    shops.sources["empty"] = "nothing"
    summary = shops.run()
    assert summary.exit_status == 3
    assert all(site.reason for site in summary.sites)
    tables = {name for (name,) in shops.sql("SHOW TABLES")}
    assert tables - {"product"} <= WAREHOUSE_TABLES
    assert tables >= {"product", "pages", "rules", "facts", "members", "coverage", "runs", "changes", "alerts"}
    assert tables >= {"review_sample", "reviews", "quality"}
    assert shops.sql("FROM facts") == []
    assert (shops.out / "warehouse.duckdb").read_bytes()[8:20] == b"DUCK" + (64).to_bytes(8, "little")  # as of 1.0


def test_it_runs_as_a_subflow(shops):
    from prefect import flow, get_client, runtime
    from prefect.client.schemas.filters import FlowRunFilter

    shops.put("shop", range(12))
    parent, summary = flow(lambda: (runtime.flow_run.id, shops.run()), name="parent")()
    with get_client(sync_client=True) as client:
        [child] = client.read_flow_runs(flow_run_filter=FlowRunFilter(parent_flow_run_id={"any_": [parent]}))
    assert (child.state.is_completed(), child.parameters["out"], summary.entities) == (True, summary.out, 12)


def test_a_temporary_server_needs_no_set_up_is_quiet_and_ends_with_the_run(tmp_path):
    shops = Shops(tmp_path)
    shops.put("shop", range(12))
    (tmp_path / "script.py").write_text(
        "import psutil, untemplate.flows\n"
        "print(untemplate.flows.run('project.toml').entities, *(child.pid for child in psutil.Process().children()))"
    )
    shops.write()
    env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    env["PREFECT_HOME"] = str(tmp_path / "home")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stderr == ""
    entities, server = map(int, done.stdout.split())
    assert entities == 12
    assert not psutil.pid_exists(server)


def test_bad_input_is_refused_before_prefect_is_imported_and_creates_nothing(tmp_path):
    shops = Shops(tmp_path)
    (tmp_path / "pages.zip").write_text("not a zip")
    shops.sources["shop"] = "pages.zip"
    shops.write()
    script = (
        "import sys, psutil, untemplate.flows\n"
        "try: untemplate.flows.run('project.toml')\n"
        "except ValueError as error: print('prefect' in sys.modules, psutil.Process().children(), error)"
    )
    said = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout
    assert said.startswith(f"False [] {tmp_path}/pages.zip cannot be read")
    assert not shops.out.exists()


def test_the_summary_has_the_time_and_counts_of_each_stage(direct_shops):
    direct_shops.put("shop", range(12))
    stages = {stage.name: stage for stage in direct_shops.run().stages}
    assert list(stages) == ["fetch", "learn", "extract", "guard", "merge", "assess", "publish"]
    assert stages["extract"].counts == {"shards": 1, "pages": 12}
    assert stages["merge"].counts == {"records": 12, "entities": 12}
    assert stages["learn"].seconds > 0
    assert [stage.name for stage in direct_shops.run().stages] == ["fetch", "merge", "assess", "publish"]


def test_an_output_path_that_is_a_file_is_refused(shops):
    shops.put("shop", range(3))
    with pytest.raises(InputError, match="--out"):
        shops.run(shops.folder / "seeds.csv" / "out")


def test_a_sample_run_gives_verdicts_and_leaves_the_real_result_alone(direct_shops):
    shops = direct_shops
    shops.put("shop", range(10))
    shops.put("off-topic", range(100, 130), off_topic)
    shops.run()
    before = {path: path.read_bytes() for path in shops.out.rglob("*") if path.is_file()}
    summary = shops.run(sample=8)
    assert [(site.pages, site.worth_full_run) for site in summary.sites] == [(8, True), (8, False)]
    assert shops.sql("SELECT count(*) FROM product", summary.out) == [(8,)]
    assert {path: path.read_bytes() for path in before} == before


def test_crawled_pages_outlast_an_outage_but_not_their_removal(direct_shops):
    shops = direct_shops
    folder, down = shops.put("shop", range(12)), set()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403) if self.path in down else super().do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        (shops.folder / "urls.txt").write_text("".join(f"{base}/{number}.html\n" for number in range(12)))
        shops.sources["shop"], shops.more = "urls.txt", "rate = inf\n"
        shops.run()
        assert shops.records("shop") == truth(range(12))
        down.add("/10.html")
        (folder / "11.html").unlink()
        summary = shops.run()
        assert (summary.sites[0].parsed, summary.exit_status) == (0, 3)
        assert [(alert.name, alert.kind) for alert in summary.alerts] == [("pages failed", "stale")]
        assert shops.records("shop") == truth(range(11))
        troubled = shops.sql("SELECT page, status FROM pages WHERE status <> 'extracted' ORDER BY page")
        assert troubled == [(f"{base}/10.html", "failed"), (f"{base}/11.html", "gone")]
        assert shops.sql("SELECT DISTINCT page FROM facts WHERE stale") == [(f"{base}/10.html",)]
        down.clear()
        shops.run()
        server.shutdown()
    assert shops.sql("FROM facts WHERE stale") == []


def test_a_pin_that_selects_nothing_is_reported(direct_shops):
    shops = direct_shops
    shops.put("shop", range(12))
    shops.more = 'pin.weight = "span.wieght"\n'
    assert shops.run().sites[0].notes == ("The pin for weight selects nothing. Check its CSS.",)


def test_a_run_goes_on_when_its_queries_cannot_keep_to_the_memory_limit(direct_shops, monkeypatch):
    shops = direct_shops
    monkeypatch.setattr("untemplate.warehouse.database.MEMORY_LIMIT", "1MB")
    shops.put("shop", range(12))
    assert shops.run().exit_status == 0
    assert shops.records("shop") == truth(range(12))
