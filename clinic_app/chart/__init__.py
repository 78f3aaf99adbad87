"""The clinicians' screens."""
