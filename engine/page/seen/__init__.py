"""What a reader sees of a page. Start at `appearance`, for elements, and `texts`, for their words."""
