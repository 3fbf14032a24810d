"""Pages that are nothing but JSON, as an API gives them."""

import json
from collections.abc import Sequence
from typing import Any

from training.generated.pages.structured import as_object
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord
from training.generated.subjects import Attribute, Children


def _item(site: GeneratedSite, attributes: Sequence[Attribute], record: GeneratedRecord) -> dict[str, Any]:
    item = as_object(site, attributes, record, is_only_place=not site.habit("plain values", 0))
    if site.habit("nulls"):
        item |= {site.key(a): None for a in attributes if site.key(a) not in item}
    return item


def api_list(site: GeneratedSite, listed: Sequence[Attribute], records: list[GeneratedRecord]) -> str:
    items = [_item(site, listed, record) for record in records]
    if site.habit("wrapped items", 0.25):
        items = [{"_type": "item", "attributes": item} for item in items]
    if site.habit("bare array", 0.15):
        return json.dumps(items, ensure_ascii=False)
    paging = {"total": site.rng.randint(20, 999), "page": site.rng.randint(1, 9), "next": f"{site.host}/api?page=2"}
    envelope = {"meta": paging} if site.habit("paging apart") else paging
    envelope[site.pick("items key", ["results", "items", "data", "hits", "list"])] = items
    if site.habit("facets", 0.3):
        names = [site.invent.fill("{Noun}") for _ in range(4)]
        envelope["facets"] = [{"name": name, "count": site.rng.randint(1, 99)} for name in names]
    return json.dumps(envelope, ensure_ascii=False)


def api_detail(
    site: GeneratedSite,
    shown: Sequence[Attribute],
    children: Children | None,
    record: GeneratedRecord,
    related: list[GeneratedRecord],
) -> str:
    item = _item(site, shown, record)
    if children:
        item[f"{children.name}List"] = [_item(site, children.attributes, child) for child in record.children]
    answer = {"code": 200, "message": "ok", "data": item} if site.habit("envelope") else item
    if site.habit("related", 0.55):
        answer[site.pick("similar", ["similar", "related", "recommended"])] = [
            _item(site, shown[:3], other) for other in related
        ]
    return json.dumps(answer, ensure_ascii=False)
