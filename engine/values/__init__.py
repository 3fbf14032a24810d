"""Comparing text: folding, tokens and typed values."""
