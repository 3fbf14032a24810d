"""A generated shop and its project, driven through a random history of good and bad nights.

After each night the table is held against what the shop truly has, with no help from the guard's own code.
"""

import random
import shutil
from dataclasses import dataclass, field

from pipeline import storefront
from pipeline.shops import FIELDS, product, write_table
from pipeline.stages import Stages

from untemplate.schemas.review import Item, Verdict
from untemplate.tasks.publish.assembly import make_current
from untemplate.warehouse import Workspace
from untemplate.warehouse.database import scratch
from untemplate.warehouse.snapshots import load_snapshot
from untemplate.warehouse.verdicts.log import record_verdicts
from untemplate.warehouse.verdicts.records import Place, snapshots

SIZE, ROWS_A_PAGE = 24, 6
# The guard's documented shares for what vanishes without a trace: a quarter of the records, or a tenth of a field.
LARGE, BLANK, FEW = 0.25, 0.1, 3
CODES = {record["title"]: record["code"] for record in map(product, range(10 * SIZE))}


@dataclass
class Score:
    events: list = field(default_factory=list)
    harm: list = field(default_factory=list)  # right values that were lost or replaced, with no alert that said so
    traceless: int = 0  # nights on which that happened within the shares, to pages or values that left no trace
    healthy_nights: int = 0
    false_holds: list = field(default_factory=list)
    healthy_alerts: int = 0  # healthy nights that were not held, but had an alert such as that of a new template
    wrong_ending: str = ""

    @property
    def faults(self):
        return [*self.harm, *self.false_holds, *filter(None, [self.wrong_ending])]


def cells_of(rows):
    """By the record's code, which its title gives where the row lacks it."""
    return {
        (row.get("code") or CODES.get(title := row.get("title"), title), name): row[name]
        for row in rows
        for name in row
    }


