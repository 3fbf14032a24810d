"""Reviewers' verdicts: their log, and what they change."""

from untemplate.warehouse.verdicts.feedback import apply_verdicts, merge_links, verdict_seeds

__all__ = ["apply_verdicts", "merge_links", "verdict_seeds"]
