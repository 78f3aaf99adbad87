"""Starting, answering, confirming and closing questionnaires. An actor of None is the patient."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.accounts.tokens import digest_of
from clinic_app.alerts.services import disclose_answer
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Patient
from clinic_app.screening import editions
from clinic_app.screening.models import Questionnaire
from clinic_app.screening.selectors import interview_of
from ml_engine.screener.bank import Item, Level
from ml_engine.screener.formset import Audience
from ml_engine.screener.interview import Interview

Kind, Step = Questionnaire.Kind, Questionnaire.Step

LINK_DAYS = 3
MAX_LINK_DAYS = 14
# Far above the longest bank answered three times over; it bounds what one link can write to the audit log.
MAX_CHANGES = 1000
CHANGEABLE = ["step", "version", "in_error", "reported", "ratings", "device", "result"]


@transaction.atomic
def start_rating(*, actor: User, patient: Patient, whole_bank: bool) -> Questionnaire:
    """Carries on with the actor's own untouched one, so that a double click starts only one."""
    patient, kind = lock_patients([patient.pk])[patient.pk], Kind.WHOLE_BANK if whole_bank else Kind.RATED
    untouched = patient.questionnaires.filter(kind=kind, started_by=actor, version=1, in_error=False)
    just_now = untouched.filter(started_at__gt=timezone.now() - timedelta(minutes=1)).first()
    return just_now or create(actor, patient, kind, step=Step.RATING)


@transaction.atomic
def issue_link(*, actor: User, patient: Patient, days: int) -> tuple[Questionnaire, str]:
    """Returns the link's secret, which is not kept. It replaces any link that has not been used."""
    patient = lock_patients([patient.pk])[patient.pk]
    if not editions.setup_of(patient.synthetic).crisis_contacts:
        raise Refusal("No link can be issued until an administrator has set the crisis contacts.")
    for unused in patient.questionnaires.filter(step=Step.ISSUED, expires_at__gt=timezone.now()):
        revoke(actor=actor, questionnaire=unused)
    secret, expires_at = secrets.token_urlsafe(24), timezone.now() + timedelta(days)
    link = {"link": digest_of(secret), "expires_at": expires_at}
    return create(actor, patient, Kind.SELF_REPORT, step=Step.ISSUED, **link), secret


def create(actor: User, patient: Patient, kind: Questionnaire.Kind, **fields: Any) -> Questionnaire:
    if patient.in_error or patient.death_date:
        raise Refusal("This patient has died or was entered in error.")
    bank, edition = editions.in_use(patient.synthetic)
    forms = editions.forms_in(edition)
    misfit = forms.misfit(editions.bank_in(bank))
    if misfit and kind != Kind.WHOLE_BANK:
        raise Refusal(
            f"The forms in use do not fit the item bank, so only the full bank can be rated. {misfit}"
        )
    if kind == Kind.SELF_REPORT and Audience.PATIENT not in forms.stages:
        raise Refusal("The forms in use have no items that a patient can answer.")
    questionnaire = patient.questionnaires.create(
        kind=kind,
        bank=bank,
        forms=None if misfit else edition,
        draw=secrets.randbelow(2**31),
        started_by=actor,
        **fields,
    )
    record(actor, Event.QUESTIONNAIRE_STARTED, questionnaire)
    return questionnaire


@transaction.atomic
def claim(*, questionnaire: Questionnaire, device: str) -> None:
    """Ties the link to the first device that presses Start."""
    lock(questionnaire)
    if questionnaire.step == Step.ISSUED and questionnaire.link_works:
        save(questionnaire, step=Step.ANSWERING, device=digest_of(device))
        record(None, Event.QUESTIONNAIRE_STARTED, questionnaire)


@transaction.atomic
def answer(*, actor: User | None, questionnaire: Questionnaire, item: Item, level: Level | None) -> bool:
    """Stores an answer, or a skip for None. False if the item is no longer one that is being asked.

    A disclosure alerts even then: it may come from a stale tab, or a moment after the link expired.
    """
    lock(questionnaire)
    if level and not questionnaire.is_void and questionnaire.step != Step.REVOKED:
        disclose(actor, questionnaire, item, level)
    interview = interview_of(questionnaire, by_patient=actor is None)
    if not is_open_to(actor, questionnaire) or item.id not in (*interview.path, interview.pending):
        return False
    answers = {**interview.answers, item.id: level.value if level else None}
    if answers != interview.answers and questionnaire.version < MAX_CHANGES:
        save(questionnaire, **{"ratings" if actor else "reported": answers})
        record(actor, Event.QUESTIONNAIRE_ANSWERED, questionnaire)
    return True


