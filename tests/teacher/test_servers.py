"""Servers that fail or differ, and what is sent to them."""

import json
import time

import pytest
from teacher.stand_in import FIELDS, StandIn, completion, document, failure, plant, plant_page, text_of

from untemplate import InputError, learn

pytestmark = pytest.mark.slow

PAGES = [plant_page(plant(number)) for number in range(3)]
UNSEEN = plant(50)
KEY = "sk-0123456789abcdef"


def is_taught(model, pages=PAGES, **settings):
    return learn(pages, fields=FIELDS, teacher=model.settings | settings).extract(plant_page(UNSEEN)) == [UNSEEN]


def test_nothing_is_taken_from_the_environment(model, monkeypatch):
    other = StandIn()
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    for name in ("OPENAI_BASE_URL", "http_proxy", "all_proxy"):
        monkeypatch.setenv(name, other.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Team: ambient")
    assert is_taught(model)
    other.stop()
    assert not other.requests
    assert model.headers[0].keys() == {"host", "user-agent", "accept", "content-type", "content-length"}


def test_a_redirect_is_not_followed(model):
    other = StandIn()
    model.respond = lambda body: failure(307, "moved", Location=f"{other.url}/chat/completions")
    with pytest.warns(UserWarning, match="redirects"):
        is_taught(model)
    other.stop()
    assert not other.requests


def test_a_rejected_key_is_tried_once_and_never_quoted(model, monkeypatch, caplog):
    monkeypatch.setenv("PLANT_KEY", KEY)
    caplog.set_level("DEBUG")
    model.respond = lambda body: failure(401, f"Incorrect API key provided: {KEY}")
    with pytest.warns(UserWarning, match="401.*api_key") as warned:
        is_taught(model, api_key="${PLANT_KEY}")
    assert [headers["authorization"] for headers in model.headers] == [f"Bearer {KEY}"]
    assert KEY not in str(warned[0].message) + caplog.text


def test_a_rate_limit_is_waited_out(model):
    times = []

    def respond(body):
        times.append(time.monotonic())
        return failure(429, "slow down", Retry_After="1") if len(times) == 1 else model.answer(body)

    model.respond = respond
    assert is_taught(model)
    assert times[1] - times[0] >= 0.95


def test_a_server_that_is_down_leaves_what_the_learner_found(model):
    model.stop()
    with pytest.warns(UserWarning, match="no connection"):
        wrapper = learn(PAGES, [{"title": plant(n)["title"]} for n in range(3)], FIELDS, teacher=model.settings)
    assert wrapper.extract(PAGES[0])[0]["title"] == plant(0)["title"]


@pytest.mark.parametrize(
    "message",
    ["the request exceeds the available context size", "This model's maximum context length is 2048 tokens."],
)
def test_a_page_that_is_too_long_is_sent_shorter(model, message):
    def long_page(number):
        notes = "".join(f"<p>Note {number}.{n}: {'leaf and stem ' * 10}</p>" for n in range(90))
        return plant_page(plant(number)).replace("</main>", f"<section>{notes}</section></main>")

    model.respond = lambda body: failure(400, message) if len(text_of(body)) > 6_000 else model.answer(body)
    wrapper = learn([long_page(0), long_page(1)], fields=FIELDS, teacher=model.settings)
    assert wrapper.extract(long_page(50)) == [UNSEEN]
    assert sum(len(text_of(body)) > 6_000 for body in model.requests) == 2


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("response_format", "json_schema is not supported by this model"),
        ("temperature", "Unsupported value: 'temperature' does not support 0"),
        ("max_completion_tokens", "Extra inputs are not permitted"),
    ],
)
def test_an_option_that_the_server_refuses_is_left_out(model, option, message):
    model.respond = lambda body: failure(400, message) if option in body else model.answer(body)
    assert is_taught(model)
    assert sum(option in body for body in model.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        lambda content: completion(
            f'<think>Is it {{"a": 1}}?</think>Here it is:\n```json\n{content}\n```\nAnything else?'
        ),
        lambda content: completion(content[:-2] + ', {"title": "Half a na', finish_reason="length"),
        lambda content: completion(json.dumps({"records": json.loads(content)["records"] * 3})),
    ],
    ids=["in a code fence", "cut", "repeated"],
)
def test_records_are_read_from_an_untidy_reply(model, reply):
    model.respond = lambda body: reply(model.content(body))
    assert is_taught(model)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (completion(None, refusal="I cannot help with that."), "refused"),
        (completion("These are lovely plants."), "no JSON"),
        (completion("", finish_reason="length"), "limit"),
        ((200, "<html>Welcome</html>", {}), "no chat completion"),
        (failure(404, "model not found"), "404.*model not found"),
    ],
)
def test_a_useless_reply_is_told_and_raises_nothing(model, reply, told):
    model.respond = lambda body: reply
    with pytest.warns(UserWarning, match=told):
        learn([document("<h1>Fern</h1>")], fields=FIELDS, teacher=model.settings)


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"url": "localhost:11434"}, "http"),
        ({"url": "http://me:hunter2@localhost/v1"}, "no password"),
        ({"api_key": "${NO_SUCH_TEACHER_KEY}"}, "NO_SUCH_TEACHER_KEY"),
        ({"modle": "x"}, "modle"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent(model, settings, told):
    with pytest.raises(InputError, match=told) as error:
        is_taught(model, **settings)
    assert "hunter2" not in str(error.value) and not model.requests
