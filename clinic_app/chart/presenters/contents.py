"""The lists on the record page, narrowed by a search."""

from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.db.models import Exists, F, OuterRef, Q
from django.http import QueryDict

from clinic_app.analysis.selectors import progress_of
from clinic_app.chart.presenters.suicidality import Documented
from clinic_app.records.models import Patient, Revision, Visit
from clinic_app.records.search import dates_meant_by

ROWS_A_PAGE = 20
# What only imports bring: the field that dates each, and those that a search looks in.
OTHER_ENTRIES = {
    "medications": ("start", ["name"]),
    "referrals": ("date", ["service", "referrer"]),
    "interventions": ("date", ["name"]),
}


class Entries(NamedTuple):
    name: str
    page: "Page[Any]"


def other_entries(patient: Patient, name: str, query: str, pages: QueryDict) -> Entries:
    dated_by, searched = OTHER_ENTRIES[name]
    entries = getattr(patient, name).annotate(day=F(dated_by)).order_by("-day", "-id")
    if query:
        matches = {f"{field}__icontains": query for field in searched}
        entries = entries.filter(Q(day__in=dates_meant_by(query), **matches, _connector=Q.OR))
    return Entries(name, Paginator(entries, ROWS_A_PAGE).get_page(pages.get(name)))


class Contents:
    def __init__(self, patient: Patient, query: str, pages: QueryDict) -> None:
        notes = patient.notes.select_related("summary", "visit").order_by("-date", "-id")
        visits = patient.visits.order_by("-start", "-id")
        self.diagnoses = list(patient.diagnoses.order_by("in_error", "-date", "-id"))
        if query:
            days = dates_meant_by(query)
            texts = Revision.objects.filter(note=OuterRef("pk"), number=OuterRef("revision_number"))
            kinds = [kind for kind, label in Visit.Kind.choices if query.lower() in f"{kind} {label}".lower()]
            notes = notes.filter(
                Q(Exists(texts.filter(text__icontains=query))) | Q(author__icontains=query) | Q(date__in=days)
            )
            visits = visits.filter(Q(service__icontains=query) | Q(kind__in=kinds) | Q(start__in=days))
            self.diagnoses = [d for d in self.diagnoses if query.lower() in str(d).lower() or d.date in days]
        self.others = [
            each
            for each in (other_entries(patient, name, query, pages) for name in OTHER_ENTRIES)
            if each.page.paginator.count
        ]
        self.notes = Paginator(notes, ROWS_A_PAGE).get_page(pages.get("notes"))
        self.visits = Paginator(visits, ROWS_A_PAGE).get_page(pages.get("visits"))
        progress = progress_of(self.notes)
        self.note_lines = [(note, Documented.in_note(note, progress[note.pk])) for note in self.notes]
