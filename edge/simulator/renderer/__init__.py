"""A renderer of sows in their stalls."""
