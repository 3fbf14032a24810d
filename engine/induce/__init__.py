"""Learn a site's wrapper."""
