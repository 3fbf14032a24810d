"""Previewing and applying verdicts. Each is a run on the saved pages, in a process of its own."""

import json
import subprocess
import sys
import threading
from typing import Literal

from untemplate.review.desk import Desk
from untemplate.review.published import Json
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Strict
from untemplate.warehouse.state import load_state
from untemplate.warehouse.verdicts.log import whole_log

# The end of a failed run's output names the cause.
ERROR_CHARACTERS = 1_500


class Step(Strict):
    kind: Literal["preview", "apply", "accept"]


class Previews:
    """The last run that the page started. One runs at a time."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._lock = threading.Lock()
        self._last: Json = {"kind": None, "running": False}
        self._basis: tuple[str, int] | None = None

    def _basis_now(self) -> tuple[str, int]:
        return self.desk.published().stamp, len(whole_log(self.desk.workspace))

    def state(self) -> Json:
        """A preview is `outdated` once a verdict or a run has come in after it."""
        return self._last | {"outdated": self._last["kind"] == "preview" and self._basis != self._basis_now()}

    def start(self, step: Step) -> None:
        workspace = self.desk.workspace
        with self._lock:
            last = self.state()
            if last["running"]:
                raise InputError("A run is going. Wait for it to end.")
            if step.kind == "accept" and (last["kind"] != "preview" or last["outdated"]):
                raise InputError("Preview the changes again before you accept them.")
            if (project := load_state(workspace).project) is None:
                raise InputError("This workspace does not say which project it is from. Run `untemplate run` once.")
            self._basis, self._last = self._basis_now(), {"kind": step.kind, "running": True}
        threading.Thread(target=self._run, args=[step.kind, project], daemon=True).start()

    def _run(self, kind: str, project: str) -> None:
        command = [sys.executable, "-P", "-m", "untemplate.review.running", kind, project, self.desk.workspace.location]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
            if done.returncode == 0:
                outcome = {"summary": json.loads(done.stdout)}
            else:
                outcome = {
                    "error": done.stderr.strip()[-ERROR_CHARACTERS:] or f"It ended with status {done.returncode}."
                }
        except (OSError, ValueError) as error:
            outcome = {"error": str(error)}
        self._last = {"kind": kind, "running": False} | outcome
