"""Comparing staged rows with the record, and storing what is new."""
