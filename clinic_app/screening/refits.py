"""Asking for forms to be fitted to a site's own ratings."""

from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.jobs.models import Priority
from clinic_app.jobs.services import enqueue
from clinic_app.screening import editions
from clinic_app.screening.models import BankEdition, Questionnaire, Refit
from ml_engine.files import InputError
from ml_engine.screener import ScreenerError
from ml_engine.screener.ratings import DIAGNOSES, MAX_PEOPLE, Person, read_people
from ml_engine.screener.training import FEWEST_TO_VALIDATE, check_sample

REFIT = "refit_questionnaire"


def request_refit(
    *, actor: User, ratings: Path | None, source: str, method: str, psychotic_comparison: bool
) -> Refit:
    """From a file or, without one, from the clinic's sessions. The new forms are not put to use."""
    edition, _ = editions.in_use(actor.synthetic)
    bank = editions.bank_in(edition)
    sessions = {} if ratings else diagnosed_sessions(edition)
    try:
        people = read_people(ratings, bank.spans, diagnosed=True) if ratings else list(sessions.values())
        check_sample(people, bank, FEWEST_TO_VALIDATE, psychotic_comparison=psychotic_comparison)
    except InputError as error:
        raise Refusal(f"Line {error.line}: {error.cause}" if error.line else error.cause) from error
    except ScreenerError as error:
        raise Refusal(str(error)) from error
    with transaction.atomic():
        refit = Refit.objects.create(
            synthetic=actor.synthetic,
            requested_by=actor,
            bank=edition,
            source=source,
            method=method,
            psychotic_comparison=psychotic_comparison,
            people=[[each.diagnosis, each.answers] for each in people],
        )
        audit.record_reads(actor, Event.QUESTIONNAIRE_VIEWED, sessions, refit_id=refit.pk)
        enqueue(REFIT, {refit.pk: 0}, Priority.TRAINING)
    return refit


def diagnosed_rows(synthetic: bool) -> QuerySet[Questionnaire]:
    return Questionnaire.objects.exclude(diagnosis="").filter(
        kind=Questionnaire.Kind.WHOLE_BANK,
        step=Questionnaire.Step.FINISHED,
        in_error=False,
        patient__in_error=False,
        patient__synthetic=synthetic,
    )


def diagnosed_sessions(edition: BankEdition) -> dict[int, Person]:
    """Each patient's latest diagnosed full-bank session, so that nobody is on both sides of a split.

    Adaptive sessions are left out: which items they lack depends on the answers. A rating counts only if
    its item has the same range in this bank.
    """
    rows = diagnosed_rows(edition.synthetic).order_by("finished_at", "pk")
    latest = {row[0]: row[1:] for row in rows.values_list("patient", "bank", "diagnosis", "ratings")}
    spans = editions.bank_in(edition).spans.items()
    shared = {
        each.pk: dict(spans & editions.bank_in(each).spans.items())
        for each in editions.banks(edition.synthetic)
    }
    people = [
        (patient_id, Person("", diagnosis, {item: ratings.get(item) for item in shared[bank_id]}))
        for patient_id, (bank_id, diagnosis, ratings) in latest.items()
        if diagnosis in DIAGNOSES
    ]
    return dict(people[-MAX_PEOPLE:])
