"""What each app's `handlers` module registers. Only workers import those modules."""

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta

from clinic_app.jobs.models import Lane

Handler = Callable[[list[int]], None]

handlers: dict[str, Handler] = {}
intervals: dict[str, timedelta] = {}
preparations: dict[Lane, list[Callable[[], object]]] = defaultdict(list)


def handles(kind: str, *, every: timedelta | None = None) -> Callable[[Handler], Handler]:
    """Registers a function of subject ids. With `every`, beat also queues it as a long job with subject 0."""

    def register(handler: Handler) -> Handler:
        handlers[kind] = handler
        if every:
            intervals[kind] = every
        return handler

    return register
