"""The crawler on generated sites. Usage: python benchmarks/crawl_speed.py [speed] [focus] [search]"""

import asyncio
import multiprocessing
import random
import sys
import tempfile
import time
from pathlib import Path

import httpx
import scrapy
from scrapy.crawler import CrawlerProcess

from untemplate.schemas.project import Site
from untemplate.tasks.fetch.crawl import crawl
from untemplate.warehouse.workspace import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from crawl.generated import FIELDS, catalogue, fetches_to_reach, portal, seeds_of
from crawl.servers import Server, run

HOSTS = 4
PAGES_PER_HOST = 1500
SITES = range(101, 106)


def serve_portals(pipe):
    servers = [Server(portal(seed, PAGES_PER_HOST)[0]) for seed in range(HOSTS)]
    pipe.send({server.url: list(server.routes) for server in servers})
    pipe.recv()


async def download_only(paths_by_host):
    async def download(client, paths):
        for path in paths:
            (await client.get(path)).raise_for_status()

    async def host(url, paths):
        async with httpx.AsyncClient(base_url=url) as client:
            await asyncio.gather(*(download(client, paths[n::4]) for n in range(4)))

    await asyncio.gather(*(host(url, paths) for url, paths in paths_by_host.items()))


def crawl_with_scrapy(starts):
    """Follows every link, with Scrapy's defaults and robots.txt. Unlike untemplate, it keeps no page."""
    seen = set()

    class Spider(scrapy.Spider):
        name, start_urls = "portal", [f"{url}/" for url in starts]

        def parse(self, response):
            seen.add(response.url)
            yield from response.follow_all(css="a[href]")

    consoles = {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = CrawlerProcess({"LOG_LEVEL": "ERROR", "ROBOTSTXT_OBEY": True, **consoles})
    process.crawl(Spider)
    process.start()
    assert len(seen) == HOSTS * PAGES_PER_HOST


def timed(name, work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    pages = HOSTS * PAGES_PER_HOST
    print(f"{name}: {pages / wall:,.0f} pages a second, {pages / cpu:,.0f} a CPU second")
    return cpu


def speed(folder):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve_portals, args=(theirs,), daemon=True)
    process.start()
    paths_by_host = ours.recv()
    site = Site(name="portal", source=tuple(paths_by_host), rate=float("inf"))

    def whole_crawl(**given):
        crawled = crawl(site, Workspace(folder), starts=site.source, **given)
        assert sum(fetched.status == "ok" for fetched in crawled.pages()) == HOSTS * PAGES_PER_HOST
        crawled.commit()

    seeds = seeds_of(random.Random(0), portal(0, PAGES_PER_HOST)[1], 10)
    bare = timed("httpx alone, on known URLs", lambda: asyncio.run(download_only(paths_by_host)))
    plain = timed("crawl", whole_crawl)
    focused = timed("crawl with seeds", lambda: whole_crawl(seeds=seeds, fields=FIELDS))
    peer = timed("Scrapy", lambda: crawl_with_scrapy(site.source))
    print(f"Pages a CPU second as a multiple of Scrapy's: {peer / plain:.2f}, and {peer / focused:.2f} with seeds")
    print(f"CPU time as a multiple of httpx alone: {plain / bare:.1f}, and {focused / bare:.1f} with seeds")
    ours.send("stop")
    process.join()


def requests_of(routes, folder, **given):
    server = Server(routes)
    crawled, _ = run(server, Workspace(tempfile.mkdtemp(dir=folder)), **given)
    server.stop()
    return server.paths, crawled.notes


def focus(folder):
    for seed in SITES:
        routes, records = portal(seed)
        breadth = fetches_to_reach(0.9, records, requests_of(routes, folder)[0])
        seeds = seeds_of(random.Random(seed), records, 10)
        paths, _ = requests_of(routes, folder, seeds=seeds, fields=FIELDS, max_pages=breadth // 2)
        focused = fetches_to_reach(0.9, records, paths)
        result = f"{focused:,} focused ({focused / breadth:.2f})" if focused else "more than half as many focused"
        print(f"site {seed}: fetches to 90% of the records: {breadth:,} breadth-first, {result}")


def search(folder):
    for seed in SITES:
        routes, records = catalogue(seed, method="post" if seed % 2 else "get")
        seeds = seeds_of(random.Random(seed), records, 10)
        paths, notes = requests_of(routes, folder, seeds=seeds, fields=FIELDS, search=True)
        share = len(records.keys() & paths) / len(records)
        print(f"site {seed}: {share:.1%} in {len(paths):,} requests, 95% in {fetches_to_reach(0.95, records, paths)}")
        print(f"  {notes[-1]}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["speed"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"speed": speed, "focus": focus, "search": search}[name](scratch)
