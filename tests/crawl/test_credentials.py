import logging

import pytest
from crawl.servers import Reply, page, redirect, run
from pydantic import ValidationError

from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site
from untemplate.tasks.fetch.credentials import resolve_credentials


def site(**keys):
    return Site(name="shop", source=("http://127.0.0.1/",), **keys)


def test_secrets_reach_the_site_and_nothing_else(serve, workspace, monkeypatch, caplog):
    monkeypatch.setenv("SHOP_TOKEN", "hush-token")
    caplog.set_level(logging.DEBUG)
    other = serve({"*": page("elsewhere")})
    home = Reply(page("Your token is hush-token", "/away"), headers={"set-cookie": "fresh=crumb-value"})
    server = serve({"/": home, "/away": redirect(other.url)})
    keys = {"headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}, "cookies": {"session": "${prefect:shop-session}"}}
    crawled, pages = run(server, workspace, allow_hosts=other.host, secret={"shop-session": "hush-cookie"}.get, **keys)

    assert server.log[-1].headers["authorization"] == "Bearer hush-token"
    assert set(server.log[-1].headers["cookie"].split("; ")) == {"session=hush-cookie", "fresh=crumb-value"}
    assert other.paths == ["/"]
    written = [workspace.read_table(name).to_pylist() for name in workspace.names("crawl/site/journal")]
    assert written
    assert "hush" not in f"{written}{pages}{crawled}{caplog.text}{[dict(asked.headers) for asked in other.log]}"
    assert "crumb" not in f"{written}{pages}"


def test_a_missing_or_unusable_secret_is_named_but_not_shown(monkeypatch):
    def no_block(name):
        raise ValueError(name)

    with pytest.raises(InputError, match="environment variable UNSET_TOKEN"):
        resolve_credentials(site(headers={"X-Key": "${UNSET_TOKEN}"}))
    with pytest.raises(InputError, match="Secret block named absent"):
        resolve_credentials(site(headers={"X-Key": "${prefect:absent}"}), no_block)
    monkeypatch.setenv("TWO_LINES", "hush\nX-Other: 1")
    with pytest.raises(InputError, match="one line") as error:
        resolve_credentials(site(headers={"X-Key": "${TWO_LINES}"}))
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rate": 0}, "greater than 0"),
        ({"rate": float("nan")}, "greater than 0"),
        ({"include": "*.html"}, "not a regular expression"),
        ({"allow_hosts": "https://example.test/"}, "not a host"),
        ({"allow_hosts": "a..b"}, "not a host"),
        ({"headers": {"Authorization": "Bearer abc"}}, "ENVIRONMENT_VARIABLE"),
        ({"cookies": {"a": "${not a name}"}}, "ENVIRONMENT_VARIABLE"),
        ({"headers": {"two words": "x"}}, "not a name"),
        ({"wait_for": "div >> ["}, "not a CSS selector"),
    ],
)
def test_bad_keys(keys, message):
    with pytest.raises(ValidationError, match=message):
        site(**keys)
