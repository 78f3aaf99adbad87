"""The adaptive psychosis questionnaire: its item bank, forms, interview and validation."""


class ScreenerError(Exception):
    """A bank, a set of forms or a sample that cannot be used. The message is written for the user."""
