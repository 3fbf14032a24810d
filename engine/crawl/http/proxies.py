"""The proxy variables: which proxy a request takes, and keeping them from harming what needs none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import getproxies, getproxies_environment, proxy_bypass

from untemplate.schemas.errors import InputError

_SCHEMES = ("http", "https", "socks5", "socks5h")


def proxy_for(url: str) -> str | None:
    """Raises InputError for a proxy that cannot be used, since going around it is not what the user asked for."""
    parts, proxies = urlsplit(url), getproxies()
    kind = parts.scheme if parts.scheme in proxies else "all"
    if kind not in proxies or proxy_bypass(parts.netloc):
        return None
    if proxy := _usable(proxies[kind]):
        return proxy
    raise InputError(f"{kind}_proxy is not the address of an HTTP or SOCKS5 proxy. Write it as http://HOST:PORT.")


def _usable(proxy: str) -> str | None:
    proxy = proxy.strip() if "://" in proxy else f"http://{proxy.strip()}"
    proxy = proxy.replace("socks://", "socks5://")  # as desktops write it
    try:
        parts = urlsplit(proxy)
        return proxy if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def bypass_proxy(url: str) -> None:
    """From now on, this process and its children reach that host and port directly."""
    proxies, place = getproxies(), urlsplit(url).netloc
    if getproxies_environment().keys() - {"no"} and not proxy_bypass(place):
        os.environ["no_proxy"] = ",".join(filter(None, [proxies.get("no"), place]))


@contextmanager
def tidy_proxy_variables() -> Iterator[None]:
    """httpx makes no client at all, not even one for loopback, while a variable holds something that it cannot read."""
    before = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    tidy = {
        name: _usable(value) or "" for name, value in before.items() if name.lower()[:-6] in ("http", "https", "all")
    }
    tidy |= {name: _tidy_exceptions(value) for name, value in before.items() if name.lower() == "no_proxy"}
    changed = {name: value for name, value in tidy.items() if before[name] and value != before[name]}
    os.environ.update(changed)
    try:
        yield
    finally:
        os.environ.update({name: before[name] for name in changed})


def _tidy_exceptions(hosts: str) -> str:
    """httpx reads no IPv6 address in brackets, and no range of them."""
    bare = (host.strip().removeprefix("[").partition("]")[0] for host in hosts.split(","))
    return ",".join(host for host in bare if not ("::" in host and "/" in host))
