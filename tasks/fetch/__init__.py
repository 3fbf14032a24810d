"""Bring each site's pages into the page store."""

from untemplate.tasks.fetch.sites import Stored, check_site, fetch_site, prune, read_page
from untemplate.tasks.fetch.store import Pruned

__all__ = ["Pruned", "Stored", "check_site", "fetch_site", "prune", "read_page"]
