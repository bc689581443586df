"""Model accuracy metrics, and the README that reports them."""
