"""Mental-state factors by the method of Mukherjee and others (2020), and its three baselines."""