class History(Stages):
    def __init__(self, folder, seed, first_nights=None):
        """`first_nights` is a folder in which histories share their first runs, one for each layout."""
        super().__init__(folder, seeds=range(5))
        self.rng = rng = random.Random(seed)
        self.layouts = storefront.DETAIL_LAYOUTS if rng.random() < 2 / 3 else storefront.LIST_LAYOUTS
        self.layout = rng.choice(self.layouts)
        self.stock = {number: product(number) for number in range(SIZE)}
        self.next_number, self.notices = SIZE, {}
        self.maker, self.has_weight, self.has_newer = "maker", True, False
        self.banner, self.accepted = "", set()
        self.corrections = {}  # (code, wrong maker) -> right one
        self.sources, self.score = {"shop": "shop"}, Score()
        self.recovery()
        shared = first_nights and first_nights / self.layout.__name__
        if shared and shared.exists():
            shutil.copytree(shared, self.out)
        self.night()
        if shared and not shared.exists():
            shutil.copytree(self.out, shared)
        self.tables = {self.job.run_id: self.table()}  # of the runs that stand

    def some(self, items, least=1):
        items = sorted(items)
        count = max(least, round(len(items) * self.rng.choice([0.1, 0.3, 0.5, 0.75, 1])))
        return self.rng.sample(items, min(count, len(items)))

    def few(self, items, count):
        return self.rng.sample(sorted(items), min(count, len(items)))

    @property
    def has_details(self):
        return self.layouts is storefront.DETAIL_LAYOUTS

    def plainly_priced(self):
        return [number for number, record in self.stock.items() if not {"sale", "sold_out"} & record.keys()]

    # What happens to a healthy site.

    def trade(self):
        del self.stock[self.rng.choice(sorted(self.stock))]
        self.arrive(2)
        self.stock[self.rng.choice(sorted(self.stock))]["maker"] = product(self.rng.random())["maker"]
        for number in self.some(self.plainly_priced()):
            self.stock[number]["price"] = product(self.rng.random())["price"]

    def arrive(self, count):
        for number in range(self.next_number, self.next_number + count):
            self.stock[number] = product(number) | ({"newer": True} if self.has_newer else {})
        self.next_number += count

    def sale(self):
        style, rate = self.rng.choice(storefront.SALES), self.rng.choice([0.9, 0.8, 0.6])
        for record in map(self.stock.get, self.some(self.plainly_priced())):
            was = float(record["price"])
            record |= {"sale": style, "was": was, "price": f"{was * rate:.2f}"}

    def sale_ends(self):
        for record in self.stock.values():
            record.pop("sold_out", None)
            if record.pop("sale", None):
                record["price"] = f"{record.pop('was'):.2f}"

    def sell_out(self):
        words = self.rng.choice(storefront.SOLD_OUT)
        for number in self.few(self.stock, self.rng.randint(1, 7)):
            self.stock[number]["sold_out"] = words

    def delisting(self):
        words, is_named = self.rng.choice(storefront.WITHDRAWN), self.rng.random() < 0.5
        for number in self.few(self.stock, self.rng.randint(1, 4)):
            title = self.stock.pop(number)["title"]
            if self.has_details:
                self.notices[f"{number}.html"] = storefront.page(f"<h1>{title if is_named else ''}</h1><p>{words}</p>")
        self.arrive(1)

    def redesign(self):
        self.layout = self.rng.choice([layout for layout in self.layouts if layout is not self.layout])

    def new_template(self):
        self.has_newer = self.has_details
        self.arrive(2)

    def promotion(self):
        """Its words would explain a loss, if they were about the page's own item."""
        self.banner = self.rng.choice(storefront.BANNERS)

    def clearance(self):
        """A true change, but so large that it waits for the user."""
        for number in self.few(self.stock, len(self.stock) // 2):
            del self.stock[number]
        self.arrive(SIZE - len(self.stock))

    # What goes wrong, until the site recovers.

    def outage(self):
        self.spoil_page = dict.fromkeys(self.some(self.pages()), self.rng.choice(storefront.BAD_PAGES))

    def wall(self):
        self.spoil_page = dict.fromkeys(self.few(self.pages(), 3), storefront.wall)

    def error_pages(self):
        heading = self.rng.choice(storefront.ERRORS)
        pages = self.few(self.pages(), self.rng.randint(1, 5))
        self.spoil_page = dict.fromkeys(pages, lambda html: storefront.without_values(html, heading))

    def partial_copy(self):
        self.missing |= set(self.some(self.pages()))

    def shrinking(self):
        def lose_a_fifth():
            pages = self.pages().keys() - self.missing
            self.missing |= set(self.few(pages, max(1, len(pages) // 5)))

        self.nightly["shrinking"] = lose_a_fifth

    def draining(self):
        """Two more records each night show a value in another place, or not at all."""
        name, is_moved = self.rng.choice(["maker", "price", "weight"]), self.has_details and self.rng.random() < 0.5

        def drain():
            for number in self.few(self.stock.keys() - self.drained.keys(), 2):
                self.drained[number] = name, is_moved

        self.nightly["draining"] = drain

    def garbling(self):
        spoil = self.rng.choice(
            [
                lambda record: record | {"maker": "Not available"},
                lambda record: record | {"title": "Sign in to see this"},
                lambda record: record | {"title": "Members only"},
                lambda record: record | {"title": record["maker"], "maker": record["title"]},
            ]
        )
        self.spoil_record = dict.fromkeys(self.some(self.stock, least=FEW), spoil)

    def implausible_prices(self):
        price = self.rng.choice([lambda old: float(old) * 100, lambda old: 9999, lambda old: 0])

        def spoil(record):
            return {name: record[name] for name in record if name != "sale"} | {"price": price(record["price"])}

        self.spoil_record = dict.fromkeys(self.stock, spoil)

    def recovery(self):
        self.spoil_page, self.spoil_record, self.bad_pin = {}, {}, False
        self.missing, self.drained, self.nightly = set(), {}, {}

    # What the user does.

    def new_seeds(self):
        """Of this shop, or only of some other."""
        known = self.few(self.stock, 5)
        records = self.rng.choice([[self.stock[n] for n in known], [product(-1 - n) for n in known]])
        write_table(self.folder / "seeds.csv", [{name: record[name] for name in FIELDS} for record in records])

    def wrong_pin(self):
        self.bad_pin = True

    def rename_field(self):
        self.maker = "brand"

    def toggle_field(self):
        self.has_weight = not self.has_weight

    def verdict(self):
        makers = {record["maker"]: record["code"] for record in self.stock.values()}
        facts = self.facts()
        for fact in facts.to_pylist():
            maker = fact["value"]
            if fact["field"] == self.maker and maker in makers and (makers[maker], maker) not in self.corrections:
                with scratch(facts=facts) as db:
                    [record] = snapshots(db, [Place("shop", fact["page"], fact["record"])], ["title"]).values()
                item = Item(id=maker, queue="table", record=record, field=self.maker, value=maker, exceptional=True)
                right = self.corrections[makers[maker], maker] = f"{maker} Ltd"
                record_verdicts(Workspace(self.out), [Verdict(item=item, answer="wrong", correction=(right,))])
                return

    def roll_back(self):
        if earlier := sorted(self.tables)[-4:-1]:
            run_id = self.rng.choice(earlier)
            state = load_snapshot(Workspace(self.out), run_id)
            make_current(Workspace(self.out), state)
            self.tables = {run: table for run, table in self.tables.items() if run <= run_id}
            self.accepted &= self.tables.keys()
            self.last, self.job.fields = self.last._replace(sites=state.sites), state.fields

    EVENTS = (trade, trade, trade, sale, sale, sale_ends, sell_out, delisting, redesign, new_template, clearance)
    EVENTS += (promotion, outage, wall, error_pages, partial_copy, shrinking, draining, garbling, implausible_prices)
    EVENTS += (recovery,) * 7 + (new_seeds, wrong_pin, rename_field, toggle_field, verdict, roll_back)

    # Nights.

    def shown(self, number):
        record = self.spoil_record.get(number, dict)(self.stock[number])
        name, is_moved = self.drained.get(number, (None, False))
        return record | {"moved": name} if is_moved else {key: record[key] for key in record if key != name}

    def pages(self):
        records = {number: self.shown(number) for number in sorted(self.stock)}
        if self.has_details:
            return {f"{n}.html": (storefront.newer if "newer" in r else self.layout)(r) for n, r in records.items()}
        rows = list(records.values())
        return {f"{at}.html": self.layout(rows[at : at + ROWS_A_PAGE]) for at in range(0, len(rows), ROWS_A_PAGE)}

    def write(self):
        shutil.rmtree(site := self.folder / "shop", ignore_errors=True)
        site.mkdir()
        for name, page in (self.notices | self.pages()).items():
            if name not in self.missing:
                html = storefront.with_banner(self.spoil_page.get(name, str)(page), self.banner)
                (site / name).write_text(html, encoding="utf-8")
        fields = {name: f'{name} = {{ type = "{kind}" }}' for name, kind in FIELDS.items() if name in self.columns}
        if self.maker == "brand":
            fields["maker"] = 'brand = { aliases = ["maker"] }'
        lines = ['entity = "product"', 'seeds = "seeds.csv"', "[fields]", *fields.values()]
        lines += ["[[sites]]", 'name = "shop"', 'source = "shop"']
        if self.bad_pin:
            lines.append(f'pin.{self.maker} = "nav a"')
        self.project.write_text("\n".join(lines), encoding="utf-8")
        return self.project

    @property
    def columns(self):
        return [name for name in FIELDS if name != "weight" or self.has_weight]

    def table(self):
        return [{"maker" if name == "brand" else name: row[name] for name in row} for row in self.rows()]

    def truth(self):
        rows = []
        for record in self.stock.values():
            maker = self.corrections.get((record["code"], record["maker"]), record["maker"])
            row = record | {"maker": maker, "price": float(record["price"]), "weight": float(record["weight"])}
            rows.append({name: row[name] for name in self.columns if name != "price" or "sold_out" not in record})
        return rows

    @property
    def is_well(self):
        return not (self.spoil_page or self.spoil_record or self.bad_pin or self.missing or self.drained)

    @property
    def best(self):
        """The most records that a run has had since the user last accepted a loss."""
        since = max(self.accepted, default=0)
        return max(len(table) for run_id, table in self.tables.items() if run_id >= since)

    def has_truly_changed(self):
        """Whether the shop has really lost so many records since the last run, or its best, that a hold is right."""
        codes = {record["code"] for record in self.stock.values()}
        last = [row for row in self.tables[max(self.tables)] if "code" in row]
        gone = [row for row in last if row["code"] not in codes]
        return len(gone) > LARGE * min(len(last), SIZE) or len(codes) < (1 - LARGE) * self.best

    def judge_night(self, accept=False):
        before, is_large = cells_of(self.tables[max(self.tables)]), self.has_truly_changed()
        night = self.night(accept=accept)
        rows = self.tables[self.job.run_id] = self.table()
        if accept:
            self.accepted.add(self.job.run_id)
        table, truth, told = cells_of(rows), cells_of(self.truth()), ", ".join(self.score.events)
        wrong = {cell for cell, value in table.items() if truth.get(cell) != value and before.get(cell) != value}
        wrong |= {
            cell for cell in table.keys() & truth.keys() if table[cell] != truth[cell] != self.last_truth.get(cell)
        }
        lost = {cell for cell in truth.keys() - table.keys() if cell in before or cell[0] not in self.known}
        self.last_truth, self.known = truth, {code for code, _ in truth}

        def is_spoiled(cell):
            return cell in before and table.get(cell) not in (before[cell], *self.corrections.values())

        if any(alert.kind == "drift" for alert in night.alerts):
            wrong, lost = set(), set()  # it says that doubtful values are published
        elif night.needs_a_look:
            # A hold says that the last good values are kept, so it excuses only what the table never had.
            wrong, lost = ({cell for cell in cells if is_spoiled(cell)} for cells in (wrong, lost))
        if lost and not wrong and self.is_traceless(lost, truth.keys() - table.keys()):
            self.score.traceless += 1
        elif wrong or lost:
            examples = [(cell, table[cell]) for cell in sorted(wrong)[:3]]
            self.score.harm.append(f"after {told}: lost {sorted(lost)[:3]}, wrong {examples}")
        if not self.is_well or accept:
            return
        if ("lost", None) in night.held and is_large:
            self.score.events.append("accept")
            self.judge_night(accept=True)
            return
        self.score.healthy_nights += 1
        if night.held:
            self.score.false_holds.append(f"after {told}: held: {night.sites['shop'].summary.reason[:300]}")
        elif night.needs_a_look:
            self.score.healthy_alerts += 1

    def is_traceless(self, lost, absent):
        """Whether only such pages and values were lost as a shop might have removed, and no more than the shares."""
        numbers = {record["code"]: number for number, record in self.stock.items()}
        served = "".join(page for name, page in self.pages().items() if name not in self.missing)
        vanished = {code for code in numbers if code not in served}
        blank = {
            (code, self.drained[n][0]) for code, n in numbers.items() if n in self.drained and not self.drained[n][1]
        }
        if any(cell not in blank and cell[0] not in vanished for cell in lost):
            return False
        best = self.best
        once_had = {cell for table in self.tables.values() for cell in cells_of(table)}
        blanked = [name for code, name in blank & absent & once_had if code not in vanished]
        is_drained = any(blanked.count(name) >= FEW and blanked.count(name) > BLANK * best for name in blanked)
        # A record that left with a notice is no loss.
        withdrawn = {product(int(name.partition(".")[0]))["code"] for name in self.notices}
        left = len(self.tables[self.job.run_id]) + len(withdrawn & {code for code, _ in once_had})
        return left >= (1 - LARGE) * best and not is_drained

    def live(self, nights):
        """On the last night the site is well again."""
        self.last_truth = cells_of(self.truth())
        self.known = {code for code, _ in self.last_truth}
        plan = [self.rng.sample(self.EVENTS, self.rng.randint(1, 2)) for _ in range(nights - 1)]
        for events in [*plan, [History.recovery]]:
            self.score.events.append("+".join(event.__name__ for event in events))
            for event in events:
                event(self)
            for go_on in self.nightly.values():
                go_on()
            self.judge_night()
        rows = self.tables[self.job.run_id]
        table, truth = cells_of(rows), cells_of(self.truth())
        if table != truth or len(rows) != len(self.stock):
            extra, absent = (
                sorted(table.items() - truth.items(), key=str),
                sorted(truth.items() - table.items(), key=str),
            )
            ending = f"has {len(extra)} wrong {extra[:2]} and lacks {len(absent)} {absent[:2]}"
            self.score.wrong_ending = f"after {', '.join(self.score.events)}: the table {ending}"
        return self.score
