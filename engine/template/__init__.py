"""Cluster pages, and tell a template's own text from its data."""
