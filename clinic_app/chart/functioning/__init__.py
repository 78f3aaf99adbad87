"""Functioning on the note page, the team's list and the training pages."""
