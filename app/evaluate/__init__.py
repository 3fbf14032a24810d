"""The warehouse, measured against a user's own labels."""

from untemplate.evaluate.scoring import Score, evaluate

__all__ = ["Score", "evaluate"]
