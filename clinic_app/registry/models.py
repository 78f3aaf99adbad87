from django.db import models
from django.db.models import Q
from django.utils import timezone

from clinic_app.accounts.models import User


class Kind(models.TextChoices):
    READER = "reader", "Note reader"
    FUNCTIONING = "functioning", "Functioning estimate"
    CRISIS = "crisis", "Crisis model"
    SCREENER = "screener", "Questionnaire forms"
    PROFILE = "profile", "Symptom profile"


class ModelVersion(models.Model):
    """A fitted model, whose files never change. The demo's versions are kept apart from the clinic's."""

    kind = models.CharField(max_length=20, choices=Kind)
    synthetic = models.BooleanField()
    name = models.CharField("version", max_length=60)
    method = models.CharField(max_length=100, help_text="How it was made, in words.")
    sha256 = models.CharField(max_length=64)
    files = models.JSONField(help_text="The SHA-256 of each file, by its path in the model's folder.")
    data = models.JSONField(default=dict, help_text="What it was fitted to: counts and dates, never text.")
    figures = models.JSONField(default=dict, help_text="What was measured when it was made.")
    card = models.TextField(blank=True)
    fault = models.CharField(max_length=300, blank=True, help_text="Why its files could not be used.")
    is_shipped = models.BooleanField(default=False, help_text="Kept for the records that it produced.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "synthetic", "sha256"], condition=Q(is_shipped=True), name="shipped_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.method} ({self.name})"


class Activation(models.Model):
    """One change of the model in use. The latest of a kind stands."""

    kind = models.CharField(max_length=20, choices=Kind)
    synthetic = models.BooleanField()
    number = models.PositiveIntegerField()
    # Empty for what ships with MindChart, so that the clinic follows upgrades.
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="activations")
    before = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", help_text="What rolling back returns to."
    )
    is_roll_back = models.BooleanField(default=False)
    overruled = models.JSONField(default=list, help_text="The objections that stood against it.")
    reason = models.CharField(max_length=300, blank=True)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "synthetic", "number"], name="one_activation_a_number")
        ]

    def __str__(self) -> str:
        return f"Activation {self.number}"

    @property
    def can_roll_back(self) -> bool:
        return bool(self.version_id or self.before_id)


class TrainingRun(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=20, choices=Kind)
    synthetic = models.BooleanField()
    job = models.CharField(max_length=40)
    title = models.CharField(max_length=100)
    options = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    step = models.CharField(max_length=200, blank=True)
    percent_done = models.PositiveSmallIntegerField(default=0)
    explanation = models.TextField(blank=True, help_text="Why it failed.")
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="runs")
    requested_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["job", "synthetic"], condition=Q(finished_at=None), name="one_run_at_once"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def is_open(self) -> bool:
        return self.finished_at is None
