"""Camera set-up on the panel, and the labelling and model routes."""
