"""One tree for a page: its elements, attributes and embedded JSON. Nothing else decodes a page or says what is seen."""
