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
    """Bring each target up to date. One that fails or is held keeps its old tables, and gives an alert."""
    from untemplate.tasks.deliver.targets import deliver_to_targets  # SQLAlchemy is slow to import

    return Delivered(*deliver_to_targets(job, secret))
