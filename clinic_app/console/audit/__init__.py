"""The audit viewer, the state of the seals, and the review of emergency access."""
