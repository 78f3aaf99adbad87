"""The forms on the clinicians' screens."""
