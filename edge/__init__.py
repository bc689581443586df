"""Penside: heat detection and herd social networks on a small box in the barn."""
