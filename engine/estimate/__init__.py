"""Coverage and error rates."""
