import json

from merge.merge_records import shops, slipped
from pipeline.shops import write_table

from untemplate.flows import run
from untemplate.warehouse import Workspace, connect


def test_tables_merge_through_the_flow_and_keep_their_ids(tmp_path, prefect_server):
    write_table(tmp_path / "m.csv", shops(range(30)))
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(slipped(number)) + "\n" for number in range(15, 45)))

    def published(*sources):
        sites = "".join(f'[[sites]]\nname = "{source[0]}"\nsource = "{source}"\n' for source in sources)
        (tmp_path / "project.toml").write_text(f'entity = "shop"\n{sites}')
        summary = run(tmp_path / "project.toml", tmp_path / "out")
        with connect(Workspace(tmp_path / "out")) as db:
            members = db.sql("SELECT site, record, entity_id FROM members JOIN shop USING (entity_id)").fetchall()
        return summary.coverage, {(site, record): entity for site, record, entity in members}

    alone, before = published("m.csv")
    together, after = published("m.csv", "a.jsonl")
    assert before.items() < after.items()
    assert [after["a", n] for n in range(15)] == [before["m", n] for n in range(15, 30)]
    assert (alone["observed"], alone["estimated"]) == (30, None)
    assert together["observed"] == 45 < together["lower"] < 60 < together["upper"]
