"""What a page itself says about a record or a value that a run no longer reads, and which of its prices is current."""
