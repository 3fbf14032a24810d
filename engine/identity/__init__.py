"""One identity across runs: which of today's records, and of their children, are yesterday's.

The answer is stored as `record_id` and `child_id` in the facts. The guard, entity ids, history and verdicts read it
there, and none of them decides it again.
"""

from untemplate.engine.identity.likeness import is_volatile
from untemplate.engine.identity.tracking import carry_ids, with_ids

__all__ = ["carry_ids", "is_volatile", "with_ids"]
