"""Crawling. The caller supplies the storage and the scoring of pages; `site.crawl_site` is the way in."""
