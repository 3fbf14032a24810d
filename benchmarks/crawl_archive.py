"""Do a project's saved pages give the same facts when they are crawled?

Usage: python benchmarks/crawl_archive.py PROJECT

Runs the project as it is. Then serves each site's saved pages on loopback behind a paginated index, runs it again
from the start URLs, and compares the facts. Exits with 1 if they differ.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import duckdb

import untemplate
from untemplate.engine.tables import is_table
from untemplate.schemas.project import is_url, load_project
from untemplate.tasks.fetch.sources import is_url_list, list_files, read_file

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from crawl.generated import anchors, document
from crawl.servers import Reply, Server

LINKS_PER_INDEX_PAGE = 25
DIFFERENCES_SHOWN = 10


def serve(sources, scratch):
    """Returns the server, and the saved name of the page at each URL."""
    saved = (page for source in sources for file in list_files(source, scratch) for page in read_file(file))
    pages = {f"/pages/{quote(page.name, safe='')}": page for page in saved if page.status is None}
    routes = {
        path: Reply(page.body, headers={"content-type": page.content_type or "text/html"})
        for path, page in pages.items()
    }
    links = [(path, "Details") for path in pages]
    for start in range(0, len(links), LINKS_PER_INDEX_PAGE):
        end = start + LINKS_PER_INDEX_PAGE
        pager = anchors("pager", [(f"/?from={end}", "Next")] if end < len(links) else [])
        routes[f"/?from={start}" if start else "/"] = document("Index", anchors("items", links[start:end]) + pager)
    server = Server(routes)
    return server, {server.url + path: page.name for path, page in pages.items()}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def facts(project, out, names):
    summary = untemplate.run(project, out=out)
    with duckdb.connect(summary.warehouse, read_only=True) as warehouse:
        rows = warehouse.sql("SELECT site, page, record, field, value FROM facts").fetchall()
    print(f"{out.name}: {sum(site.pages for site in summary.sites):,} pages, {len(rows):,} facts")
    return Counter((site, names.get(page, page), *rest) for site, page, *rest in rows)


def main(project, scratch):
    settings, names = load_project(project).model_dump(mode="json", exclude_unset=True), {}
    for site in settings["sites"]:
        if any(is_url(source) or is_url_list(source) for source in site["source"]):
            sys.exit(f"Site {site['name']} is crawled already. Give a project of saved pages.")
        tables = list(filter(is_table, site["source"]))
        if saved := [source for source in site["source"] if source not in tables]:
            server, served = serve(saved, scratch)
            names |= served
            site |= {"source": [server.url + "/", *tables], "rate": 1e9}
    live = scratch / "project.toml"
    live.write_text("".join(f"{key} = {toml(value)}\n" for key, value in settings.items()), encoding="utf-8")

    archived, crawled = facts(project, scratch / "archive", {}), facts(live, scratch / "crawl", names)
    for label, only in {"archive": archived - crawled, "crawl": crawled - archived}.items():
        print(f"only from the {label}: {only.total():,} facts", *sorted(only)[:DIFFERENCES_SHOWN], sep="\n  ")
    return int(archived != crawled or not archived)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(sys.argv[1], Path(folder)))
