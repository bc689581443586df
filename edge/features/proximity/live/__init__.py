"""Counts contacts from a stream of fixes, whatever their order of arrival."""
