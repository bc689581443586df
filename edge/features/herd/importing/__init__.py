"""Import of animal lists and event logs from herd management programs."""
