"""From the sites' results to a new warehouse."""

from untemplate.tasks.publish.publishing import publish
from untemplate.tasks.publish.stages import Stage, assess_sites, gather_documents, merge_sites

__all__ = ["Stage", "assess_sites", "gather_documents", "merge_sites", "publish"]
