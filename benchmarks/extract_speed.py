"""Wrapper.extract, bytes to records, against parsel with hand-written XPaths, AutoScraper and a bare Lexbor parse."""

import statistics

from autoscraper import AutoScraper
from peers import arguments, cpu_a_page, read_pages, scraper
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

import untemplate
from untemplate.schemas.project import load_project
from untemplate.tasks.inputs import load_inputs

ROUNDS = 5
# AutoScraper takes as long over this share of the pages as the others do over all.
SLOW_PEER_SHARE = 20


def main() -> None:
    args = arguments(__doc__).parse_args()
    pages = read_pages(args.pages)
    fields, seeds = load_inputs(load_project(args.project))
    rows = [{name: list(values) for name, values in seed.values.items()} for seed in seeds]
    wrapper = untemplate.learn(pages, rows, {name: field.model_dump() for name, field in fields.items()})
    example, [record, *_] = next((page, found) for page in pages if (found := wrapper.extract(page)))
    auto = AutoScraper()
    wanted = {name: value if isinstance(value, list) else [value] for name, value in record.items()}
    auto.build(html=html_to_unicode(None, example)[1], wanted_dict=wanted)
    scrape = scraper(args.xpath)
    print(f"{len(pages):,} pages of {statistics.fmean(map(len, pages)) / 1000:.0f} KB")
    print(f"values found: untemplate {sum(len(r) for page in pages for r in wrapper.extract(page)):,}, ", end="")
    print(f"parsel {sum(bool(found) for page in pages for found in scrape(page)):,}")
    readers = {
        "untemplate": (wrapper.extract, pages),
        "parsel": (scrape, pages),
        "AutoScraper": (
            lambda page: auto.get_result_exact(html=html_to_unicode(None, page)[1], group_by_alias=True),
            pages[::SLOW_PEER_SHARE],
        ),
        "Lexbor parse alone": (LexborHTMLParser, pages),
    }
    rounds = [{name: cpu_a_page(*reader) for name, reader in readers.items()} for _ in range(ROUNDS)]
    for name in readers:
        ratio = statistics.median(times[name] / times["untemplate"] for times in rounds)
        speed = 1 / statistics.median(times[name] for times in rounds)
        print(f"{name:20} {speed:7,.0f} pages a CPU second; untemplate is {ratio:.2f} times as fast")


if __name__ == "__main__":
    main()
