"""Secrets stay out of stored pages, data stays in them, and only their owner reads them."""

import gzip
import html
import json
import os
import random
import string
from urllib.parse import quote, quote_plus
from uuid import uuid4

import pytest
from crawl.servers import Reply, having, page, redirect, run
from pipeline.shops import DirectShops, classed, product

from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site
from untemplate.tasks.fetch.credentials import resolve_credentials
from untemplate.warehouse import Workspace


def php_json(text):
    return json.dumps(text)[1:-1].replace("/", "\\/")


def each_sign(spelling):
    return lambda text: "".join(sign if sign.isalnum() else spelling.format(ord(sign)) for sign in text)


ESCAPES = [
    str,
    php_json,
    lambda text: php_json(php_json(text)),
    lambda text: html.escape(php_json(text)),
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: quote(php_json(text), safe=""),
    quote_plus,
    html.escape,
    *map(each_sign, ["\\u{:04X}", "\\x{:02x}", "&#{};", "&#x{:X};", "%{:02x}"]),
]


@pytest.fixture
def redacted(monkeypatch):
    def redact(text, value, **keys):
        monkeypatch.setenv("GIVEN", value)
        credentials = resolve_credentials(Site(name="shop", source=("http://127.0.0.1/",), **keys))
        return credentials.redact(text.encode()).decode()

    return redact


def test_a_token_is_redacted_however_the_page_escapes_it(redacted):
    chance = random.Random(4)
    for _ in range(40):
        middle = chance.choices(string.ascii_letters + string.digits + "/+=&<>'\"-_.~ :|" * 2, k=16)
        token = f"t{''.join(middle)}="
        text = " , ".join(escape(token) for escape in ESCAPES)
        stored = redacted(text, token, headers={"Authorization": "Bearer ${GIVEN}"})
        assert stored.split(" , ") == ["REDACTED"] * len(ESCAPES)


@pytest.mark.parametrize(
    ("keys", "value", "shown"),
    [
        ({"headers": {"Authorization": "${GIVEN}"}}, "Bearer opensesame", "opensesame"),
        ({"headers": {"X-Api-Key": "${GIVEN}"}}, "Open-Sesame", "Open-Sesame"),
        ({"headers": {"X-Member": "${GIVEN}"}}, "k3J9xQ2m", "k3J9xQ2m"),
        ({"cookies": {"u": "${GIVEN}"}}, "s%3Ak3J9%2FxQ2m", "s:k3J9\\/xQ2m"),
        ({"headers": {"Cookie": "${GIVEN}"}}, 'town=Springfield; PHPSESSID="plainletters"', "plainletters"),
        ({"cookies": {"session_v2": "${GIVEN}"}}, "open-sesame", "open-sesame"),
        ({"cookies": {"u": "${GIVEN}"}}, "s%3A3f9a1c2b77e0c1b2d3f4a5b6.signed", "3f9a1c2b77e0c1b2d3f4a5b6"),
    ],
)
def test_the_secret_part_of_a_value_is_found(redacted, keys, value, shown):
    assert redacted(f"Springfield: {shown}.", value, **keys) == "Springfield: REDACTED."


@pytest.mark.parametrize(
    "value",
    [
        "Springfield",
        "springfield",
        "Stoke-on-Trent",
        "NewYorkCityCentre",
        "New%20York",
        quote("北京"),
        "2024-05-01",
        "B07XJ8C8F5",
        "94103123",
    ],
)
def test_a_setting_stays_in_the_page(redacted, value):
    text = f'<h1>{value} Books</h1><a href="/{value}/">New York 北京</a><script>{{"at": "{value}"}}</script>'
    assert redacted(text, value, cookies={"branch": "${GIVEN}"}) == text
    assert redacted(text, f"session_town={value}; sid=k3J9xQ2m", headers={"Cookie": "${GIVEN}"}) == text


@pytest.mark.parametrize(("name", "value"), [("store_key", "riverside"), ("newsid", "20240501")])
def test_a_name_that_only_ends_like_a_secrets_hides_no_setting(redacted, name, value):
    assert redacted(f"<h1>{value}</h1>", value, cookies={name: "${GIVEN}"}) == f"<h1>{value}</h1>"


def test_a_simple_secret_is_not_cut_out_of_a_longer_value(redacted):
    text = "ISBN 9781234567897, key 12345678, key%3D12345678"
    stored = redacted(text, "12345678", headers={"X-Api-Key": "${GIVEN}"})
    assert stored == "ISBN 9781234567897, key REDACTED, key%3DREDACTED"


def test_a_crawl_keeps_the_town_and_drops_the_token(serve, workspace, monkeypatch):
    monkeypatch.setenv("COOKIES", "branch=Springfield; u=Zq81/Hn+7xKp=")
    server = serve({"/": page(r'Springfield Tales <script>u = "Zq81\/Hn+7xKp="</script>')})
    _, pages = run(server, workspace, headers={"Cookie": "${COOKIES}"})
    assert "Springfield Tales" in str(pages) and "7xKp" not in str(pages)


