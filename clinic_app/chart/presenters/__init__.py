"""Presenters turn records and findings into what a template or plot shows."""
