"""A teacher outside a run, for `learn`, `try` and `init`. It has no workspace, so it keeps no answers."""

from collections.abc import Mapping

from pydantic import ValidationError

from untemplate.engine.learn.teacher import Teacher
from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.errors import InputError
from untemplate.schemas.messages import describe_problems
from untemplate.schemas.teacher import TeacherSettings
from untemplate.tasks.learn.teacher_key import check_teacher, checked_key, resolve_key


def teacher_from(given: Mapping[str, object]) -> Teacher:
    """`given` has the keys of `[teacher]`. A program, unlike a project file, may hold the key itself."""
    if not isinstance(given, Mapping):
        raise InputError("teacher should look like {'url': 'http://localhost:11434/v1', 'model': 'qwen3:8b'}.")
    key = given.get("api_key")
    if isinstance(key, str) and "${" not in key:
        return Teacher(_checked({**given, "api_key": None}), checked_key(key))
    settings = _checked(given)
    return Teacher(settings, resolve_key(settings))


def teacher_from_flags(url: str | None, model: str | None, variable: str | None) -> Teacher | None:
    if url is None and model is None and variable is None:
        return None
    if url is None or model is None:
        raise InputError("A teacher needs both flags, as in: --teacher http://localhost:11434/v1 --model qwen3:8b")
    reference = None if variable is None else f"${{{variable.strip('${}')}}}"
    if reference and not SECRET_REFERENCE.fullmatch(reference):
        raise InputError("--teacher-key takes the name of an environment variable, not the key itself.")
    return teacher_from({"url": url, "model": model, "api_key": reference})


def _checked(given: Mapping[str, object]) -> TeacherSettings:
    try:
        settings = TeacherSettings.model_validate(dict(given))
    except ValidationError as error:
        raise InputError(f"teacher: {' '.join(describe_problems(error, TeacherSettings))}") from None
    check_teacher(settings)
    return settings
