"""Columns that no field asks for."""
