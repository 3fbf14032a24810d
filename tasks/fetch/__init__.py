"""Bring each site's pages into the page store."""

from untemplate.tasks.fetch.sites import check_crawl, check_site, fetch_site, prune

__all__ = ["check_crawl", "check_site", "fetch_site", "prune"]
