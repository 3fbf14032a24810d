"""What every stage needs of the input, checked before anything starts."""

from pathlib import Path

from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.messages import choose_from
from untemplate.schemas.project import Project, load_project
from untemplate.tasks.deliver import check_targets
from untemplate.tasks.fetch import check_site
from untemplate.tasks.inputs import load_inputs
from untemplate.tasks.job import Inputs, is_seedless, open_workspace
from untemplate.tasks.learn.teacher_key import check_teacher
from untemplate.tasks.publish.checks import validate_checks
from untemplate.warehouse.state import load_wrapper
from untemplate.warehouse.verdicts import taught_fields
from untemplate.warehouse.verdicts.log import entries


def check_inputs(project_path: str | Path, out: str | Path, sample: int | None = None) -> Inputs:
    """Raises InputError for anything that would stop the run, and changes nothing."""
    if sample is not None and sample < 1:
        raise InputError(f"--sample is {sample}. Give the number of pages to try on each site, such as 200.")
    project = load_project(project_path)
    fields, seeds = load_inputs(project)
    workspace = open_workspace(out)
    entries(workspace)
    if not is_seedless(project, seeds):
        fields = taught_fields(workspace, fields)
    validate_checks(project, fields)
    _check_guard(project, fields)
    check_targets(project)
    if project.teacher:
        check_teacher(project.teacher)
    for site in project.sites:
        check_site(site)
        load_wrapper(workspace, site.name)
    return project, fields, seeds


def _check_guard(project: Project, fields: Fields) -> None:
    """Where fields are yet to be discovered, their names are taken on trust."""
    for what, named, known in [
        ("site", project.guard.sites, [site.name for site in project.sites]),
        ("field", project.guard.fields, list({**fields, **leaf_fields(fields)})),
    ]:
        for name in named:
            if known and name not in known:
                raise InputError(f'{project.file}: [guard]: there is no {what} "{name}".{choose_from(name, known)}')
