"""Reading Prefect Secret blocks."""

import json
from contextlib import nullcontext

from untemplate.flows.context import synchronous
from untemplate.flows.server import is_within_flow, prefect_api
from untemplate.schemas.errors import InputError


def read_secret(name: str) -> str:
    """The text as it was typed. Raises ValueError if there is no such block."""
    with nullcontext() if is_within_flow() else prefect_api():
        from prefect.blocks.system import Secret

        # Not `Secret.get`, which decodes any text that is valid JSON, such as 48213e7.
        value = synchronous(Secret.load)(name).value.get_secret_value()
    if isinstance(value, float):
        raise InputError(
            f"The Prefect Secret block {name} was saved as a number, so its spelling is lost. "
            "Save it again as text, in double quotes."
        )
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
