"""Apply each site's wrapper to its stored pages."""
