"""One package for each feature of the product."""
