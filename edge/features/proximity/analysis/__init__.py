"""File and store analysis for `penside contacts`, `network`, `companions` and `trace`."""
