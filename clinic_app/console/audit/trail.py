"""The log as answers: who saw this patient, and what did this user see."""

from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import Count, Max, Min, Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.accounts.selectors import users_known_to
from clinic_app.audit.models import AuditEntry, Event, Seal
from clinic_app.core.forms import PastDateField, offer
from clinic_app.records.models import EmergencyAccess, Patient

ROWS_A_PAGE = 100
USUAL_DAYS = 30
IN_A_LIST = Q(event__in=[Event.PATIENT_LISTED, Event.CRISIS_LIST_VIEWED]) | Q(detail__has_key="listed")


class TrailForm(forms.Form):
    q = forms.CharField(label="Patient's record number", required=False, max_length=64)
    user = forms.ModelChoiceField(User.objects.none(), required=False)
    event = forms.ChoiceField(required=False, choices=[("", "Any"), *Event.choices])
    since = PastDateField(label="From", required=False)
    until = PastDateField(label="To", required=False)
    patient = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    before = forms.IntegerField(required=False)

    def __init__(self, data: Any, actor: User) -> None:
        super().__init__(data)
        offer(self, "user", users_known_to(actor), empty="Anyone")


def midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def since(entries: QuerySet[AuditEntry], day: date) -> QuerySet[AuditEntry]:
    """The seals turn a date into an id, which the log's indexes can use."""
    seal = Seal.objects.filter(sealed_at__lt=midnight(day)).order_by("sealed_at").last()
    return entries.filter(at__gte=midnight(day), id__gt=seal.last_id if seal else 0)


class Trail:
    def __init__(self, actor: User, form: TrailForm) -> None:
        entries = AuditEntry.objects.filter(synthetic=actor.synthetic)
        entries = entries if form.is_valid() else entries.none()
        given = form.cleaned_data
        self.user, self.before, self.since = given.get("user"), given.get("before"), given.get("since")
        self.is_of_patient = bool(given.get("q") or given.get("patient"))
        if self.is_of_patient:
            ids = [given["patient"]] if given.get("patient") else []
            if given.get("q"):
                ids += Patient.objects.filter(number__iexact=given["q"]).values_list("pk", flat=True)
            self.number = given.get("q") or numbers_of(set(ids)).get(ids[0])
            ids += Patient.objects.filter(merged_into__in=list(ids)).values_list("pk", flat=True)
            entries = entries.filter(patient_id__in=ids)
        if self.since:
            entries = since(entries, self.since)
        if given.get("until"):
            entries = entries.filter(at__lt=midnight(given["until"] + timedelta(1)))
        self.has_dates = bool(self.since or given.get("until"))
        self.entries = entries.filter(**{name: given[name] for name in ("user", "event") if given.get(name)})

    @cached_property
    def page(self) -> list[AuditEntry]:
        entries = self.entries.filter(id__lt=self.before) if self.before else self.entries
        return list(entries.select_related("user").order_by("-id")[:ROWS_A_PAGE])

    @property
    def older_than(self) -> int | None:
        return self.page[-1].pk if len(self.page) == ROWS_A_PAGE else None

    @property
    def rows(self) -> list[dict[str, Any]]:
        ids = {each.patient_id for each in self.page if each.patient_id}
        numbers, accesses = numbers_of(ids), list(EmergencyAccess.objects.filter(patient__in=ids))
        return [
            {
                "entry": entry,
                "number": numbers.get(entry.patient_id or 0),
                "in_emergency": any(
                    (each.user_id, each.patient_id) == (entry.user_id, entry.patient_id)
                    and each.opened_at <= entry.at <= each.expires_at
                    for each in accesses
                ),
            }
            for entry in self.page
        ]

    @cached_property
    def readers(self) -> list[dict[str, Any]]:
        """Everyone who met the patient's record."""
        return list(totals(self.entries.exclude(user=None).values("user", "user__name")))

    @cached_property
    def patients(self) -> list[dict[str, Any]]:
        """The records that the user opened last."""
        usual = timezone.localdate() - timedelta(USUAL_DAYS)
        entries = (self.entries if self.has_dates else since(self.entries, usual)).exclude(patient_id=None)
        rows = list(totals(entries.values("patient_id")).filter(opened__gt=0)[:ROWS_A_PAGE])
        numbers = numbers_of({row["patient_id"] for row in rows})
        return [row | {"number": numbers.get(row["patient_id"])} for row in rows]


def totals(groups: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
    return groups.annotate(
        opened=Count("id", filter=~IN_A_LIST),
        listed=Count("id", filter=IN_A_LIST),
        notes=Count("id", filter=Q(event=Event.NOTE_VIEWED)),
        exports=Count("id", filter=Q(event=Event.EXPORTED)),
        emergencies=Count("id", filter=Q(event=Event.EMERGENCY_ACCESS_OPENED)),
        first=Min("at"),
        last=Max("at"),
    ).order_by("-last")


def numbers_of(patient_ids: set[int]) -> dict[int, str]:
    return dict(Patient.objects.filter(pk__in=patient_ids).values_list("pk", "number"))
