"""JSON APIs: what a reply says of its list, and the request for the next page."""
