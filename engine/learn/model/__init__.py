"""The fitted model that scores proposals."""
