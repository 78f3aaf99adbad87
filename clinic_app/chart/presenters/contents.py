"""The lists on the record page, narrowed by a search."""

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import QueryDict

from clinic_app.analysis.selectors import progress_of
from clinic_app.chart.presenters.suicidality import Documented
from clinic_app.records.models import Patient, Revision, Visit
from clinic_app.records.search import dates_meant_by

ROWS_A_PAGE = 20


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
        self.notes = Paginator(notes, ROWS_A_PAGE).get_page(pages.get("notes"))
        self.visits = Paginator(visits, ROWS_A_PAGE).get_page(pages.get("visits"))
        progress = progress_of(self.notes)
        self.note_lines = [(note, Documented.in_note(note, progress[note.pk])) for note in self.notes]
