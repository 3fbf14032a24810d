"""Review: the random sample, suspects, verdicts, error rates, and what verdicts change."""

from untemplate.tasks.review.assessment import assess
from untemplate.tasks.review.feedback import apply_verdicts, merge_links, verdict_seeds

__all__ = ["apply_verdicts", "assess", "merge_links", "verdict_seeds"]
