"""A run's deliveries: what it may remove from each target, and the alerts for those that were left as they were."""

import math
from collections.abc import Callable

from duckdb import DuckDBPyConnection

from untemplate.schemas.errors import InputError
from untemplate.schemas.runs import Alert
from untemplate.tasks.deliver.address import Address, find_address
from untemplate.tasks.deliver.errors import DeliveryError, DeliveryHeld
from untemplate.tasks.deliver.ownership import owner_of
from untemplate.tasks.deliver.sending import Sender
from untemplate.tasks.deliver.tables import published_tables
from untemplate.tasks.job import Job
from untemplate.warehouse.database import connect
from untemplate.warehouse.state import load_state
from untemplate.warehouse.workspace import digest


def deliver_to_targets(job: Job, secret: Callable[[str], str]) -> tuple[tuple[str, ...], tuple[Alert, ...]]:
    """Returns the notes and the alerts."""
    notes: list[str] = []
    alerts: list[Alert] = []
    with connect(job.workspace) as warehouse:
        tables = published_tables(warehouse, job.project.entity, job.fields)
        for number, target in enumerate(job.project.targets, 1):
            try:
                address = find_address(job.project, number, secret)
                notes += address.send(tables, _sender(job, warehouse, address, target.owner))
            except DeliveryHeld as error:
                key = _hold_key(address, job.run_id)
                message = f"{error} If the warehouse is right, `untemplate run --accept` delivers it."
                alerts.append(Alert(key=key, name="delivery held", kind="delivery", message=message))
            except (DeliveryError, InputError) as error:
                key = digest("delivery", number, job.run_id)
                message = f"{error} The warehouse is published, and the next run tries again."
                alerts.append(Alert(key=key, name="delivery failed", kind="delivery", message=message))
    return tuple(notes), tuple(alerts)


def _sender(job: Job, warehouse: DuckDBPyConnection, address: Address, claim: str | None) -> Sender:
    last_hold = _hold_key(address, job.run_id - 1)
    was_held = bool(warehouse.execute("SELECT 1 FROM alerts WHERE key = ?", [last_hold]).fetchall())
    return Sender(
        owner_of(job.project, warehouse),
        share=max(job.project.guard.allowed(site) for site in job.sites),
        claim=claim,
        accepted_rows=0 if was_held else _accepted_rows(job),
        accepts_all_losses=job.accept and was_held,
    )


def _accepted_rows(job: Job) -> float:
    """Whoever accepts a site's loss should not have to accept it again for the target."""
    if job.accept:
        return math.inf
    symptoms = [symptom for result in load_state(job.workspace).sites.values() for symptom in result.symptoms]
    return sum(symptom.count for symptom in symptoms if symptom.ended == "accepted" and symptom.field is None)


def _hold_key(address: Address, run_id: int) -> str:
    return digest("delivery held", str(address), run_id)
