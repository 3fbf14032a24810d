"""Verdicts by spreadsheet: the sheet that goes out, and the answers that come back."""
