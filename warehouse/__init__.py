"""Workspace files, publishing and SQL."""
