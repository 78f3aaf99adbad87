"""Small records for tests, made through the product's own services."""

from datetime import date, timedelta
from itertools import count

from django.test import Client
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from clinic_app.accounts.models import Team, User
from clinic_app.jobs.models import Job, Lane
from clinic_app.jobs.runner import Runner
from clinic_app.records.models import Note, Patient
from clinic_app.records.notes import add_note
from clinic_app.records.services import register_patient

PASSWORD = "a long enough password"
serial = count(1)


def days_ago(days):
    return timezone.localdate() - timedelta(days)


def make_user(role, *teams, username=None, **fields):
    username = username or f"{role}{next(serial)}"
    user = User(username=username, name=username.capitalize(), **{f"is_{role}": True}, **fields)
    user.set_password(PASSWORD)
    user.save()
    user.teams.set(teams)
    return user


def make_team(name, **fields):
    team = Team.objects.create(name=name, **fields)
    team.duty_clinician = make_user("clinician", team, username=f"{name.lower()}-duty", **fields)
    team.save()
    return team


def make_patient(team, keyworker=None, **fields):
    defaults = {"number": f"N{next(serial):05}", "family_name": "Sample", "birth_date": date(1970, 5, 17)}
    patient = Patient(**defaults | fields)
    register_patient(
        actor=team.duty_clinician, patient=patient, team=team, start=days_ago(400), keyworker=keyworker
    )
    return patient


def write_note(patient, text, *, days=0, read=True, **fields):
    note = add_note(actor=None, note=Note(patient=patient, date=days_ago(days), **fields), text=text)
    if read:
        run_jobs()
    return Note.objects.get(pk=note.pk)


def run_jobs():
    """Does in this process what the workers would."""
    autodiscover_modules("handlers")
    while any(Runner(lane).run_next_batch() for lane in Lane):
        pass


def let_time_pass():
    Job.objects.update(due_at=timezone.now() - timedelta(minutes=1))


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client
