"""Faults with real processes. journeys/test_faults.py runs them small, and benchmarks.faults in full."""
