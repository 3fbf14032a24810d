"""Finding a source among forms and web services, after Woogle (Dong and others, VLDB 2004)."""
