from uuid import uuid4

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.cohorts.criteria import Criterion
from clinic_app.core.models import Versioned
from clinic_app.records.models import Patient
from clinic_app.registry.models import ModelVersion
from ml_engine.cohorts.scores import SCORES

MEASURES = {"suicidality": "Suicidality"} | {name: f"{each.label} score" for name, each in SCORES.items()}


class Cohort(Versioned):
    """A definition, not a list: its patients are worked out each time."""

    name = models.CharField(max_length=100)
    purpose = models.CharField(max_length=300, blank=True, help_text="For a trial, say whom to contact.")
    recruiting = models.BooleanField(
        "recruiting for a trial",
        default=False,
        help_text="Clinicians in your teams can see which of their own patients match. You never can.",
    )
    criteria = models.JSONField(default=list)
    owner = models.ForeignKey(User, models.PROTECT, related_name="cohorts")
    # Mixed into pseudonyms and date shifts, so that the exports of two cohorts cannot be joined.
    salt = models.UUIDField(default=uuid4, editable=False)
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), "owner", name="one_cohort_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def rules(self) -> list[Criterion]:
        return [Criterion(**each) for each in self.criteria]


class Analysis(models.Model):
    class Kind(models.TextChoices):
        DESCRIPTION = "description", "Who is in it"
        ADMISSION = "admission", "Around an admission"
        PHENOTYPES = "phenotypes", "Phenotypes"
        PROFILE = "profile", "Symptom profile"
        SYNDROMES = "syndromes", "Geriatric syndromes"

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FINISHED = "finished"
        TOO_FEW = "too_few", "Too few patients"
        WITHDRAWN = "withdrawn"
        FAILED = "failed"

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="analyses")
    kind = models.CharField(max_length=12, choices=Kind)
    measure = models.CharField(max_length=30, blank=True)
    # As they were when it was asked for.
    criteria = models.JSONField()
    team_ids = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    step = models.CharField(max_length=100, blank=True)
    percent_done = models.PositiveSmallIntegerField(default=0)
    summary = models.TextField(blank=True, help_text="What was found, or why there is no result.")
    tables = models.JSONField(default=list)
    size = models.PositiveIntegerField(default=0, help_text="Its members when it finished. Never shown.")
    model = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="cohort_analyses")
    requested_by = models.ForeignKey(User, models.PROTECT, related_name="analyses")
    requested_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.get_kind_display() + (f": {MEASURES[self.measure].lower()}" if self.measure else "")

    @property
    def rules(self) -> list[Criterion]:
        return [Criterion(**each) for each in self.criteria]

    @property
    def is_under_way(self) -> bool:
        return self.state in UNDER_WAY


UNDER_WAY = [Analysis.State.WAITING, Analysis.State.RUNNING]


class Member(models.Model):
    """What one patient gave to an analysis: so that it can be exported as analysed, or withdrawn."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="members")
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="+")
    rows = models.JSONField()

    def __str__(self) -> str:
        return f"Member {self.pk}"


class RowGrant(models.Model):
    """Lets a researcher download the rows behind their analyses."""

    user = models.OneToOneField(User, models.CASCADE, related_name="row_grant")
    approval = models.CharField(max_length=200, help_text="The ethics or governance approval that covers it.")
    until = models.DateField("last day")
    granted_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return self.approval

    @property
    def has_ended(self) -> bool:
        return self.until < timezone.localdate()
