class Refusal(Exception):
    """A service declines a change. The message is written for the user."""


class Stale(Refusal):
    """The user acted on something that a colleague has changed since it was shown."""
