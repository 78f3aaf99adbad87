"""Measuring the reader against reference labels."""
