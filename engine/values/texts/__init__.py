"""Values that are words or codes, and the parts of a text."""
