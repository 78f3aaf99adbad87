"""Checking the log against its seals."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from clinic_app.audit import log as audit
from clinic_app.audit import seals
from clinic_app.audit.models import AuditEntry, Event, Seal, Verification

VERIFY = "verify_audit_log"
INTERVAL = timedelta(days=1)
MAX_PROBLEMS = 50


def verify(expected: str = "") -> Verification:
    """`expected` is a seal noted down earlier, as `number:digest`."""
    seals.seal_log()
    head = Seal.objects.order_by("number").last()
    problems = list(islice(problems_in_log(expected), MAX_PROBLEMS))
    count = AuditEntry.objects.filter(id__lte=head.last_id if head else 0).count()
    with transaction.atomic():
        audit.record(None, Event.AUDIT_VERIFIED, problems=len(problems))
        return Verification.objects.create(entries=count, head=str(head or ""), problems=problems)


def problems_in_log(expected: str) -> Iterator[str]:
    for anchor, where in ((seals.read_anchor(), "the data folder's audit_anchor"), (expected, "your note")):
        if not seals.is_in_chain(anchor):
            yield (
                f"The seal named in {where} is gone."
                " The end of the log was cut off, or an older backup was restored."
            )
    previous, covered = Seal(number=0, digest=""), []
    for seal in Seal.objects.order_by("number").iterator(100):
        if seal.number != previous.number + 1:
            yield f"Seals {previous.number + 1} to {seal.number - 1} are missing."
        elif seals.digest_of(seal, previous.digest, list(seals.entries_in(seal.spans))) != seal.digest:
            yield (
                f"Seal {seal.number} of {timezone.localtime(seal.sealed_at):%d %b %Y, %H:%M} does not match."
                " Its entries were changed or removed, or the secret key is another."
            )
        previous = seal
        covered += seal.spans
    # A late entry in a gap that is still open belongs to the next seal.
    closed = Seal.objects.filter(number__lte=previous.number - seals.SEALS_WITH_OPEN_GAPS)
    closed_to = closed.aggregate(id=Max("last_id"))["id"] or 0
    gaps = [[-(2**63), 0], *(gap for gap in seals.gaps_in(covered, above=0) if gap[1] <= closed_to)]
    for entry in seals.entries_in(gaps):
        yield f"Entry {entry[0]} is in no seal: it was slipped in among older ones."


def is_due() -> bool:
    return not Verification.objects.filter(at__gt=timezone.now() - INTERVAL).exists()
