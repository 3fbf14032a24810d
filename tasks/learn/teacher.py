"""Where a run turns to its teacher: to name the fields, and after each attempt at learning."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from untemplate.schemas.fields import Field
from untemplate.schemas.records import TEACHER, WAREHOUSE, Page, Seed
from untemplate.schemas.wrapper import Rule, WrapperSpec
from untemplate.tasks.job import Job
from untemplate.tasks.learn.attempts import Attempt
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.state import read_wrapper

if TYPE_CHECKING:
    from untemplate.engine.learn import Options


def proposed_fields(job: Job, stores: Mapping[str, PageStore]) -> dict[str, Field]:
    """None without a teacher, or if it has none to propose."""
    if job.project.teacher is None:
        return {}
    from untemplate.engine.learn.teacher import propose_fields  # slow to import
    from untemplate.tasks.learn.teacher_store import RunTeacher

    teachers = [RunTeacher(job, site, job.project.teacher) for site in sorted(stores) if job.teacher_of(site)]
    fields = propose_fields((taught, stores[taught.site].sample(stores[taught.site].index())) for taught in teachers)
    for teacher in teachers:
        teacher.settle()
    return fields


def taught(
    job: Job,
    attempt: Attempt,
    spec: WrapperSpec,
    pages: Callable[[], Iterable[Page]],
    options: "Options",
    verdicts: Sequence[Seed],
    *,
    are_leftovers: bool,
) -> WrapperSpec:
    """The wrapper that was just learned, with what the teacher adds."""
    site, is_repair = attempt.site, attempt.kind == "repair"
    if (settings := job.teacher_of(site)) is None:
        return spec
    from untemplate.engine.learn.teacher import teach, teachable, with_earlier_lessons  # slow to import
    from untemplate.tasks.learn.teacher_store import RunTeacher

    teacher, last = RunTeacher(job, site, settings), job.previous.sites.get(site)
    # In healing, the teacher is needed only for what the site had and its old records could not find again.
    absent = job.fields.keys() - last.summary.fields if last and (is_repair or are_leftovers) else set()
    if is_repair and not are_leftovers:
        teacher.fruitless.clear()
    spec = teach(spec, pages(), teacher, options, verdicts, are_leftovers=are_leftovers, known_absent=absent)
    teacher.settle()
    if last is None:
        return spec
    earlier = read_wrapper(job.workspace, last.wrapper)
    if (teacher.is_unfinished or teacher.usage.fault) and not is_repair and not are_leftovers:
        fields = teachable(job.fields, [*attempt.forget, *options.pins.ignore])
        spec = with_earlier_lessons(spec, earlier, fields, pages())
    return _with_inherited_basis(spec, earlier)


def _with_inherited_basis(spec: WrapperSpec, earlier: WrapperSpec) -> WrapperSpec:
    """A rule that was healed with the values of a taught one rests on the teacher still, and is no surer."""
    if spec.learned_from.keys() - {TEACHER} != {WAREHOUSE}:
        return spec
    confidence = {rule.field: rule.confidence for _, rule in reversed(earlier.rules) if rule.basis == "taught"}

    def inherited(rule: Rule) -> Rule:
        if rule.basis != "seeds" or rule.field not in confidence:
            return rule
        return rule.model_copy(update={"basis": "taught", "confidence": min(rule.confidence, confidence[rule.field])})

    templates = [
        template.model_copy(update={"rules": tuple(map(inherited, template.rules))}) for template in spec.templates
    ]
    return spec.model_copy(update={"templates": tuple(templates)})
