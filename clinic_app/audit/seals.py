"""Making tampering evident. A job seals the entries in batches, so that writing one waits for nothing.

Each seal is an HMAC of its entries and of the seal before it, under a key that the database does not hold.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from clinic_app.audit.models import AuditEntry, Seal

BATCH = 5000
# An id is given out before its transaction commits. So gaps among this many seals may yet be filled.
SEALS_WITH_OPEN_GAPS = 200
COLUMNS = ("id", "at", "user_id", "event", "patient_id", "detail", "synthetic")

Entry = tuple[Any, ...]
Span = list[int]


def anchor_file() -> Path:
    """Names the newest seal, outside the database: a chain alone cannot show that its end was cut off."""
    return settings.HOME / "audit_anchor"


def digest_of(seal: Seal, previous: str, entries: list[Entry]) -> str:
    content = [seal.number, seal.sealed_at, seal.last_id, seal.spans, previous, entries]
    text = json.dumps(content, sort_keys=True, default=lambda moment: f"{moment.timestamp():.6f}")
    return salted_hmac("mindchart.audit", text, algorithm="sha256").hexdigest()


def entries_in(spans: Iterable[Span]) -> Iterator[Entry]:
    remaining = iter(spans)
    while some := list(islice(remaining, 100)):
        within = Q(*(Q(id__range=span) for span in some), _connector=Q.OR)
        yield from AuditEntry.objects.filter(within).order_by("id").values_list(*COLUMNS)


def spans_of(ids: Iterable[int]) -> list[Span]:
    spans: list[Span] = []
    for each in ids:
        if spans and spans[-1][1] == each - 1:
            spans[-1][1] = each
        else:
            spans.append([each, each])
    return spans


def gaps_in(spans: Iterable[Span], above: int) -> Iterator[Span]:
    for first, last in sorted(spans):
        if first > above + 1:
            yield [above + 1, first - 1]
        above = max(above, last)


def seal_next_batch() -> bool:
    """Whether more may be waiting."""
    recent = list(Seal.objects.order_by("-number")[: SEALS_WITH_OPEN_GAPS + 1])
    head = recent[0] if recent else Seal(number=0, last_id=0, digest="")
    closed_to = recent[-1].last_id if len(recent) > SEALS_WITH_OPEN_GAPS else 0
    late = list(entries_in(gaps_in((span for each in recent for span in each.spans), above=closed_to)))
    new = list(AuditEntry.objects.filter(id__gt=head.last_id).order_by("id").values_list(*COLUMNS)[:BATCH])
    if not (entries := late + new):
        return False
    ids = [entry[0] for entry in entries]
    seal = Seal(number=head.number + 1, sealed_at=timezone.now(), spans=spans_of(ids))
    seal.last_id = max(head.last_id, ids[-1])
    seal.digest = digest_of(seal, head.digest, entries)
    try:
        with transaction.atomic():
            seal.save(force_insert=True)
    except IntegrityError:  # Another worker is at it.
        return False
    # An anchor that has gone from the chain is evidence, and is not written over.
    if is_in_chain(read_anchor()):
        draft = anchor_file().with_suffix(f".{seal.number}")
        draft.touch(mode=0o600)
        draft.write_text(str(seal))
        draft.replace(anchor_file())
    return len(new) == BATCH


def seal_log() -> None:
    while seal_next_batch():
        pass


def read_anchor() -> str:
    return anchor_file().read_text().strip() if anchor_file().exists() else ""


def is_in_chain(anchor: str) -> bool:
    number, _, digest = anchor.partition(":")
    return not anchor or (number.isdecimal() and Seal.objects.filter(number=number, digest=digest).exists())
