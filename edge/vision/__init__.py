"""Frame capture, model inference and camera geometry."""
