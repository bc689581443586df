"""Cow heat detection from activity readings."""
