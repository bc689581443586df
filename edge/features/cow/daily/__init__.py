"""Evidence from 24-hour windows: for illness, calving, and heats on slow sensors."""
