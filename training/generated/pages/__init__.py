"""The HTML of generated sites."""
