"""Fetching live sites."""

from untemplate.tasks.crawl.classes import page_classes
from untemplate.tasks.crawl.credentials import resolve_credentials
from untemplate.tasks.crawl.exchange import Fetched
from untemplate.tasks.crawl.site import Crawled, crawl

__all__ = ["Crawled", "Fetched", "crawl", "page_classes", "resolve_credentials"]
