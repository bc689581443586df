"""Parsers from text cells to ids, numbers, dates and times."""
