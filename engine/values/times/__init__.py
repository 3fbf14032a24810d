"""Dates, times of day, zones and lengths of time."""
