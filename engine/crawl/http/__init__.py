"""Single requests, under a site's rules."""
