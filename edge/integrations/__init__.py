"""Outputs for other systems: Home Assistant, notifications, Prometheus, exports and schemas."""
