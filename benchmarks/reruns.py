"""The CPU time of `untemplate run` after 1% of the pages changed, and after none did, as shares of a cold run's.

The site is generated. Each page has one record amid a menu of links, and a changed page has a new price.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import EMPTY_FLOW, measure, prefect_server

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from pipeline.shops import Shops, labelled

# The fixed cost beyond Prefect's: loading untemplate, Arrow and DuckDB.
IMPORTS = f"import untemplate.cli, untemplate.cli.summary{EMPTY_FLOW}import untemplate.flows.pipeline"
MENU_ITEM = '<li class="menu-item"><a class="menu-link" href="/c/{0}"><span>Department {0}</span></a></li>'


def one_round(pages: int, kilobytes: int) -> tuple[float, ...]:
    menu = "".join(map(MENU_ITEM.format, range(kilobytes * 1000 // len(MENU_ITEM))))

    def page(record: dict[str, str]) -> str:
        return str(labelled(record)).replace("</nav>", f"<ul>{menu}</ul></nav>")

    with tempfile.TemporaryDirectory() as folder:
        shops = Shops(Path(folder), seeds=range(0, pages, max(pages // 200, 1)))
        shops.put("shop", range(pages), page)
        run = ("-m", "untemplate", "run", shops.write(), "--out", shops.out)
        costs = [measure(*command).cpu for command in [("-c", EMPTY_FLOW), ("-c", IMPORTS), run, run]]
        shops.put("shop", range(1, pages, 100), page, lambda record: record | {"price": "1" + record["price"]})
        return *costs, measure(*run).cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--kilobytes", type=int, default=50, help="the size of a page")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with prefect_server():
        rounds = [one_round(args.pages, args.kilobytes) for _ in range(args.rounds)]
    prefect, imports, cold, unchanged, changed = map(statistics.median, zip(*rounds, strict=True))
    print(f"CPU seconds, median of {args.rounds}: cold {cold:.2f}, unchanged {unchanged:.2f}, 1% changed {changed:.2f}")
    print(f"{'share of the cold run, less':38}{'':8}{'unchanged':>10}{'1% changed':>12}")
    for name, fixed in {"nothing": 0, "Prefect's start-up": prefect, "that and untemplate's imports": imports}.items():
        shares = [(cost - fixed) / (cold - fixed) for cost in (unchanged, changed)]
        print(f"  {name:36}{fixed:6.2f} s{shares[0]:10.1%}{shares[1]:12.1%}")


if __name__ == "__main__":
    main()
