"""Two nights of a project: the first is published and reviewed, and the second waits to be run."""

from pipeline.shops import Shops, labelled, product

from untemplate.schemas.review import Item, Verdict
from untemplate.warehouse import Workspace
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.verdicts.log import record_verdicts

CHECK = "[[checks]]\nname = 'price halved'\nchange = 'price'\nfalls = 0.5\n"
HISTORY = [
    "SELECT run_id, entities, changes, alerts, exit_status FROM runs",
    "SELECT run_id, key, message FROM alerts",
    "FROM changes ORDER BY ALL",
    "SELECT item_id, verdict FROM reviews ORDER BY ALL",
]


def confirm_some(shops, out=None):
    sample = shops.sql("SELECT item FROM review_sample WHERE field = 'title' ORDER BY site, page LIMIT 3", out)
    verdicts = [Verdict(item=Item.model_validate_json(item), answer="right") for (item,) in sample]
    record_verdicts(Workspace(out or shops.out), verdicts)


class Nights(Shops):
    """On the second night, "a" has a new page and a price cut, and "b" has a new layout."""

    @classmethod
    def prepare(cls, folder):
        shops = cls(folder / "shops")
        shops.more = CHECK
        shops.put("a", range(20))
        shops.put("b", range(12, 30))
        shops.run()
        confirm_some(shops)
        shops.first = shops.everything()
        shops.put("a", [40])
        shops.put("a", [9], change=lambda record: record | {"price": "1.00"})
        shops.put("b", range(12, 30), labelled)

        undisturbed = shops.copy(folder / "undisturbed")
        [alert] = undisturbed.run().alerts
        assert product(9)["title"] in alert.message
        assert len(undisturbed.sql("FROM reviews")) == 3
        shops.second = undisturbed.everything()
        return shops

    def everything(self, out=None):
        return self.result(out) + self.answers(HISTORY, out)

    def assert_second_night_is_published(self, out=None):
        assert self.everything(out) == self.second
        workspace = Workspace(out or self.out)
        for site, source in self.sources.items():
            for page in (self.folder / source).iterdir():
                assert read_page(workspace, site, page.name).body == page.read_bytes()
        assert [name for name in workspace.fs.find(workspace.root) if ".tmp" in name] == []
