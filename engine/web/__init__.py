"""Crawling. The caller supplies the storage and the scoring of pages; `crawl.crawl_site` is the way in."""
