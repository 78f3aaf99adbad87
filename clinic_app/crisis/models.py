import calendar
import uuid
from dataclasses import asdict
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from clinic_app.accounts.models import Team, User
from clinic_app.alerts.models import Action
from clinic_app.core.models import Versioned
from clinic_app.records.models import Patient, spelled
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import active_version
from ml_engine.crisis.definition import DEFAULT, Definition
from ml_engine.crisis.variants import BASELINE, LIST_SIZE, VARIANTS

LONGEST_LIST = 100


def default_criteria() -> dict[str, Any]:
    return asdict(DEFAULT)


class Site(Versioned):
    """The settings of the real clinic or, apart from them, of the demo."""

    synthetic = models.BooleanField(unique=True)
    criteria = models.JSONField(default=default_criteria)
    # Travels in exported models, so that the site's own is never measured as if it were another's.
    origin = models.UUIDField(default=uuid.uuid4)

    class Meta:
        verbose_name = "setting"

    def __str__(self) -> str:
        return "Demo" if self.synthetic else "Clinic"

    @property
    def definition(self) -> Definition:
        return Definition(**self.criteria)

    @cached_property
    def model(self) -> ModelVersion | None:
        """None for the baseline."""
        return active_version(Kind.CRISIS, self.synthetic)


class Schedule(Versioned):
    team = models.OneToOneField(Team, models.CASCADE, related_name="crisis_schedule")
    size = models.PositiveSmallIntegerField(
        "patients on the list",
        default=LIST_SIZE,
        validators=[MinValueValidator(1), MaxValueValidator(LONGEST_LIST)],
    )
    weekday = models.PositiveSmallIntegerField(
        "made each", choices=list(enumerate(calendar.day_name)), default=0, help_text="Just after midnight."
    )

    def __str__(self) -> str:
        return f"{self.size} each {self.get_weekday_display()}"

    @classmethod
    def of(cls, team: Team) -> "Schedule":
        return getattr(team, "crisis_schedule", None) or cls(team=team)

    def week_of(self, day: date) -> date:
        return day - timedelta((day.weekday() - self.weekday) % 7)


class Evaluation(models.Model):
    """One training of all the variants. It ends with a report, or with why there can be none."""

    synthetic = models.BooleanField()
    criteria = models.JSONField()
    test_from = models.DateField(null=True)
    records_to = models.DateField(null=True, help_text="The day to which the slowest feed is complete.")
    other = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    trained = models.ManyToManyField(ModelVersion, related_name="+")
    requested_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    requested_at = models.DateTimeField(auto_now_add=True)
    progress = models.CharField(max_length=100, blank=True)
    finished_at = models.DateTimeField(null=True)
    report = models.JSONField(null=True)
    explanation = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["synthetic"], condition=Q(finished_at=None), name="one_training_at_once"
            )
        ]

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"


class CrisisList(Versioned):
    """A team's list. It is being made until `frozen_at` is set; from then its scores never change."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="crisis_lists")
    requested_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    frozen_at = models.DateTimeField(null=True)
    date = models.DateField()
    week = models.DateField(help_text="The day on which this week's list was due.")
    model = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    previous = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    superseded = models.BooleanField(default=False, help_text="Another list was made in the same week.")
    size = models.PositiveSmallIntegerField(default=LIST_SIZE)
    counts = models.JSONField(default=dict, help_text="Patients by standing.")
    unread_notes = models.PositiveIntegerField(
        default=0, help_text="Of those that the model would have used."
    )
    # With the visits stored since, these are all that can show who is in crisis now.
    crisis_visits = models.JSONField(default=list)
    last_visit_id = models.BigIntegerField(default=0)
    outcome = models.JSONField(null=True, help_text="How often it was right, once four weeks have passed.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team"], condition=Q(frozen_at=None), name="one_list_being_made")
        ]

    def __str__(self) -> str:
        return f"Crisis list of {spelled(self.date)}"

    @property
    def variant(self) -> str:
        return self.model.data["variant"] if self.model else BASELINE

    @property
    def method(self) -> str:
        return str(self.model or VARIANTS[BASELINE].label)


class Score(models.Model):
    """Where one patient of the caseload stood when a list was made."""

    class Standing(models.TextChoices):
        RANKED = "ranked"
        IN_CRISIS = "in_crisis", "Not scored: in crisis, or within a week of one"
        NO_CONTACT = "no_contact", "Not scored: no contact or note is on record yet"

    class Movement(models.TextChoices):
        NEW = "new"
        RISE = "rise", "Large rise"

    crisis_list = models.ForeignKey(CrisisList, models.CASCADE, related_name="scores", db_index=False)
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="crisis_scores")
    standing = models.CharField(max_length=12, choices=Standing)
    value = models.FloatField(null=True, help_text="A probability, unless the list is the baseline's.")
    rank = models.PositiveIntegerField(null=True)
    listed = models.BooleanField(default=False)
    movement = models.CharField(max_length=4, choices=Movement, blank=True)
    previous_rank = models.PositiveIntegerField(null=True)
    # Each is text, whether it raised the score, and its visit, note and finding code.
    reasons = models.JSONField(default=list)
    trend = models.JSONField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["crisis_list", "patient"], name="one_score_a_list"),
            models.CheckConstraint(
                condition=Q(standing="ranked", value__isnull=False) | ~Q(standing="ranked") & Q(value=None),
                name="unscored_has_no_value",
            ),
        ]
        indexes = [models.Index(fields=["crisis_list", "standing", "rank", "id"], name="score_by_rank")]

    def __str__(self) -> str:
        return f"Score {self.pk}"

    @property
    def probability(self) -> float | None:
        """The baseline orders patients and estimates nothing."""
        return self.value if self.crisis_list.model_id else None

    @property
    def place(self) -> str:
        if self.rank is None:
            return self.get_standing_display()
        if self.probability is None and not any(raises for _, raises, *_ in self.reasons):
            return "No earlier crisis is on record, so the baseline has nothing to go on"
        return f"Ranked {self.rank:,} of {self.crisis_list.counts['ranked']:,}"


class Review(models.Model):
    """What the meeting said of a patient. None is changed or removed; the latest stands."""

    class Verdict(models.TextChoices):
        AGREE = "agree"
        DISAGREE = "disagree"
        KNOWN = "known", "Already known"
        ADDED = "added", "Added by the team"

    crisis_list = models.ForeignKey(CrisisList, models.PROTECT, related_name="reviews")
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="crisis_reviews")
    verdict = models.CharField(max_length=10, choices=Verdict)
    comment = models.TextField(blank=True)
    action = models.OneToOneField(Action, models.PROTECT, null=True, related_name="crisis_review")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.get_verdict_display()


class SiteConcept(models.Model):
    """A concept that the site's own tools found in a patient's notes, such as a UMLS CUI."""

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="+", db_index=False)
    date = models.DateField()
    code = models.CharField(max_length=60)
    name = models.CharField(max_length=200, blank=True)
    recorded_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["patient", "date", "code"], name="one_concept_a_day")]

    def __str__(self) -> str:
        return self.code
