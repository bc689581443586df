"""Camera scheduling, and the child processes that capture and measure frames."""
