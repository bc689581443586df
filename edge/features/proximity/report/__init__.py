"""Output of `penside network`, `companions` and `trace`."""
