"""Validity bounds for readings, shared by messages and files."""

# An earlier time comes from a clock that was never set.
YEAR_1990 = 631_152_000
YEAR_2100 = 4_102_444_800
