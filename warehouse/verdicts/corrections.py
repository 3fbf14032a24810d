"""What a correction is stored with: whether its page shows it, and what the entity's other records say."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import duckdb

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.text import text_of
from untemplate.engine.values import find_spans, is_converted, possible_keys, typed_key
from untemplate.engine.values.folding import key
from untemplate.schemas.fields import FieldType
from untemplate.schemas.review import Peer, Record, Verdict, parent_of
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.verdicts.merged_children import merged_positions
from untemplate.warehouse.verdicts.queues import Queues, with_digests
from untemplate.warehouse.verdicts.records import Place, child_id, find_again, find_child, place_of, snapshots
from untemplate.warehouse.workspace import Workspace

# An entity with more records than this is a merge gone wild.
MOST_PEERS = 50


def with_context(
    workspace: Workspace, db: duckdb.DuckDBPyConnection, queues: Queues, verdicts: Sequence[Verdict]
) -> list[Verdict]:
    """`db` is the published warehouse."""
    texts_on = cache(lambda site, page: _texts_on(workspace, site, page))
    corrections = [verdict for verdict in verdicts if verdict.correction]
    records = find_again(db, [verdict.item.record for verdict in corrections])
    done = {}
    for verdict, now in zip(corrections, records, strict=True):
        item, field = verdict.item, queues.field_of(verdict.item)
        texts = texts_on(item.record.site, item.record.page)
        news = [text for text in verdict.correction if text != item.value]
        is_unshown = texts is not None and not all(_is_shown(text, field.type, texts) for text in news)
        peers = _peers(db, verdict, now) if now and now.id is not None and not field.many else ()
        done[item.id] = verdict.model_copy(update={"is_unshown": is_unshown, "peers": peers})
    return [done.get(verdict.item.id, verdict) for verdict in verdicts]


def _texts_on(workspace: Workspace, site: str, name: str) -> list[str] | None:
    """Wherever a rule could find a value: the text as it is seen, each run of it, and the attributes."""
    with suppress(BadPage):
        if (page := read_page(workspace, site, name)) and (root := parse(page.body, page.content_type).root):
            nodes = list(root.traverse(include_text=True))
            attributes = (value for node in nodes if node.is_element_node for value in node.attributes.values())
            return list(filter(None, {text_of(root), *(node.text_content for node in nodes), *attributes}))
    return None


def _is_shown(value: str, type: FieldType, texts: Sequence[str]) -> bool:
    if not is_converted(type):
        wanted = {key(value), key(typed_key(value, type))} - {""}
        return any(part in key(_unescaped(text)) for text in texts for part in wanted)
    keys = possible_keys(value, type)
    found = {text[start:end] for text in texts for start, end in find_spans(text, type)}
    return any(not keys.isdisjoint(possible_keys(text, type)) for text in found)


def _unescaped(text: str) -> str:
    """A script writes what is not ASCII as escapes."""
    return text.encode("latin-1", "backslashreplace").decode("raw_unicode_escape", "replace") if "\\u" in text else text


def _peers(db: duckdb.DuckDBPyConnection, verdict: Verdict, now: Record) -> tuple[Peer, ...]:
    query = """
        SELECT entity_id, site, page, record FROM members
        SEMI JOIN (FROM members WHERE site = ? AND page = ? AND record = ?) USING (entity_id) ORDER BY ALL LIMIT ?
    """
    members = db.execute(query, [*place_of(now), MOST_PEERS]).fetchall()
    places = {Place(*member[1:]) for member in members} - {place_of(now)}
    others = with_digests(db, list(snapshots(db, places).values())) if places else []
    item, field = verdict.item, verdict.item.field or ""
    if item.child is None or not others:
        return tuple(_peer(other, field, None) for other in others)
    positions = merged_positions(db, members[0][0], [now, *others], parent_of(field))
    by_position = defaultdict(list)
    for other in others:
        for child, position in positions[place_of(other)].items():
            by_position[position].append(_peer(other, field, child))
    own = find_child(item, now)
    merged = None if own is None else positions[place_of(now)].get(own)
    return () if merged is None else tuple(by_position[merged])


def _peer(record: Record, field: str, child: int | None) -> Peer:
    """With no more of the record than finds the cell again and says what it held."""
    texts = record.texts(field, child)
    brief = Record(site=record.site, page=record.page, record=record.record, id=record.id, digest=record.digest)
    if child is None:
        return Peer(record=brief.model_copy(update={"values": {field: texts}}))
    ids = {parent_of(field): {child: child_id(record, field, child)}}
    return Peer(record=brief.model_copy(update={"children": {field: {child: texts}}, "child_ids": ids}), child=child)
