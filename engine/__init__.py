"""The algorithms: plain functions on values and pages, with no workspace or project."""
