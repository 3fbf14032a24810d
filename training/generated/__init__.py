"""Generated sites, with the right answers."""
