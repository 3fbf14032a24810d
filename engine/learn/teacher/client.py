"""One request to a server that speaks OpenAI's chat protocol. The client library retries and heeds Retry-After."""

import json
import re
from typing import Any, Literal

from pydantic import BaseModel

from untemplate.engine.learn.teacher.request import ChatRequest
from untemplate.schemas.teacher import TeacherSettings

# Room for a model that thinks before it answers, and an end to one that repeats itself.
LONGEST_REPLY = 8_192
# In characters, for a server that ignores that limit.
LONGEST_CONTENT = 200_000
SECONDS_TO_CONNECT = 10
LONGEST_QUOTE = 200
# A shorter key is a placeholder, such as "none", which a page may well say.
SHORTEST_SECRET = 8

_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|too (?:long|large)|too many tokens|maximum (?:model|number of tokens)"
    r"|input length",
    re.IGNORECASE,
).search
_ADVICE = {
    401: "Check api_key.",
    403: "Check api_key.",
    404: "Check model, and url, which usually ends in /v1.",
    429: "Its rate limit or quota is used up.",
}


class TeacherDown(Exception):
    """Asking again now would not help. The text says why, and holds no secret."""


class ChatReply(BaseModel):
    outcome: Literal["answered", "cut", "refused", "too long"]
    content: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class ChatClient:
    def __init__(self, settings: TeacherSettings, key: str | None) -> None:
        self._settings, self._key = settings, key
        self.requests = 0  # with retries
        self._unsupported: set[str] = set()

    def send(self, request: ChatRequest) -> ChatReply:
        """Servers differ in the options that they know, so one that is refused is left out from then on."""
        # Slow to import, and a run with kept answers needs neither.
        import httpx2
        import openai

        wished = {"response_format": request.response_format, "temperature": 0, "max_completion_tokens": LONGEST_REPLY}
        while True:
            options = {name: value for name, value in wished.items() if name not in self._unsupported}
            try:
                return self._read(self._post(request, options))
            except openai.APIStatusError as error:
                status, said = error.status_code, error.response.text
            except openai.APITimeoutError:
                raise TeacherDown(f"it did not answer in time (timeout = {self._settings.timeout:g}).") from None
            except (openai.OpenAIError, httpx2.InvalidURL, UnicodeError):
                raise TeacherDown("no connection could be made. Check url, and that the server runs.") from None
            if status == 413 or (status in (400, 422, 500) and _TOO_LONG(said)):
                # Some servers count the reply's limit against the context.
                if str(LONGEST_REPLY) not in said or "max_completion_tokens" not in options:
                    return ChatReply(outcome="too long")
                self._unsupported.add("max_completion_tokens")
            elif status == 400 and "content_filter" in said:
                return ChatReply(outcome="refused")
            elif options and (status in (400, 422) or (status in (500, 501) and _named(options, said))):
                self._unsupported.update(_named(options, said) or options)
            else:
                raise TeacherDown(self._refusal(status, said))

    def _post(self, request: ChatRequest, options: dict[str, Any]) -> bytes:
        import httpx2
        import openai

        # No proxy, .netrc or redirect may lead the request, or the key, anywhere else.
        http = httpx2.Client(trust_env=False, follow_redirects=False, event_hooks={"request": [self._set_headers]})
        timeout = httpx2.Timeout(self._settings.timeout, connect=min(self._settings.timeout, SECONDS_TO_CONNECT))
        with openai.OpenAI(base_url=self._settings.url, api_key="unused", timeout=timeout, http_client=http) as client:
            body = {"model": self._settings.model, "messages": request.messages, **options}
            return client.post("/chat/completions", body=body, cast_to=httpx2.Response).content

    def _set_headers(self, outgoing: Any) -> None:
        """The library adds headers from OPENAI_* variables, and some about this machine. None of them goes."""
        self.requests += 1
        outgoing.headers.clear()
        outgoing.headers.update(
            {
                "Host": outgoing.url.netloc.decode(),
                "User-Agent": "untemplate",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(outgoing.content)),
            }
        )
        if self._key:
            outgoing.headers["Authorization"] = f"Bearer {self._key}"

    def _read(self, body: bytes) -> ChatReply:
        try:
            completion = json.loads(body)
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            content = choice["message"].get("content") or ""
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            is_refused = choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter"
            return ChatReply(
                outcome="refused" if is_refused else "cut" if choice.get("finish_reason") == "length" else "answered",
                content=self._without_key(content)[:LONGEST_CONTENT].encode(errors="replace").decode(),
                input_tokens=usage.get("prompt_tokens") or 0,
                output_tokens=usage.get("completion_tokens") or 0,
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise TeacherDown("its reply is no chat completion. Check url, which usually ends in /v1.") from None

    def _refusal(self, status: int, said: str) -> str:
        if 300 <= status < 400:
            return f"it redirects (HTTP {status}), which is not followed. Give the new address as url."
        # A server that rejects a key may quote a part of it.
        quoted = "" if status in (401, 403) else " ".join(self._without_key(said).split())[:LONGEST_QUOTE]
        return " ".join(filter(None, [f"it answered HTTP {status}.", _ADVICE.get(status), quoted]))

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key and len(self._key) >= SHORTEST_SECRET else text


def _named(options: dict[str, Any], said: str) -> list[str]:
    """The options that an error message speaks of."""
    said = re.sub(r"json[_ ](?:schema|object)|grammar", "response_format", said.lower())
    return [name for name in options if name in said]
