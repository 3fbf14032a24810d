"""From the sites' results to a new warehouse, and back to an earlier one."""

from untemplate.tasks.publish.publishing import publish, record_delivery
from untemplate.tasks.publish.rollback import rollback

__all__ = ["publish", "record_delivery", "rollback"]
