"""The demo's sites, rendered from a seed."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import pyarrow as pa
from jinja2 import Environment, PackageLoader, Template

from untemplate.demo import population, spellings
from untemplate.demo.population import Entity
from untemplate.engine.tables import write_rows
from untemplate.engine.tables.values import SEPARATOR

SEEDS = 25
PER_PAGE = 15


class _Plan(NamedTuple):
    spell: Callable[[Entity, Random], Entity]  # its name is the site's, and its template's
    share: float  # of the population that the site lists
    has_detail_pages: bool
    encoding: str = "utf-8"
    is_api: bool = False  # its one page is a shell, which loads the records as JSON


@dataclass(frozen=True)
class DemoSite:
    name: str
    pages: dict[str, bytes]  # by path
    truth: dict[str, list[Entity]]  # each page's records, as it spells them
    start: str = "index.html"  # leads to all the records


@dataclass(frozen=True)
class Topic:
    entity: str
    fields: dict[str, str]  # each one's settings, as TOML
    population: list[Entity]
    listed: int  # how many of them at least one site has
    seeds: list[Entity]
    sites: list[DemoSite]


_TEXT, _CORE, _MANY = 'type = "text"', 'type = "text", core = true', 'type = "text", many = true'
_DISHES = 'type = "records", fields = { name = { core = true }, price = { type = "money" } }'


def generate(seed: int = 0) -> list[Topic]:
    """Restaurants and papers. The same seed gives the same bytes."""
    random = Random(seed)
    restaurants = _topic(
        random,
        "restaurant",
        {"name": _CORE, "street": _TEXT, "city": _TEXT, "phone": 'type = "phone"', "cuisine": _MANY}
        | {"price": 'type = "money"', "dishes": _DISHES},
        population.restaurants(random, 100),
        [
            _Plan(spellings.forkful, 0.45, has_detail_pages=True),
            _Plan(spellings.tablefinder, 0.35, has_detail_pages=True),
            _Plan(spellings.cityregister, 0.5, has_detail_pages=False),
            _Plan(spellings.haochi, 0.3, has_detail_pages=True, encoding="gbk"),
        ],
    )
    papers = _topic(
        random,
        "paper",
        {"title": _CORE, "author": _MANY, "venue": _TEXT, "year": 'type = "number"'},
        population.papers(random, 110),
        [
            _Plan(spellings.paperhall, 0.35, has_detail_pages=True),
            _Plan(spellings.citeline, 0.55, has_detail_pages=False),
            _Plan(spellings.openshelf, 0.45, has_detail_pages=False),
            _Plan(spellings.draftbox, 0.35, has_detail_pages=False, is_api=True),
        ],
    )
    return [restaurants, papers]


def _topic(random: Random, entity: str, fields: dict[str, str], everyone: list[Entity], plans: list[_Plan]) -> Topic:
    def in_fields(record: Entity) -> Entity:
        return {name: record[name] for name in fields}

    # As on the web, some are better known than others, and more sites list those.
    fame = [random.uniform(0.7, 1.3) for _ in everyone]
    sites, listed = [], set()
    for plan in plans:
        chosen = [at for at, known in enumerate(fame) if random.random() < plan.share * known]
        random.shuffle(chosen)
        listed.update(chosen)
        records = [in_fields(plan.spell(everyone[at], random)) for at in chosen]
        sites.append(_api_site(plan, records) if plan.is_api else _site(random, plan, records))
    everyone = [in_fields(record) for record in everyone]
    return Topic(entity, fields, everyone, len(listed), random.sample(everyone, SEEDS), sites)


def _template(name: str) -> Template:
    templates = Environment(loader=PackageLoader("untemplate.demo"), autoescape=True, trim_blocks=True)
    return templates.get_template(f"{name}.html")


def _api_site(plan: _Plan, papers: list[Entity]) -> DemoSite:
    name = plan.spell.__name__
    groups = [papers[start : start + PER_PAGE] for start in range(0, len(papers), PER_PAGE)]
    paths = [f"api/papers?page={number}" for number in range(1, len(groups) + 1)]
    pages = {"index.html": _template(name).render(api=paths[0]).encode()}
    for path, onward, group in zip(paths, [*paths[1:], None], groups, strict=True):
        reply = {"count": len(papers), "next": onward and f"/{onward}", "results": list(map(_api_row, group))}
        pages[path] = json.dumps(reply, ensure_ascii=False).encode()
    return DemoSite(name, pages, dict(zip(paths, groups, strict=True)), start=paths[0])


def _api_row(paper: Entity) -> dict[str, object]:
    return {
        "title": paper["title"],
        "authors": [{"name": name} for name in paper["author"]],
        "published": {"venue": paper["venue"], "year": int(paper["year"])},
    }


def _site(random: Random, plan: _Plan, records: list[Entity]) -> DemoSite:
    name = plan.spell.__name__
    template = _template(name)
    entries = [(f"item-{1000 + at * 7}.html", record) for at, record in enumerate(records)]
    groups = [entries[start : start + PER_PAGE] for start in range(0, len(entries), PER_PAGE)]
    lists = ["index.html", *(f"list-{number}.html" for number in range(2, len(groups) + 1))]
    pages: dict[str, str] = {"about.html": template.render(kind="about")}
    truth: dict[str, list[Entity]] = {}
    for path, group in zip(lists, groups, strict=True):
        pages[path] = template.render(kind="list", entries=group, lists=lists, dice=random)
        if not plan.has_detail_pages:
            truth[path] = [record for _, record in group]
    if plan.has_detail_pages:
        for path, record in entries:
            related = random.sample([entry for entry in entries if entry[0] != path], 3)
            pages[path] = template.render(kind="detail", it=record, related=related, dice=random)
            truth[path] = [record]
    encoded = {path: html.encode(plan.encoding, "xmlcharrefreplace") for path, html in pages.items()}
    return DemoSite(name, encoded, truth)


def _cell(value: str | list[Any]) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value) if value and isinstance(value[0], dict) else SEPARATOR.join(value)


def write_project(topic: Topic, folder: Path, addresses: Mapping[str, str] | None = None) -> Path:
    """Write project.toml, seeds.csv and truth.csv. Sites are crawled at their addresses, or else saved as folders."""

    def cells(record: Entity) -> dict[str, str]:
        return {name: _cell(value) for name, value in record.items()}

    write_rows(folder / "seeds.csv", pa.Table.from_pylist([cells(seed) for seed in topic.seeds]))
    lines = ["# Generated sites. They answer while `untemplate demo --serve` runs."] if addresses else []
    lines += [f'entity = "{topic.entity}"', 'seeds = "seeds.csv"', "", "[fields]"]
    lines += [f"{name} = {{ {settings} }}" for name, settings in topic.fields.items()]
    truth = []
    for site in topic.sites:
        prefix = addresses[site.name] if addresses else ""
        lines += ["", "[[sites]]", f'name = "{site.name}"']
        if addresses:
            lines += [f"source = {json.dumps(prefix + site.start)}", "rate = inf  # our own server needs no pause"]
            if site.start != "index.html":
                lines.append(
                    f"# {prefix} is an empty shell that loads this API. With render = true, it is a source too."
                )
        else:
            lines.append(f'source = "{site.name}"')
            for path, body in site.pages.items():
                (folder / site.name / path).parent.mkdir(exist_ok=True, parents=True)
                (folder / site.name / path).write_bytes(body)
        for path, records in site.truth.items():
            truth += [{"site": site.name, "page": prefix + path} | cells(record) for record in records]
    write_rows(folder / "truth.csv", pa.Table.from_pylist(truth))
    (folder / "project.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / "project.toml"
