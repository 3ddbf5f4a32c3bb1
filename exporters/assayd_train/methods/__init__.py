"""One module per way of training."""
