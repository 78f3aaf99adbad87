"""Geriatric syndromes by the method of Chen and others (2019), and its baseline of diagnosis codes."""