def test_redirects_sitemaps_and_renewals_leave_no_token_and_lose_no_page(serve, workspace, monkeypatch):
    monkeypatch.setenv("SESSION", token := "hush/Hn+7xKp=")
    query = f"?t={quote(token, safe='')}"
    server = serve(
        {
            "/": Reply(page("Now hush77e0c1b2", "/old"), headers={"set-cookie": "sid=hush77e0c1b2; HttpOnly"}),
            "/old": redirect(f"/new{query}"),
            f"/new{query}": page("Moved"),
            "/new": Reply(code=403),
            "/listed": page("Listed"),
        }
    )
    server.routes["/robots.txt"] = f"Sitemap: {server.url}/map.gz{query}"
    server.routes["/map.gz"] = Reply(
        gzip.compress(f"{server.url}/listed{query}".encode()), headers={"content-type": "application/gzip"}
    )
    pages = {}
    for _ in range(2):
        stored = [server.url + path for path in having(pages, "ok")]
        crawled, pages = run(server, workspace, cookies={"sid": "${SESSION}"}, stored=stored)
        crawled.commit()
        assert having(pages, "ok") == {"/", "/new?t=REDACTED", "/listed?t=REDACTED"}
        assert "hush" not in f"{pages}{crawled}"


@pytest.mark.needs("chromium")
def test_a_rendered_page_can_use_the_token_that_is_not_stored(serve, workspace, monkeypatch):
    monkeypatch.setenv("TOKEN", "hush7xKp81Zq")
    script = "fetch('/api?as=hush7xKp81Zq').then(reply => reply.text()).then(text => document.body.append(text))"
    reply = Reply('["Members only", "hush7xKp81Zq"]', headers={"content-type": "application/json"})
    server = serve({"/": page(f"<script>{script}</script>"), "/api?as=hush7xKp81Zq": reply})
    _, pages = run(server, workspace, render=True, headers={"X-Token": "${TOKEN}"})
    assert b"Members only" in pages["/"].body and "hush" not in str(pages)


def test_files_that_may_hold_a_page_are_for_their_owner_alone(tmp_path):
    private = ["store/shop/0.parquet", "crawl/shop/journal/0.parquet", "cache/0.parquet", "history/0.parquet"]
    usual = os.umask(0o022)
    try:
        (tmp_path / "store").mkdir()  # open to all, as an earlier release made it
        for name in (*private, "warehouse.duckdb", "workspace.json"):
            Workspace(tmp_path).write_bytes(name, b"x")
    finally:
        os.umask(usual)

    def modes(names):
        return {(tmp_path / name).stat().st_mode & 0o777 for name in names}

    assert modes(private) == {0o600}
    assert modes(name.partition("/")[0] for name in private) == {0o700}
    assert modes(["warehouse.duckdb", "workspace.json"]) == {0o644}


def test_a_warehouse_with_documents_is_private_until_its_owner_opens_it(tmp_path):
    shops, warehouse = DirectShops(tmp_path), tmp_path / "out" / "warehouse.duckdb"
    shops.put("shop", range(8))

    def mode_after_a_run():
        shops.run()
        return warehouse.stat().st_mode & 0o777

    shops.run()
    warehouse.chmod(0o644)
    shops.settings = "documents = true\n"
    assert [mode_after_a_run(), mode_after_a_run()] == [0o600, 0o600]
    warehouse.chmod(0o640)
    assert mode_after_a_run() == 0o640


def test_a_value_that_lost_a_word_to_redaction_is_reported(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("LAST_SEEN", "wh1000xm5")
    records = [product(number) for number in range(10)]
    records[9]["title"] += " wh1000xm5"
    pages = {f"/{number}": Reply(classed(record)) for number, record in enumerate(records)}
    server = serve(pages | {"/": page("".join(f'<a href="{path}">item</a>' for path in pages))})
    shops = DirectShops(tmp_path)
    shops.sources["shop"] = server.url + "/"
    shops.more = 'rate = inf\ncookies = { seen = "${LAST_SEEN}" }\n'
    assert any("values of title have REDACTED" in note for note in shops.run().sites[0].notes)


def test_a_file_on_its_way_to_an_object_store_is_private():
    workspace = Workspace(f"memory://{uuid4().hex}")
    with workspace.drafting("store/shop/0.parquet") as draft:
        draft.write_bytes(b"x")
        assert draft.parent.stat().st_mode & 0o077 == 0
    assert workspace.read_bytes("store/shop/0.parquet") == b"x" and not draft.exists()


def test_a_prefect_secret_is_sent_as_it_was_typed(prefect_server, serve, workspace):
    from prefect.blocks.system import Secret

    from untemplate.flows.secret_blocks import read_secret

    def saved(value):
        Secret(value=value).save(name := f"test-{uuid4().hex}")
        return f"${{prefect:{name}}}"

    typed = {"x-float": "48213e7", "x-object": '{"user": 7}', "x-quoted": '"abc"', "x-null": "null"}
    server = serve({"/": page("Welcome")})
    run(server, workspace, secret=read_secret, headers={name: saved(value) for name, value in typed.items()})
    assert {name: server.log[-1].headers[name] for name in typed} == typed
    with pytest.raises(InputError, match="saved as a number"):
        run(server, workspace, secret=read_secret, headers={"x-float": saved(48213e7)})
