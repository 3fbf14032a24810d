"""The keys of a site that steer a crawl."""

from untemplate.schemas.fields import Strict


class CrawlOptions(Strict):
    rate: float = 1.0
