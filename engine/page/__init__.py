"""Reading a page: decoding, limits and visible text."""
