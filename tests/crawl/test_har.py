import base64
import json
import os
import random
from datetime import UTC, datetime

import pytest

from untemplate.schemas.errors import InputError
from untemplate.tasks.fetch import har
from untemplate.tasks.fetch.sources import SourceFile, check_source, pages_in


def entry(url, text, kind="application/json", status=200, sent=None, **content):
    request = {"method": "POST" if sent else "GET", "url": url, "headers": [{"name": "Cookie", "value": "hush"}]}
    return {
        "startedDateTime": "2024-05-01T10:00:00.000Z",
        "request": request | ({"postData": {"text": sent}} if sent else {}),
        "response": {"status": status, "content": {"mimeType": kind, "text": text} | content},
    }


def read(tmp_path, entries):
    (path := tmp_path / "visit.har").write_text(json.dumps({"log": {"entries": entries}}), encoding="utf-8-sig")
    return list(pages_in(SourceFile(str(path), path.name, is_source=True)))


def test_pages_and_replies_are_read_and_tokens_are_not(tmp_path):
    chinese = base64.b64encode("<p>书</p>".encode("gbk")).decode()
    pages = read(
        tmp_path,
        [
            entry("http://a.test/", chinese, "text/html; charset=gbk", encoding="base64"),
            entry("http://a.test/me?access_token=hush-hush", '{"name": "书", "refreshToken": "hush\\"hush"}'),
            entry("http://a.test/graphql", "[1]", sent='{"password": "hush", "page": 1}'),
            entry("http://a.test/graphql", "[2]", sent='{"password": "hush", "page": 2}'),
            entry("http://a.test/app.js", "let a", "text/javascript"),
            entry("http://a.test/gone", "{}", status=404),
            entry("http://a.test/dropped", ""),
            {"request": 1},
        ],
    )
    assert [page.status for page in pages] == [None] * 4 + ["skipped"] * 2 + ["failed"] * 2
    assert len({page.name for page in pages}) == 8
    assert pages[0].body.decode("gbk") == "<p>书</p>"
    assert json.loads(pages[1].body)["name"] == "书"
    assert pages[0].fetched_at == datetime(2024, 5, 1, 10, tzinfo=UTC)
    assert "hush" not in repr(pages)


@pytest.mark.parametrize(
    ("text", "said"), [("[" * 100_000, "HAR format"), ("{}", "HAR format"), (" " * 200_001, "over")], ids=range(3)
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, text, said):
    monkeypatch.setattr(har, "MAX_HAR_BYTES", 200_000)
    (tmp_path / "a.har").write_text(text)
    with pytest.raises(InputError, match=said):
        check_source(str(tmp_path / "a.har"))


def test_each_entry_gives_one_page_however_it_is_damaged(tmp_path):
    dice, entries = random.Random(0), []
    for number in range(300):
        entries.append(made := entry(f"http://a.test/{number}", "[]", sent="a=1", encoding=""))
        holder = dice.choice([made, made["request"], made["response"], made["response"]["content"]])
        holder[dice.choice(list(holder))] = dice.choice([None, 1, "", "base64", "\ud800", [], {}, {"text": 1}])
    assert len(read(tmp_path, entries)) == 300


def test_a_saved_page_is_as_old_as_its_file(tmp_path):
    (path := tmp_path / "a.html").write_text("<p>3 days ago</p>")
    for moment, expected in [(1_700_000_000, datetime.fromtimestamp(1_700_000_000, UTC)), (0, None)]:
        os.utime(path, (moment, moment))
        assert next(pages_in(SourceFile(str(path), path.name, is_source=True))).fetched_at == expected
