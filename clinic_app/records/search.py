"""Finding patients by name, record number, date of birth or diagnosis code."""

import re
from contextlib import suppress
from datetime import date, datetime

from django.db.models import Q, QuerySet

from clinic_app.records import icd
from clinic_app.records.models import Diagnosis, Patient, searchable

# Both orders of day and month are tried: a search can afford to find two patients.
DATE_SPELLINGS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]


def matching(patients: QuerySet[Patient], query: str) -> QuerySet[Patient]:
    words = searchable(query).replace(",", " ").split()
    if not words:
        return patients
    match = Q(*(Q(search_key__contains=word) for word in words))
    # A duplicate's number still finds the record that it was merged into.
    duplicates = Patient.objects.filter(merged_into__isnull=False, number__iexact=query.strip())
    match |= Q(pk__in=duplicates.values("merged_into"))
    if days := dates_meant_by(query):
        match |= Q(birth_date__in=days)
    for system in icd.SHAPES:
        if code := icd.normalised(system, query):
            diagnosed = Diagnosis.objects.filter(system=system, code__startswith=code, in_error=False)
            match |= Q(pk__in=diagnosed.values("patient"))
    return patients.filter(match)


def dates_meant_by(query: str) -> set[date]:
    days = set()
    for spelling in DATE_SPELLINGS:
        with suppress(ValueError):
            days.add(datetime.strptime(re.sub(r"\W+", " ", query), spelling).date())  # noqa: DTZ007
    return days
