"""The first request for each of a site's sources."""

import re
from dataclasses import replace

from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.schemas.crawl import CrawlOptions, is_json_body

_API_ADDRESS = re.compile(r"[/.-](api|rest|graphql|json|odata|v\d)([/.?-]|$)", re.IGNORECASE)


def source_request(request: PageRequest, options: CrawlOptions) -> PageRequest:
    """`request` is the plain GET."""
    if options.body is None:
        return replace(request, wants_json=not options.render and bool(_API_ADDRESS.search(request.url)))
    headers = {}
    if "content-type" not in map(str.lower, options.headers):
        is_json = is_json_body(options.body)
        headers["content-type"] = "application/json" if is_json else "application/x-www-form-urlencoded"
    return PageRequest(request.page, request.url, "POST", options.body.encode(), headers, wants_json=True)
