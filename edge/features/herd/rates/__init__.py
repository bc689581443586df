"""Alert hit rates and breeding performance."""
