"""The teacher of one site: it answers from what is kept where it can, within its caps, and never raises."""

import hashlib
import json

from untemplate.engine.learn.teacher.client import ChatClient, ChatReply, TeacherDown
from untemplate.engine.learn.teacher.digest import Digest
from untemplate.engine.learn.teacher.request import ChatRequest, RawRecord, records_in, request_for
from untemplate.schemas.fields import Fields
from untemplate.schemas.teacher import TeacherSettings, TeacherUsage

# A digest's size in bytes: about 6,000 tokens, and less each time that the server finds it too long.
ROOMS = (20_000, 9_000, 4_000)

_PROBLEMS = {
    "refused": "it refused to read a page.",
    "cut": "its reply reached the limit before it held a record.",
    "answered": "its reply held no JSON.",
}


class Teacher:
    """This one keeps nothing. A run's teacher overrides `kept`, `keep` and `may_send` to use the workspace."""

    def __init__(self, settings: TeacherSettings, key: str | None = None, entity: str | None = None) -> None:
        self.settings, self.entity, self._key = settings, entity, key
        self.outage: str | None = None  # why nothing more is sent
        self.problem: str | None = None  # why a reply was of no use
        self.has_helped = False
        self.fruitless: set[str] = set()  # the signatures of pages from whose kind nothing could be learned
        self._client = ChatClient(settings, key)
        self._rooms = list(ROOMS)
        self._replies: list[ChatReply] = []  # those that were paid for

    def for_another_site(self) -> "Teacher":
        """The same model, with an allowance of its own."""
        return Teacher(self.settings, self._key, self.entity)

    def kept(self, name: str) -> ChatReply | None:
        return None

    def keep(self, name: str, page: str, request: ChatRequest, reply: ChatReply) -> None:
        pass

    def may_send(self, name: str, request: ChatRequest) -> bool:
        return self.usage.requests < min(self.settings.max_site_requests, self.settings.max_run_requests)

    @property
    def usage(self) -> TeacherUsage:
        fault = None
        if self.outage:
            fault = f"The teacher could not be asked: {self.outage}"
        elif self.problem and not self.has_helped:
            fault = f"The teacher was of no use: {self.problem}"
        return TeacherUsage(
            requests=self._client.requests,
            input_tokens=sum(reply.input_tokens for reply in self._replies),
            output_tokens=sum(reply.output_tokens for reply in self._replies),
            fault=fault,
        )

    def read(
        self, page: str, digest: Digest, fields: Fields, *, may_add_fields: bool = False, only_kept: bool = False
    ) -> list[RawRecord] | None:
        """The records that the teacher sees on a page. None if it could not be asked."""
        exchanges: list[tuple[ChatRequest, ChatReply]] = []
        while True:
            request = request_for(digest.text(self._rooms[0]), fields, self.entity, may_add_fields)
            if (reply := self.kept(self._name(request))) is None:
                if only_kept or (reply := self._send(request)) is None:
                    return None
                exchanges.append((request, reply))
            if reply.outcome != "too long":
                break
            if len(self._rooms) == 1:
                self.outage = "its context is too small for a page. Give it 16,000 tokens or more."
                return None
            self._rooms.pop(0)
        # That a request is too long is kept only now, or a context that is then made larger would never be used.
        for asked, answered in exchanges:
            self.keep(self._name(asked), page, asked, answered)
        records = None if reply.outcome == "refused" else records_in(reply.content)
        if records is None or (reply.outcome == "cut" and not any(records)):
            self.problem = _PROBLEMS[reply.outcome]
        return records or []

    def _name(self, request: ChatRequest) -> str:
        asked = json.dumps([self.settings.url, self.settings.model, *request])
        return hashlib.sha256(asked.encode()).hexdigest()[:32]

    def _send(self, request: ChatRequest) -> ChatReply | None:
        if self.outage or not self.may_send(self._name(request), request):
            return None
        try:
            self._replies.append(self._client.send(request))
        except TeacherDown as reason:
            self.outage = str(reason)
            return None
        return self._replies[-1]
