"""The signs that an expert is shown next, each in a note that they may read."""

import re
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Greatest, Least, Substr

from clinic_app.accounts.models import User
from clinic_app.annotation.models import ORDERINGS, Occurrence, Project, Sampled, Sign
from clinic_app.annotation.scope import about, drawn_for, patients_labelled_by
from clinic_app.annotation.vocabulary import offered_labels
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event

CONTEXT = 260
FEW_NOTES = 100
MAX_ID = 2**62
# Not an ordering of the waiting signs: those that have a verdict, the latest first.
JUDGED = "judged"


@dataclass(frozen=True)
class Asked:
    ordering: str = ORDERINGS[0]
    category: str = ""
    words: str = ""
    after: int | None = None  # The `place` of the last sign that the asker has.
    limit: int = 12


@dataclass(frozen=True)
class Standing:
    id: int
    labels: list[str]
    author: str


@dataclass(frozen=True)
class QueuedSign:
    id: int
    place: int
    count: int
    heading: str
    before: str
    text: str
    after: str
    suggestion: list[tuple[int, int, str]]
    verdict: Standing | None


def is_shown_to(actor: User) -> Q:
    """Never a test patient's: the suggestion would unblind the note, and the verdict could teach nothing."""
    return about(patients_labelled_by(actor).exclude(pk__in=drawn_for(Project.Purpose.TEST, actor.synthetic)))


def occurrences_shown_to(actor: User) -> QuerySet[Occurrence]:
    return Occurrence.objects.filter(is_shown_to(actor))


def sample_shown_to(actor: User) -> QuerySet[Sampled]:
    return Sampled.objects.filter(is_shown_to(actor), survey__synthetic=actor.synthetic)


def read_queue(actor: User, asked: Asked) -> list[QueuedSign]:
    example = occurrences_shown_to(actor).filter(sign=OuterRef("pk")).values("pk")[:1]
    shown = matching(actor, asked).annotate(example=Subquery(example)).filter(example__isnull=False)
    signs = list(shown.prefetch_related("verdict__author")[: asked.limit])
    examples = Occurrence.objects.annotate(
        patient_id=F("revision__note__patient"),
        before=Substr("revision__text", Greatest(F("start") - CONTEXT, 0) + 1, Least("start", CONTEXT)),
        after=Substr("revision__text", F("end") + 1, CONTEXT),
    ).in_bulk([sign.example for sign in signs])
    audit.record_reads(actor, Event.LABELLING_VIEWED, (each.patient_id for each in examples.values()))
    offered = offered_labels(actor.synthetic)
    return [
        QueuedSign(
            sign.pk,
            sign.place,
            sign.count,
            each.heading,
            each.before if each.start <= CONTEXT else f"… {each.before.partition(' ')[2]}",
            each.text,
            each.after if len(each.after) < CONTEXT else f"{each.after.rpartition(' ')[0]} …",
            [span for span in sign.suggestion if span[2] in offered],
            sign.verdict and Standing(sign.verdict.pk, sign.verdict.labels, sign.verdict.author.name),
        )
        for sign in signs
        if (each := examples.get(sign.example))
    ]


def matching(actor: User, asked: Asked) -> QuerySet[Any]:
    signs = Sign.objects.filter(synthetic=actor.synthetic)
    if asked.category:
        signs = signs.filter(categories__contains=f"|{asked.category}|")
    if asked.words:
        signs = signs.filter(Exists(Occurrence.objects.filter(has_words(asked.words), sign=OuterRef("pk"))))
    if asked.ordering == JUDGED:
        judged = signs.annotate(place=F("verdict")).filter(place__lt=asked.after or MAX_ID)
        return judged.order_by("-place")
    # For someone with few of the sampled notes, passing over everyone else's signs would take long.
    if len(own := sample_shown_to(actor).values_list("pk", flat=True)[: FEW_NOTES + 1]) <= FEW_NOTES:
        signs = signs.filter(pk__in=Occurrence.objects.filter(revision__in=list(own)).values("sign"))
    waiting = signs.filter(verdict=None).annotate(place=F(f"place_{asked.ordering}"))
    return waiting.filter(place__gt=-1 if asked.after is None else asked.after).order_by("place")


def has_words(typed: str) -> Q:
    """At the start of a word. Capitals are an abbreviation, so SI finds neither "insight" nor "since"."""
    words = " ".join(typed.split())
    pattern = rf"(^|\W){re.escape(words)}" + (r"(\W|$)" if words.isupper() else "")
    # The plain search comes first because it is much the quicker.
    return Q(text__icontains=words) & Q(text__iregex=pattern)
