from datetime import date, timedelta
from typing import cast

from django.db import models
from django.db.models import Q
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.core.models import Versioned
from clinic_app.records.models import Note, Patient

TIME_TO_ACKNOWLEDGE = timedelta(hours=4)


class Alert(Versioned):
    """One patient's unacknowledged disclosures. It names no team or owner, so it follows the patient."""

    class State(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        WITHDRAWN = "withdrawn"

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="alerts")
    state = models.CharField(max_length=12, choices=State, default=State.OPEN)
    raised_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    what_was_done = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["patient"], condition=Q(state="open"), name="one_open_alert"),
            models.CheckConstraint(
                condition=~Q(state="acknowledged") | Q(closed_by__isnull=False) & ~Q(what_was_done=""),
                name="acknowledgement_says_who_and_what",
            ),
        ]

    def __str__(self) -> str:
        return f"Alert {self.pk}"

    @property
    def is_overdue(self) -> bool:
        return self.state == self.State.OPEN and timezone.now() > self.raised_at + TIME_TO_ACKNOWLEDGE


class Disclosure(models.Model):
    """A sentence behind an alert. It stays after acknowledgement, so the same sentence never alerts twice."""

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="disclosures")
    note = models.ForeignKey(Note, models.PROTECT, null=True, related_name="disclosures")
    # In place of a note. Not a foreign key, because questionnaires belong to a higher layer.
    questionnaire_id = models.BigIntegerField(null=True)
    answered_on = models.DateField(null=True)
    code = models.CharField(max_length=60)
    sentence = models.TextField()
    withdrawn = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["questionnaire_id"],
                condition=Q(questionnaire_id__isnull=False),
                name="disclosed_in_answers",
            )
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(note__isnull=False, questionnaire_id=None, answered_on=None)
                | Q(note=None, questionnaire_id__isnull=False, answered_on__isnull=False),
                name="disclosure_has_one_source",
            )
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def date(self) -> date:
        return self.note.date if self.note else cast(date, self.answered_on)


class Action(Versioned):
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="actions")
    alert = models.ForeignKey(Alert, models.PROTECT, null=True, editable=False, related_name="actions")
    description = models.CharField("what is to be done", max_length=300)
    owner = models.ForeignKey(User, models.PROTECT, related_name="actions")
    due = models.DateField()
    created_by = models.ForeignKey(User, models.PROTECT, editable=False, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    done_by = models.ForeignKey(User, models.PROTECT, null=True, editable=False, related_name="+")
    done_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        indexes = [models.Index(fields=["due"], condition=Q(done_at=None), name="open_actions")]

    def __str__(self) -> str:
        return f"Action {self.pk}"

    @property
    def is_overdue(self) -> bool:
        return self.done_at is None and self.due < timezone.localdate()
