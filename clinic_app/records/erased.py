"""What lower apps need to know of erasure: who must not come back, and how to take part in it."""

from collections.abc import Callable, Iterable
from hashlib import blake2b

from clinic_app.records.bulk import among
from clinic_app.records.models import Tombstone

Step = Callable[[list[int]], None]

erasure_steps: list[Step] = []


def before_erasure(step: Step) -> Step:
    """For an app's `handlers`: removes what it keeps of these patient ids that no foreign key leads to.

    It runs in the erasure's transaction while their rows still exist, and runs again if that fails.
    """
    erasure_steps.append(step)
    return step


def mark_of(*parts: object) -> str:
    # Not keyed, so that a new secret key cannot let an erased patient back in.
    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=16).hexdigest()


def mark_of_number(number: str, *, synthetic: bool) -> str:
    return mark_of("number", synthetic, number.upper())


def erasures_of(marks: Iterable[str]) -> dict[str, int]:
    """For each of the marks that is an erased patient's, the erasure's id."""
    return dict(Tombstone.objects.filter(among("digest", set(marks))).values_list("digest", "erasure"))
