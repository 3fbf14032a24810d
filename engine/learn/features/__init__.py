"""The evidence for and against a proposal, one module for each kind."""
