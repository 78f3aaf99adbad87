"""Raising, withdrawing and acknowledging alerts, and the actions that follow them."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.alerts.models import Action, Alert, Disclosure
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Note, Patient
from clinic_app.records.notes import is_recent

# The factors that raise an alert, in the order in which an alert lists them.
ALERTING_CODES = Path(__file__).with_name("codes.txt").read_text(encoding="utf-8").split()

CodeAndSentence = tuple[str, str]


def follow_notes(
    documented: Mapping[Note, set[CodeAndSentence]], *, actor: User | None, may_withdraw: bool
) -> None:
    """Makes alerts agree with what each note now documents. The caller holds the patients' locks."""
    standing = defaultdict(list)
    for disclosure in Disclosure.objects.filter(note__in=documented, withdrawn=False).select_related("alert"):
        standing[disclosure.note_id].append(disclosure)
    for note, pairs in documented.items():
        new = pairs - {(each.code, each.sentence) for each in standing[note.pk]}
        unseen = [each for each in standing[note.pk] if each.alert.state == Alert.State.OPEN]
        # Rewording a sentence must not end its alert, even once the note is too old to raise one.
        if new and (is_recent(note.date) or unseen):
            raise_alert(note, new, actor)
        if may_withdraw and (gone := [each for each in unseen if (each.code, each.sentence) not in pairs]):
            withdraw(note, gone, actor)


def raise_alert(note: Note, pairs: set[CodeAndSentence], actor: User | None) -> None:
    alert = alert_to_join(note.patient)
    Disclosure.objects.bulk_create(
        Disclosure(alert=alert, note=note, code=code, sentence=sentence) for code, sentence in sorted(pairs)
    )
    audit.record(actor, Event.ALERT_RAISED, note.patient, alert_id=alert.pk, note_id=note.pk)


def disclose_answer(
    patient: Patient, *, questionnaire_id: int, code: str, sentence: str, actor: User | None
) -> None:
    """Alerts once for an answer, and never withdraws it. The caller holds the patient's lock."""
    answer = {"questionnaire_id": questionnaire_id, "code": code, "sentence": sentence}
    if not Disclosure.objects.filter(alert__patient=patient, **answer).exists():
        alert = alert_to_join(patient)
        Disclosure.objects.create(alert=alert, answered_on=timezone.localdate(), **answer)
        audit.record(actor, Event.ALERT_RAISED, patient, alert_id=alert.pk, questionnaire_id=questionnaire_id)


def alert_to_join(patient: Patient) -> Alert:
    alert, created = Alert.objects.get_or_create(patient=patient, state=Alert.State.OPEN)
    if not created:
        # Whoever has the alert on screen must see this disclosure before they can acknowledge it.
        alert.advance_from(alert.version)
    return alert


def withdraw(note: Note, disclosures: list[Disclosure], actor: User | None) -> None:
    Disclosure.objects.filter(pk__in=[each.pk for each in disclosures]).update(withdrawn=True)
    alert = disclosures[0].alert
    if not alert.disclosures.filter(withdrawn=False).exists():
        alert.state, alert.closed_at, alert.closed_by = Alert.State.WITHDRAWN, timezone.now(), actor
        alert.save(update_fields=["state", "closed_at", "closed_by"])
        audit.record(actor, Event.ALERT_WITHDRAWN, note.patient, alert_id=alert.pk, note_id=note.pk)


@transaction.atomic
def acknowledge(
    *, actor: User, alert: Alert, seen_version: int, what_was_done: str, action: Action | None
) -> None:
    lock_patients([alert.patient_id])
    alert.refresh_from_db()
    if alert.state != Alert.State.OPEN:
        by_whom = f" by {alert.closed_by}" if alert.closed_by else ""
        raise Refusal(f"This alert has already been {alert.state}{by_whom}. What you typed was not saved.")
    if alert.version != seen_version:
        raise Stale("A further disclosure has arrived since you opened this alert. Read it, then save again.")
    alert.state, alert.what_was_done = Alert.State.ACKNOWLEDGED, what_was_done
    alert.closed_at, alert.closed_by = timezone.now(), actor
    alert.save()
    audit.record(actor, Event.ALERT_ACKNOWLEDGED, alert.patient, alert_id=alert.pk)
    if action:
        action.patient, action.alert = alert.patient, alert
        add_action(actor=actor, action=action)


@transaction.atomic
def add_action(*, actor: User, action: Action) -> None:
    action.created_by = actor
    action.save()
    audit.record(actor, Event.ACTION_ADDED, action.patient, action_id=action.pk)


@transaction.atomic
def complete_action(*, actor: User, action: Action) -> None:
    if Action.objects.filter(pk=action.pk, done_at=None).update(done_at=timezone.now(), done_by=actor):
        audit.record(actor, Event.ACTION_COMPLETED, action.patient, action_id=action.pk)
