"""Reviewers' verdicts: their log, and what they change."""

from untemplate.warehouse.verdicts.current import judged_facts, judged_pages
from untemplate.warehouse.verdicts.mending import apply_verdicts, merge_links
from untemplate.warehouse.verdicts.seeds import disputes, verdict_seeds
from untemplate.warehouse.verdicts.teaching import pointed_fields, taught_fields

__all__ = [
    "apply_verdicts",
    "disputes",
    "judged_facts",
    "judged_pages",
    "merge_links",
    "pointed_fields",
    "taught_fields",
    "verdict_seeds",
]
