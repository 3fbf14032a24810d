"""Fetching live sites."""

from untemplate.tasks.fetch.crawl.classes import page_classes
from untemplate.tasks.fetch.crawl.credentials import resolve_credentials
from untemplate.tasks.fetch.crawl.exchange import Fetched
from untemplate.tasks.fetch.crawl.site import Crawled, crawl

__all__ = ["Crawled", "Fetched", "crawl", "page_classes", "resolve_credentials"]
