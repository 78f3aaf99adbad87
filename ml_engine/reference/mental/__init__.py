"""Mental-state factors by the method of Mukherjee and others, and its three baselines."""