@transaction.atomic
def finish(*, actor: User | None, questionnaire: Questionnaire) -> None:
    """Does nothing while an item is still to be asked, or when it has been done already."""
    lock(questionnaire)
    interview = interview_of(questionnaire, by_patient=actor is None)
    if not is_open_to(actor, questionnaire) or interview.pending:
        return
    result, now = result_of(interview, rated_by_clinician=actor is not None), timezone.now()
    if actor:
        save(questionnaire, result=result, step=Step.FINISHED, finished_at=now, rated_by=actor)
    else:
        save(questionnaire, result=result, step=Step.REPORTED, reported_at=now)
    record(actor, Event.QUESTIONNAIRE_CONFIRMED if actor else Event.QUESTIONNAIRE_ANSWERED, questionnaire)


@transaction.atomic
def confirm(*, actor: User, questionnaire: Questionnaire, ratings: Mapping[str, int | None]) -> None:
    """Takes the clinician's rating of each reported item. A changed one can bring up further items."""
    lock(questionnaire)
    if questionnaire.step != Step.REPORTED or questionnaire.in_error:
        raise Refusal(f"This self-report is no longer awaiting confirmation: {questionnaire.status.lower()}.")
    for item_id, value in ratings.items():
        item = editions.bank_in(questionnaire.bank).items[item_id]
        if (level := item.level(value)) and value != questionnaire.reported[item_id]:
            disclose(actor, questionnaire, item, level)
    save(questionnaire, ratings=dict(ratings), step=Step.RATING, result=None)
    record(actor, Event.QUESTIONNAIRE_ANSWERED, questionnaire)
    finish(actor=actor, questionnaire=questionnaire)


@transaction.atomic
def revoke(*, actor: User, questionnaire: Questionnaire) -> None:
    lock(questionnaire)
    if questionnaire.is_with_patient:
        save(questionnaire, step=Step.REVOKED)
        record(actor, Event.QUESTIONNAIRE_REVOKED, questionnaire)


@transaction.atomic
def strike_out(*, actor: User, questionnaire: Questionnaire, reason: str) -> None:
    """Any alert stays until a clinician has acknowledged it."""
    lock(questionnaire)
    save(questionnaire, in_error=True, error_reason=reason)
    record(actor, Event.MARKED_IN_ERROR, questionnaire)


@transaction.atomic
def record_diagnosis(*, actor: User, questionnaire: Questionnaire, diagnosis: str, seen_version: int) -> None:
    lock(questionnaire)
    questionnaire.advance_from(seen_version)
    save(questionnaire, diagnosis=diagnosis)
    record(actor, Event.RECORD_EDITED, questionnaire)


def is_open_to(actor: User | None, questionnaire: Questionnaire) -> bool:
    if actor:
        return questionnaire.step == Step.RATING and not questionnaire.in_error
    return questionnaire.step == Step.ANSWERING and questionnaire.link_works


def disclose(actor: User | None, questionnaire: Questionnaire, item: Item, level: Level) -> None:
    if level.alert:
        sentence = f"{item.label}: {level.name}" if actor else f"{item.question} {level.answer}"
        disclose_answer(
            questionnaire.patient,
            questionnaire_id=questionnaire.pk,
            code=level.alert,
            sentence=sentence,
            actor=actor,
        )


def result_of(interview: Interview, *, rated_by_clinician: bool) -> dict[str, Any]:
    stage1, stage2 = interview.findings(rated_by_clinician=rated_by_clinician)
    return {"path": interview.path, "stage1": asdict(stage1), "stage2": asdict(stage2)}


def lock(questionnaire: Questionnaire) -> None:
    questionnaire.patient = lock_patients([questionnaire.patient_id])[questionnaire.patient_id]
    questionnaire.refresh_from_db(fields=CHANGEABLE)


def save(questionnaire: Questionnaire, **changes: Any) -> None:
    changes["version"] = questionnaire.version + 1
    for name, value in changes.items():
        setattr(questionnaire, name, value)
    questionnaire.save(update_fields=changes)


def record(actor: User | None, event: Event, questionnaire: Questionnaire) -> None:
    audit.record(actor, event, questionnaire.patient, questionnaire_id=questionnaire.pk)
