from django.db import models
from django.db.models import Q
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.core.models import Record, Versioned
from clinic_app.records.models import Patient, spelled
from clinic_app.registry.models import ModelVersion


class BankEdition(models.Model):
    """An item bank, as TOML. It never changes, so that a questionnaire ends on the one it began with."""

    synthetic = models.BooleanField()
    digest = models.CharField(max_length=64)
    version = models.CharField(max_length=40)
    text = models.TextField()
    added_at = models.DateTimeField(auto_now_add=True)
    # Empty for what ships with MindChart.
    added_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["synthetic", "digest"], name="one_bankedition_a_digest")
        ]

    def __str__(self) -> str:
        return self.version


class Setup(Versioned):
    """One row for the real clinic and one for the demo. With no bank chosen, the shipped one is used."""

    synthetic = models.BooleanField(unique=True, editable=False)
    crisis_contacts = models.TextField(max_length=1000)
    readers = models.CharField(
        "who reads the answers", max_length=200, default="The team that looks after you"
    )
    bank = models.ForeignKey(BankEdition, models.PROTECT, null=True, editable=False, related_name="+")

    class Meta:
        verbose_name = "setting"

    def __str__(self) -> str:
        return "Questionnaire settings"


class Refit(models.Model):
    """A request to fit forms. `people` holds their ratings, without identifiers, only until it has run."""

    synthetic = models.BooleanField()
    requested_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    requested_at = models.DateTimeField(auto_now_add=True)
    bank = models.ForeignKey(BankEdition, models.PROTECT, related_name="+")
    source = models.CharField(max_length=300)
    method = models.CharField(max_length=20)
    psychotic_comparison = models.BooleanField()
    people = models.JSONField()
    percent_done = models.PositiveSmallIntegerField(default=0)
    forms = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Refit {self.pk}"


class Questionnaire(Record):
    class Kind(models.TextChoices):
        RATED = "rated", "Clinician's ratings"
        WHOLE_BANK = "whole_bank", "Clinician's ratings, full bank"
        SELF_REPORT = "self_report", "Self-report"

    class Step(models.TextChoices):
        ISSUED = "issued", "Link not yet used"
        ANSWERING = "answering", "Patient has started"
        REPORTED = "reported", "Awaiting confirmation"
        RATING = "rating", "Being rated"
        FINISHED = "finished", "Finished"
        REVOKED = "revoked", "Link revoked"

    class Diagnosis(models.TextChoices):
        SCHIZOPHRENIA = "schizophrenia"
        SCHIZOAFFECTIVE = "schizoaffective", "Schizoaffective disorder"
        BIPOLAR = "bipolar", "Bipolar disorder"
        DEPRESSION = "depression", "Depressive disorder"
        OTHER = "other", "Another diagnosis, or none"

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="questionnaires")
    kind = models.CharField(max_length=12, choices=Kind)
    step = models.CharField(max_length=10, choices=Step)
    bank = models.ForeignKey(BankEdition, models.PROTECT, related_name="+", db_index=False)
    # Empty for a full-bank session on a bank that no forms fit yet.
    forms = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    draw = models.PositiveIntegerField(help_text="Chooses this session's form in each stage.")
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    started_at = models.DateTimeField(default=timezone.now)

    # By item id; null is a skip. A clinician's confirmation never overwrites what the patient said.
    reported = models.JSONField(default=dict)
    ratings = models.JSONField(default=dict)
    reported_at = models.DateTimeField(null=True)
    rated_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    finished_at = models.DateTimeField(null=True)
    # The path and both stages' findings as they were given, so that no later release changes them.
    result = models.JSONField(null=True)
    diagnosis = models.CharField("confirmed diagnosis", max_length=20, choices=Diagnosis, blank=True)

    # Digests only: neither the link nor the device's cookie can be recovered from the database.
    link = models.CharField(max_length=64, null=True, unique=True, blank=True)
    device = models.CharField(max_length=64, blank=True)
    expires_at = models.DateTimeField(null=True)

    raised_alert: bool  # Set by selectors.with_editions.

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=~Q(step="finished") | Q(rated_by__isnull=False, finished_at__isnull=False),
                name="finished_by_a_clinician",
            )
        ]
        indexes = [
            models.Index(
                fields=["started_at"],
                condition=Q(step__in=["reported", "rating"]),
                name="outstanding_questionnaires",
            )
        ]

    def __str__(self) -> str:
        return f"Questionnaire of {spelled(timezone.localdate(self.started_at))}"

    @property
    def is_with_patient(self) -> bool:
        return self.step in (self.Step.ISSUED, self.Step.ANSWERING)

    @property
    def is_expired(self) -> bool:
        return self.is_with_patient and self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def link_works(self) -> bool:
        return self.is_with_patient and not self.is_expired and not self.is_void

    @property
    def is_void(self) -> bool:
        return self.in_error or self.patient.in_error or self.patient.death_date is not None

    @property
    def status(self) -> str:
        if self.in_error:
            return "Entered in error"
        return "Link expired" if self.is_expired else self.get_step_display()
