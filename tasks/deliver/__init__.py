"""From the published warehouse to the team's databases."""

from collections.abc import Callable
from typing import NamedTuple

from untemplate.schemas.project import Project
from untemplate.schemas.runs import Alert
from untemplate.tasks.job import Job

__all__ = ["Delivered", "check_targets", "deliver"]


class Delivered(NamedTuple):
    notes: tuple[str, ...]
    alerts: tuple[Alert, ...]


def check_targets(project: Project) -> None:
    """Raises InputError for what can be known without Prefect and without a connection."""
    for number, target in enumerate(project.targets, 1):
        from untemplate.tasks.deliver.address import find_address  # SQLAlchemy is slow to import

        if "${prefect:" not in target.url:
            find_address(project, number, secret=str)


def deliver(job: Job, secret: Callable[[str], str]) -> Delivered:
    """Bring each target up to date. One that fails keeps its old tables, and gives an alert."""
    from untemplate.schemas.errors import InputError
    from untemplate.tasks.deliver.address import find_address
    from untemplate.tasks.deliver.database import DeliveryError
    from untemplate.tasks.deliver.tables import published_tables
    from untemplate.warehouse.database import connect
    from untemplate.warehouse.workspace import digest

    notes: list[str] = []
    alerts: list[Alert] = []
    with connect(job.workspace) as warehouse:
        tables = published_tables(warehouse, job.project.entity, job.fields)
        for number in range(1, len(job.project.targets) + 1):
            try:
                notes += find_address(job.project, number, secret).send(tables)
            except (DeliveryError, InputError) as error:
                key = digest("delivery", number, job.run_id)
                message = f"{error} The warehouse is published, and the next run delivers."
                alerts.append(Alert(key=key, name="delivery failed", kind="delivery", message=message))
    return Delivered(tuple(notes), tuple(alerts))
