"""Decide which columns are one field, when no shared record says so."""
