"""Records as dicts, merged in memory."""

import random

import pyarrow as pa

from untemplate.engine.merge import merge
from untemplate.schemas.arrow.shared import FACTS, LINKS
from untemplate.schemas.fields import Field

FIELDS = {
    "name": Field(core=True),
    "street": Field(),
    "phone": Field(type="phone"),
    "code": Field(type="id"),
    "tag": Field(many=True),
    "price": Field(type="money"),
    "opened": Field(type="date"),
}


def word(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(3, 4))).title()


def shop(number, **changes):
    """The same generated record for the same number. A change to None leaves the field out."""
    rng = random.Random(number)
    record = {
        "name": f"{word(rng)} {word(rng)}",
        "street": f"{rng.randint(1, 999)} {word(rng)} Street",
        "phone": str(rng.randrange(10**9, 10**10)),
    }
    return {name: value for name, value in (record | changes).items() if value is not None}


def shops(numbers):
    return [shop(number) for number in numbers]


def slipped(number):
    name = shop(number)["name"]
    return shop(number, name=name[:3] + name[4:], street=shop(number)["street"].replace("Street", "St."))


def rows_of(record, /, **place):
    """A dict in a list is a child."""
    for name, values in record.items():
        for position, value in enumerate(values if isinstance(values, list) else [values]):
            if isinstance(value, dict):
                yield from rows_of({f"{name}.{inner}": text for inner, text in value.items()}, **place, child=position)
            else:
                yield place | {"field": name, "value": value, "position": position}


def facts_of(sites):
    """Each site is one table, so a record's place is its site and its index. Its rule has the site's name."""
    rows = [
        row
        for site, records in sites.items()
        for index, record in enumerate(records)
        for row in rows_of(record, site=site, page="table", record=index, rule_id=site)
    ]
    return pa.Table.from_pylist(rows, FACTS)


def page_facts(pages, site="a"):
    """Each page is one record, or a list of rows, each of which may have a `link`."""
    rows = [
        row
        for page, records in pages.items()
        for index, record in enumerate(records if isinstance(records, list) else [records])
        for row in rows_of(
            {name: value for name, value in record.items() if name != "link"},
            site=site,
            page=page,
            record=index,
            rule_id=site,
            link=record.get("link"),
        )
    ]
    return pa.Table.from_pylist(rows, FACTS)


def rows(table):
    return sorted(table.drop_columns("entity_id").to_pylist(), key=str)


def facts_again(result):
    return result.values.select(["site", "page", "record", "field", "value", "rule_id", "child"])


def merged(sites, fields=FIELDS, previous=None, same=(), different=(), rules=None):
    verdicts = [(a[0], "table", a[1], b[0], "table", b[1], (a, b) in same) for a, b in (*same, *different)]
    links = pa.Table.from_pylist([dict(zip(LINKS.names, row, strict=True)) for row in verdicts], LINKS)
    return merge(
        facts_of(sites),
        fields,
        previous=previous and (facts_again(previous), previous.members),
        links=links,
        rules=rules,
    )


def ids(result):
    return {(row["site"], row["record"]): row["entity_id"] for row in result.members.to_pylist()}


def groups(result):
    """The places of each entity that has more than one record."""
    found = {}
    for place, entity in sorted(ids(result).items()):
        found.setdefault(entity, []).append(place)
    return sorted(places for places in found.values() if len(places) > 1)


def entity_at(result, place):
    [row] = [row for row in result.entities.to_pylist() if row["entity_id"] == ids(result)[place]]
    return row
