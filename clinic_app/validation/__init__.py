"""Measuring and retraining the reader on a site's own labels."""
