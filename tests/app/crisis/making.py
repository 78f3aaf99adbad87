from django.urls import reverse

from clinic_app.crisis.selectors import frozen_lists, reviews_of
from clinic_app.crisis.services import request_list
from clinic_app.exchange.models import Source
from tests.builders import days_ago, make_patient, run_jobs


def add_visit(patient, days, kind="outpatient", until=None, **fields):
    end = None if until is None else days_ago(until)
    return patient.visits.create(kind=kind, start=days_ago(days), end=end, recorded_at=None, **fields)


def had_crisis(team, days, name="Sample", **fields):
    patient = make_patient(team, family_name=name, **fields)
    add_visit(patient, days, "crisis")
    return patient


def feed(team, days_behind, late_after_days=2):
    source = Source.objects.create(
        name=f"Feed {days_behind}", late_after_days=late_after_days, synthetic=False
    )
    return source.feeds.create(team=team, kind="visits", complete_to=days_ago(days_behind))


def freeze(team):
    request_list(actor=None, team=team)
    run_jobs()
    return frozen_lists().filter(team=team).first()


def age(crisis_list, days):
    """As if it had been made that long ago."""
    crisis_list.date = crisis_list.week = days_ago(days)
    crisis_list.save()


def review(client, crisis_list, patient, **fields):
    seen = reviews_of(crisis_list).filter(patient=patient).count()
    owner = crisis_list.team.duty_clinician_id
    data = {"seen_version": seen, "owner": owner, "due": days_ago(-2)} | fields
    return client.post(reverse("crisis_review", args=[patient.pk, crisis_list.pk]), data)


def names_on(client):
    return [
        entry.patient.family_name for entry in client.get(reverse("crisis_list")).context["meeting"].entries
    ]
