"""The teacher's key, and what can be checked of a teacher before a run starts."""

import os
from collections.abc import Callable

from pydantic import SecretStr

from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.errors import InputError
from untemplate.schemas.extras import require_extra
from untemplate.schemas.teacher import TeacherSettings


def resolve_key(settings: TeacherSettings, secret: Callable[[str], str] | None = None) -> str | None:
    """`secret` reads a Prefect block. Only a run has one."""
    if not (reference := SECRET_REFERENCE.fullmatch(settings.api_key or "")):
        return None
    if variable := reference["variable"]:
        if not os.environ.get(variable, "").strip():
            raise InputError(f"The teacher needs the environment variable {variable}. Set it and run again.")
        return checked_key(os.environ[variable])
    if secret is None:
        raise InputError("Only a run can read a Prefect block. Give the teacher's key as ${ENVIRONMENT_VARIABLE}.")
    try:
        return checked_key(secret(reference["block"]))
    except InputError:
        raise
    except ValueError:
        raise InputError(f"The teacher needs a Prefect Secret block named {reference['block']}.") from None


def key_for_run(settings: TeacherSettings | None, secret: Callable[[str], str]) -> SecretStr | None:
    """It travels to the tasks in memory, and no repr shows it."""
    key = resolve_key(settings, secret) if settings else None
    return SecretStr(key) if key else None


def checked_key(key: str) -> str:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("The teacher's key must be one line of ASCII text.")
    return key


def check_teacher(settings: TeacherSettings) -> None:
    """A Prefect block can only be read once Prefect has started."""
    require_extra("teacher", "A teacher")
    resolve_key(settings, secret=lambda name: "")
