"""Training the hierarchical model. This needs the `train` extra."""
