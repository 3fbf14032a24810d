"""What a run leaves in Prefect: artifacts to read, and events for automations."""

import json
from typing import Any

from prefect.artifacts import create_table_artifact
from prefect.client.schemas.objects import State
from prefect.events import emit_event
from prefect.logging import get_run_logger
from prefect.states import Completed

from untemplate.flows.context import synchronous
from untemplate.schemas.runs import RunSummary
from untemplate.warehouse.workspace import digest

ALERT_EVENT = "untemplate.alert.raised"
PUBLISHED_EVENT = "untemplate.warehouse.published"
ATTENTION_STATE = "NeedsAttention"
# A check can hit every entity, and an automation should not send a message for each. All are in `alerts`.
MOST_ALERT_EVENTS = 100
LONGEST_EVIDENCE = 10_000


def announce(summary: RunSummary) -> None:
    plain = summary.model_dump(mode="json")
    workspace = digest(summary.out)[:8]
    headline = f"Run {summary.run_id}: {summary.entities:,} entities, {len(summary.alerts):,} new alerts"
    log = get_run_logger()
    log.info(headline)
    tables = {"summary": plain["sites"], "coverage": [plain["coverage"]], "quality": plain["quality"]}
    for name, rows in tables.items():
        cells = [{column: _cell(value) for column, value in row.items()} for row in rows]
        synchronous(create_table_artifact)(cells, key=f"untemplate-{name}-{workspace}", description=headline)

    resource = {"prefect.resource.id": f"untemplate.workspace.{workspace}", "prefect.resource.name": summary.out}
    for alert in plain["alerts"][:MOST_ALERT_EVENTS]:
        payload = alert | {"evidence": alert["evidence"][:LONGEST_EVIDENCE], "run_id": summary.run_id}
        log.warning("%r: %r", alert["name"], alert["message"])  # %r escapes the control characters of a page
        emit_event(ALERT_EVENT, resource | {"untemplate.check": alert["name"]}, payload=payload)
    counts = {name: plain[name] for name in ("run_id", "entity", "entities", "changes", "exit_status")}
    emit_event(PUBLISHED_EVENT, resource, payload=counts | {"alerts": len(summary.alerts)})


def needs_attention(summary: RunSummary) -> State[Any]:
    """A completed state under a name of its own, which the UI shows and an automation can wait for."""
    sites = [site.name for site in summary.sites if site.needs_a_look]
    message = f"Status 3: {len(summary.alerts):,} new alerts, and {len(sites):,} sites that need a look."
    return Completed(name=ATTENTION_STATE, message=message, data=summary)


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
