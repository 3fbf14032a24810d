"""The warehouse, measured against a user's own labels."""

from untemplate.tasks.evaluate.scoring import Score, evaluate

__all__ = ["Score", "evaluate"]
