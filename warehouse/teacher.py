"""The teacher's folder in a workspace: its answers, each site's account, and the requests of the present run."""

from contextlib import suppress

from pydantic import ValidationError

from untemplate.schemas.runs import RunData
from untemplate.schemas.teacher import TeacherUsage
from untemplate.warehouse.workspace import Workspace, site_folder

ANSWERS, UNSENT = "teacher/answers", "teacher/unsent"
_TICKETS = "teacher/tickets"


class Account(RunData):
    """What one site has had from the teacher."""

    run: str = ""  # that `usage` is of
    usage: TeacherUsage = TeacherUsage()
    unfinished_runs: tuple[int, ...] = ()  # the last runs in which the teacher could not be asked all that was needed
    question: str = ""  # a digest of the model and the fields that `fruitless` holds for
    fruitless: tuple[str, ...] = ()  # signatures of pages whose kind taught nothing


def _account_file(site: str) -> str:
    return f"teacher/sites/{site_folder(site)}.json"


def read_account(workspace: Workspace, site: str) -> Account:
    try:
        return Account.model_validate_json(workspace.read_bytes(_account_file(site)))
    except (FileNotFoundError, ValidationError):
        return Account()


def write_account(workspace: Workspace, site: str, account: Account) -> None:
    workspace.write_bytes(_account_file(site), account.model_dump_json(indent=2).encode())


def usage_in(workspace: Workspace, site: str, run: str) -> TeacherUsage:
    account = read_account(workspace, site)
    return account.usage if account.run == run else TeacherUsage()


class Tickets:
    """Sites learn in several processes at once, so a run counts its requests, and tells of an outage, in files."""

    def __init__(self, workspace: Workspace, run: str) -> None:
        self._workspace, self._prefix = workspace, f"{_TICKETS}/{run}-"

    def take(self, name: str, most: int) -> bool:
        """Whether the run may send one more request. Counting after writing lets no two take the last ticket."""
        self._workspace.write_bytes(self._prefix + name, b"")
        tickets = self._workspace.names(_TICKETS)
        is_allowed = sum(ticket.startswith(self._prefix) for ticket in tickets) <= most
        for ticket in tickets:
            if not ticket.startswith(self._prefix) or (ticket == self._prefix + name and not is_allowed):
                with suppress(FileNotFoundError):  # another site was quicker
                    self._workspace.remove(ticket)
        return is_allowed

    def outage(self) -> str | None:
        name = self._prefix + "outage"
        return self._workspace.read_bytes(name).decode() if self._workspace.exists(name) else None

    def report_outage(self, reason: str) -> None:
        self._workspace.write_bytes(self._prefix + "outage", reason.encode())
