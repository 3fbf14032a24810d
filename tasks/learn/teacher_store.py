"""A run's teacher: its answers are kept in the workspace, and its caps hold over all sites and attempts."""

import json

from untemplate.engine.learn.teacher import Teacher
from untemplate.engine.learn.teacher.client import ChatReply
from untemplate.engine.learn.teacher.request import ChatRequest
from untemplate.schemas.teacher import TeacherSettings, TeacherUsage
from untemplate.tasks.job import Job
from untemplate.warehouse.teacher import ANSWERS, UNSENT, Account, Tickets, read_account, write_account
from untemplate.warehouse.workspace import digest, site_folder


class RunTeacher(Teacher):
    def __init__(self, job: Job, site: str, settings: TeacherSettings) -> None:
        key = job.teacher_key.get_secret_value() if job.teacher_key else None
        super().__init__(settings, key, job.project.entity)
        self.job, self.site = job, site
        self._tickets = Tickets(job.main_workspace, job.stamp)
        self._question = digest(settings.url, settings.model, job.project.entity, job.fields_digest)
        self._account = read_account(job.workspace, site)
        is_of_this_run = self._account.run == job.stamp
        self._before = self._account.usage if is_of_this_run else TeacherUsage()
        self._unsent = list(self._before.unsent)
        self._is_capped = False
        if self._account.question == self._question and (is_of_this_run or not job.relearn):
            self.fruitless = set(self._account.fruitless)

    @property
    def is_unfinished(self) -> bool:
        return bool(self.outage or self._unsent)

    def kept(self, name: str) -> ChatReply | None:
        try:
            stored = json.loads(self.job.main_workspace.read_bytes(f"{ANSWERS}/{name}.json"))
            return ChatReply.model_validate(stored["reply"])
        except (FileNotFoundError, ValueError, LookupError, TypeError):  # a damaged one is asked for again
            return None

    def keep(self, name: str, page: str, request: ChatRequest, reply: ChatReply) -> None:
        about = {"site": self.site, "page": page, "model": self.settings.model}
        stored = about | {"messages": request.messages, "reply": reply.model_dump()}
        content = json.dumps(stored, ensure_ascii=False, indent=2).encode(errors="replace")
        self.job.main_workspace.write_bytes(f"{ANSWERS}/{name}.json", content)

    def may_send(self, name: str, request: ChatRequest) -> bool:
        if self.job.dry_run:
            self._write_unsent(name, request)
            return False
        if self._before.requests + self.usage.requests >= self.settings.max_site_requests:
            return False
        self.outage = self._tickets.outage()
        if not self.outage and not self._tickets.take(name, most := self.settings.max_run_requests):
            self.outage = f"this run has used up max_run_requests = {most}. The next run goes on."
            self._is_capped = True
        return not self.outage

    def _write_unsent(self, name: str, request: ChatRequest) -> None:
        workspace, file = self.job.main_workspace, f"{UNSENT}/{site_folder(self.site)}-{name[:8]}.txt"
        workspace.write_bytes(file, "\n\n".join(message["content"] for message in request.messages).encode())
        self._unsent.append(f"{workspace.location.rstrip('/')}/{file}")

    def settle(self) -> None:
        """Write the site's account. The summary is made from it, and the next run knows from it what is left to do."""
        before, now = self._before, self.usage
        if self.outage and not self._is_capped:
            self._tickets.report_outage(self.outage)
        usage = TeacherUsage(
            requests=before.requests + now.requests,
            input_tokens=before.input_tokens + now.input_tokens,
            output_tokens=before.output_tokens + now.output_tokens,
            unsent=tuple(dict.fromkeys(self._unsent)),
            fault=now.fault if self.outage or self.has_helped else before.fault or now.fault,
        )
        unfinished = {*self._account.unfinished_runs, *([self.job.run_id] if self.outage else [])}
        account = Account(
            run=self.job.stamp,
            usage=usage,
            unfinished_runs=tuple(sorted(unfinished)[-2:]),
            question=self._question,
            fruitless=tuple(sorted(self.fruitless)),
        )
        write_account(self.job.workspace, self.site, account)
