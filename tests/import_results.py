"""Short ways to say what an import did."""

from clinic_app.exchange.models import Import
from clinic_app.records.models import Note, Patient


def counts(created=0, updated=0, unchanged=0):
    return {"created": created, "updated": updated, "unchanged": unchanged}


def last_import():
    return Import.objects.latest("pk")


def problems():
    return [str(problem) for problem in last_import().problems.order_by("file", "line")]


def patient_numbered(number):
    return Patient.objects.get(number=number, in_error=False)


def texts():
    return [
        note.current_revision().text for note in Note.objects.filter(in_error=False).order_by("date", "pk")
    ]


def periods_of(number):
    periods = patient_numbered(number).periods.order_by("start")
    return [(p.team.name, str(p.start), p.end and str(p.end), p.ending, p.responsible) for p in periods]
