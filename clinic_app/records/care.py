"""A patient's time with teams: joining, sharing, transfer, discharge and return."""

from datetime import date

from django.db import transaction
from django.db.models import F, Q

from clinic_app.accounts.models import Team, User
from clinic_app.accounts.selectors import clinicians_in
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Patient, TeamPeriod, spelled
from clinic_app.records.selectors import sealed_from


@transaction.atomic
def join_team(
    *, actor: User, patient: Patient, team: Team, start: date, keyworker: User | None = None
) -> None:
    patient = lock_patients([patient.pk])[patient.pk]
    if patient.synthetic != team.synthetic:
        raise Refusal("Synthetic and real records are kept apart.")
    if patient.death_date:
        raise Refusal("This patient is recorded as having died.")
    period = TeamPeriod(patient=patient, team=team, start=start, keyworker=keyworker)
    check_period(period)
    period.save()
    settle_responsibility(patient)
    audit.record(actor, Event.JOINED_TEAM, patient, team_id=team.pk)


@transaction.atomic
def leave_team(
    *, actor: User, period: TeamPeriod, seen_version: int, end: date, to: Team | None = None
) -> None:
    """Discharges the patient, or transfers them to another team."""
    lock_patients([period.patient_id])
    period.advance_from(seen_version)
    if to and not clinicians_in([to.pk]).exists():
        raise Refusal(f"{to} has no clinician who could take over.")
    close(actor, period, end, TeamPeriod.Ending.TRANSFER if to else TeamPeriod.Ending.DISCHARGE)
    if to and not period.patient.periods.filter(team=to, end=None).exists():
        join_team(actor=actor, patient=period.patient, team=to, start=end)
    settle_responsibility(period.patient)


@transaction.atomic
def edit_period(*, actor: User, period: TeamPeriod, seen_version: int, fields: list[str]) -> None:
    lock_patients([period.patient_id])
    period.advance_from(seen_version)
    check_period(period)
    period.assumed = False
    period.save(update_fields=[*fields, "assumed"])
    settle_responsibility(period.patient)
    audit.record(actor, Event.RECORD_EDITED, period.patient, period_id=period.pk, fields=fields)


def take_back(*, actor: User, number: str, birth_date: date, team: Team, start: date) -> Patient:
    """Opens a period for someone whom no team has now. Knowing both identifiers stands in for access."""
    known = Patient.objects.filter(synthetic=actor.synthetic, in_error=False, birth_date=birth_date)
    patient = known.exclude(pk__in=sealed_from(actor)).filter(number__iexact=number).first()
    if not patient or patient.periods.filter(end=None).exists():
        audit.record(actor, Event.RETURN_NOT_MATCHED)
        raise Refusal(
            "No discharged patient has this record number and date of birth."
            " If they are with another team, ask it to share or transfer them."
        )
    join_team(actor=actor, patient=patient, team=team, start=start)
    return patient


def follow_death_date(*, actor: User, patient: Patient) -> None:
    """A death ends every open period; taking back a mistaken one reopens them."""
    ended_by_death = patient.periods.filter(ending=TeamPeriod.Ending.DEATH)
    ended_by_death.update(end=None, ending="", version=F("version") + 1)
    if patient.death_date:
        for period in patient.periods.filter(end=None):
            period.advance_from(period.version)
            close(actor, period, max(patient.death_date, period.start), TeamPeriod.Ending.DEATH)
    settle_responsibility(patient)


def close(actor: User, period: TeamPeriod, end: date, ending: TeamPeriod.Ending) -> None:
    period.end, period.ending, period.assumed = end, ending, False
    check_dates(period)
    period.save(update_fields=["end", "ending", "assumed"])
    audit.record(actor, Event.LEFT_TEAM, period.patient, team_id=period.team_id, ending=ending)


def check_period(period: TeamPeriod) -> None:
    check_dates(period)
    if period.keyworker and period.keyworker not in clinicians_in([period.team_id]):
        raise Refusal(f"{period.keyworker} is not a clinician in {period.team}.")


def check_dates(period: TeamPeriod) -> None:
    if period.end and period.end < period.start:
        raise Refusal(f"The patient joined {period.team} on {spelled(period.start)}, after this date.")
    others = TeamPeriod.objects.filter(patient=period.patient, team=period.team).exclude(pk=period.pk)
    overlapping = others.filter(Q(end=None) | Q(end__gt=period.start))
    if (overlapping.filter(start__lt=period.end) if period.end else overlapping).exists():
        raise Refusal(f"The patient is already with {period.team} for some of this time.")


def responsible_among(periods: list[TeamPeriod]) -> list[TeamPeriod]:
    """The open periods or, with none open, the last to end: a discharged patient still has a team."""
    if still_open := [period for period in periods if period.end is None]:
        return still_open
    last_end = max(period.end for period in periods if period.end)
    last = [period for period in periods if period.end == last_end]
    return [period for period in last if period.ending != TeamPeriod.Ending.TRANSFER] or last


def settle_responsibility(patient: Patient) -> None:
    # A team that has lost the patient does not get them back because a later discharge is backdated.
    candidates = list(patient.periods.filter(Q(end=None) | Q(responsible=True)))
    responsible = [period.pk for period in responsible_among(candidates)]
    patient.periods.update(responsible=Q(pk__in=responsible))
