"""The `[teacher]` table, and what a run reports of the teacher's work."""

from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, field_validator
from pydantic import Field as Limits

from untemplate.schemas.checks import Name
from untemplate.schemas.crawl import SECRET_REFERENCE
from untemplate.schemas.fields import Strict


class TeacherSettings(Strict):
    model_config = ConfigDict(hide_input_in_errors=True)

    url: Name
    model: Name
    api_key: str | None = None  # as typed: a ${NAME} reference
    timeout: float = Limits(default=300.0, gt=0, allow_inf_nan=False)  # seconds; a local model on a CPU is slow
    max_site_requests: int = Limits(default=12, ge=1)  # for one site in one run
    max_run_requests: int = Limits(default=300, ge=1)

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        try:
            parts = urlsplit(url.strip())
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or "${" in url or not url.isprintable():
            raise ValueError('is not an http(s) address. Write it as in "http://localhost:11434/v1"')
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError('may have no password and no query. Give the key as api_key = "${NAME}"')
        return url.strip().rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key")
    @classmethod
    def _is_a_reference(cls, key: str | None) -> str | None:
        if key is not None and not SECRET_REFERENCE.fullmatch(key):
            raise ValueError('must not be the key itself. Write "${NAME}", and set the environment variable NAME')
        return key


class TeacherUsage(BaseModel):
    """What one site asked of the teacher in one run."""

    model_config = ConfigDict(frozen=True)

    requests: int = 0
    input_tokens: int = 0  # as the server counts them
    output_tokens: int = 0
    unsent: tuple[str, ...] = ()  # in a dry run, the files of the requests that a run would send
    fault: str | None = None  # why the teacher could not be asked, or was of no use
