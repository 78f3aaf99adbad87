"""Named patients, for the clinicians who already look after them. Nobody who has died or left is listed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import count

from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import upheld_findings
from clinic_app.cohorts.code_sets import SYNDROME_CODES, Coding
from clinic_app.cohorts.matching import members
from clinic_app.cohorts.models import Cohort
from clinic_app.cohorts.selectors import population
from clinic_app.records.bulk import among
from clinic_app.records.models import Patient, TeamPeriod
from clinic_app.records.selectors import periods_seen_by
from ml_engine.codebook import Assertion

FIRST_STRETCH, GROWTH = 600, 12
CONFIRMED_AT_ONCE = 60


def current_periods(actor: User, team_id: int | None = None) -> QuerySet[TeamPeriod]:
    periods = periods_seen_by(actor).filter(Q(end=None) | Q(end__gt=timezone.localdate()))
    return periods.filter(team=team_id) if team_id else periods


def candidates(actor: User, cohort: Cohort) -> list[int]:
    """The actor's own patients who are in the cohort as its owner counts it."""
    own = current_periods(actor).values("patient")
    patients = population(cohort.owner.team_ids).filter(pk__in=own, death_date=None)
    return sorted(members(patients, cohort.rules, actor.synthetic))


def written_not_coded(
    actor: User, syndrome: str | None, team_id: int | None, after: int = 0
) -> Iterator[tuple[int, dict[str, int]]]:
    """Patients in the order of their ids, each with the id of the latest finding of each such syndrome.

    It looks no further than it is asked to. This is care and not research, so an opt-out hides nobody.
    """
    periods = current_periods(actor, team_id)
    sets = {syndrome: SYNDROME_CODES[syndrome]} if syndrome else SYNDROME_CODES
    # The index of findings answers this alone. What needs the notes is asked only of those to be listed.
    written = Finding.objects.filter(code__in=list(sets), assertion=Assertion.PRESENT, rejected=False)
    for stretch in stretches(periods, after):
        own = written.filter(patient__in=periods.filter(**stretch).values("patient"), **stretch)
        pairs = list(own.values_list("patient", "code").distinct())
        coded = Coding(actor.synthetic, **stretch).patients_in(sets) if pairs else {}
        suspected = sorted({patient for patient, code in pairs if patient not in coded[code]})
        for at in range(0, len(suspected), CONFIRMED_AT_ONCE):
            for patient, latest in latest_mentions(suspected[at : at + CONFIRMED_AT_ONCE], sets).items():
                if uncoded := {code: pk for code, pk in sorted(latest.items()) if patient not in coded[code]}:
                    yield patient, uncoded


def stretches(periods: QuerySet[TeamPeriod], after: int) -> Iterator[dict[str, int]]:
    """Filters for ever longer runs of patients, since a page is usually full long before the last."""
    patients = periods.order_by("patient_id").values_list("patient", flat=True)
    for step in count():
        size = FIRST_STRETCH * GROWTH**step
        last = patients.filter(patient__gt=after)[size - 1 : size].first()
        if last is None:
            yield {"patient__gt": after}
            return
        yield {"patient__gt": after, "patient__lte": last}
        after = last


def latest_mentions(patient_ids: list[int], codes: Collection[str]) -> dict[int, dict[str, int]]:
    living = Patient.objects.filter(among("pk", patient_ids), death_date=None, in_error=False)
    found = upheld_findings().filter(patient__in=living, code__in=list(codes), assertion=Assertion.PRESENT)
    latest: dict[int, dict[str, int]] = defaultdict(dict)
    for patient, code, pk in found.order_by("patient_id", "note__date", "pk").values_list(
        "patient", "code", "pk"
    ):
        latest[patient][code] = pk
    return latest
