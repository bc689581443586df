"""Health checks: `penside check`, and the daemon's periodic self-monitoring."""
