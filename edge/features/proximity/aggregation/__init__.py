"""Aggregates fixes into daily contact totals, identically for streams and files."""
