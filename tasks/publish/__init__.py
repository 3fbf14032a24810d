"""From the sites' results to a new warehouse."""

from untemplate.tasks.publish.publishing import publish
from untemplate.tasks.publish.stages import Stage, assess_sites, merge_sites

__all__ = ["Stage", "assess_sites", "merge_sites", "publish"]
