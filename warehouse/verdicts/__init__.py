"""Reviewers' verdicts: their log, and what they change."""

from untemplate.warehouse.verdicts.current import judged_facts
from untemplate.warehouse.verdicts.fields import taught_fields
from untemplate.warehouse.verdicts.lessons import disputes, meant_changes
from untemplate.warehouse.verdicts.mending import apply_verdicts
from untemplate.warehouse.verdicts.seeds import verdict_seeds

__all__ = ["apply_verdicts", "disputes", "judged_facts", "meant_changes", "taught_fields", "verdict_seeds"]
