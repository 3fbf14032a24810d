"""From the sites' results to a new warehouse."""

from untemplate.tasks.publish.publishing import publish

__all__ = ["publish"]
