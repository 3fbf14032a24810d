"""A correction wins its entity's vote only while it is the latest word on the value."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from untemplate.engine.values import possible_keys
from untemplate.schemas.fields import Field, Fields
from untemplate.schemas.review import Effect, Peer, Record, Texts, Verdict
from untemplate.warehouse.verdicts.memory import Outcome
from untemplate.warehouse.verdicts.records import child_id, find_child

CellId = tuple[str, int | None, str | None, int | None]  # a site, a record's id, a field and a child's id


def _cell_id(record: Record, field: str | None, child: int | None) -> CellId:
    return record.site, record.id, field, child_id(record, field, child)


def outranked(
    verdicts: Sequence[Verdict],
    outcomes: Mapping[str, Outcome],
    peers: Iterable[Record],
    leaves: Fields,
    is_unchanged: Callable[[Record], bool],
) -> dict[str, Effect]:
    """By key, the corrections that hold in their own records but no longer win. `peers` are as this run read them."""
    now = {(record.site, record.id): record for record in peers}
    effects = {verdict.key: outcomes[verdict.key].effect for verdict in verdicts if verdict.key in outcomes}
    # One click in the table corrects all the records that give the value.
    ended_clicks = {v.entry for v in verdicts if v.item.queue == "table" and effects.get(v.key) == "ended"}
    newer: dict[CellId, set[Texts]] = defaultdict(set)
    losers: dict[str, Effect] = {}
    for verdict in reversed(verdicts):
        item = verdict.item
        field = leaves.get(item.field or "", Field())
        if not verdict.correction or field.many or effects.get(verdict.key) != "applied":
            continue
        if (
            outcomes[verdict.key].lapse == "overtaken"
            or (item.queue == "table" and verdict.entry in ended_clicks)
            or any(_has_news(verdict, peer, now, field, is_unchanged) for peer in verdict.peers)
        ):
            losers[verdict.key] = "overtaken"
        elif newer[_cell_id(item.record, item.field, item.child)] - {verdict.correction}:
            losers[verdict.key] = "replaced"
        else:
            for peer in verdict.peers:
                newer[_cell_id(peer.record, item.field, peer.child)].add(verdict.correction)
    return losers


def _has_news(
    verdict: Verdict,
    peer: Peer,
    records: Mapping[tuple[str, int | None], Record],
    field: Field,
    is_unchanged: Callable[[Record], bool],
) -> bool:
    """Whether the peer's page has changed, and gives a value that is neither its old one nor the correction."""
    name, now = verdict.item.field or "", records.get((peer.record.site, peer.record.id))
    if now is None or is_unchanged(peer.record):
        return False
    child = None
    if peer.child is not None:
        child = find_child(verdict.item.model_copy(update={"record": peer.record, "child": peer.child}), now)
    known = (*peer.record.texts(name, peer.child), *verdict.correction)
    keys = {key for text in known for key in possible_keys(text, field.type)}
    found = (possible_keys(text, field.type) for text in now.texts(name, child))
    return any(own and own.isdisjoint(keys) for own in found)
