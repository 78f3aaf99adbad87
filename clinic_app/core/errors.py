from django.http import Http404


class Refusal(Exception):
    """A service declines a change. The message is written for the user."""


class Stale(Refusal):
    """The user acted on something that a colleague has changed since it was shown."""


class OutOfReach(Http404):
    """A page that the user could open a moment ago. The message says why they cannot now, and what to do."""

    def __init__(self, title: str, advice: str, link: tuple[str, str]) -> None:
        self.title, self.advice, self.link = title, advice, link
