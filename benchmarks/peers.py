"""What the speed benchmarks share: their arguments, a folder of pages, and a hand-written scraper to compare with."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from parsel import Selector
from w3lib.encoding import html_to_unicode


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path, help="a folder of one site's pages")
    parser.add_argument("project", type=Path, help="a project file, for its seeds and fields")
    parser.add_argument("--xpath", action="append", required=True, help="a hand-written XPath; give one for each field")
    return parser


def read_pages(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()]


def scraper(xpaths: Sequence[str]) -> Callable[[bytes], list[list[str]]]:
    """What a Scrapy spider does with a response."""

    def scrape(body: bytes) -> list[list[str]]:
        page = Selector(text=html_to_unicode(None, body)[1])
        return [page.xpath(xpath).getall() for xpath in xpaths]

    return scrape


def cpu_a_page(read: Callable[[bytes], object], pages: Sequence[bytes]) -> float:
    start = time.process_time()
    for page in pages:
        read(page)
    return (time.process_time() - start) / len(pages)
