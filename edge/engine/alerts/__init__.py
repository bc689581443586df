"""The alert lifecycle: opened once, then updated, acknowledged, answered and closed."""
