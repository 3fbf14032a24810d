"""When a site is learned again for its teacher's sake."""

from untemplate.tasks.job import Job
from untemplate.warehouse.teacher import read_account


def teacher_state(job: Job, site: str) -> list[object]:
    """Changes when the site should be learned again: for another model, or after a run in which it was away."""
    if (settings := job.teacher_of(site)) is None:
        return []
    unfinished = [run for run in read_account(job.workspace, site).unfinished_runs if run < job.run_id]
    return [settings.model, max(unfinished, default=0)]
