import unicodedata
from datetime import date

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Upper
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.core.models import Record, Versioned
from clinic_app.records import icd


def searchable(text: str) -> str:
    """Lower case without accents or apostrophes, so that "obrien" finds O'Brien on either database."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if not unicodedata.combining(c) and c not in "'\u2019")


class Patient(Record):
    class Sex(models.TextChoices):
        FEMALE = "female"
        MALE = "male"
        OTHER = "other"

    number = models.CharField("record number", max_length=64)
    given_name = models.CharField(max_length=100, blank=True)
    family_name = models.CharField(max_length=100, blank=True)
    birth_date = models.DateField("date of birth", null=True, blank=True)
    sex = models.CharField(max_length=10, choices=Sex, blank=True)
    ethnicity = models.CharField(max_length=100, blank=True)
    death_date = models.DateField("date of death", null=True, blank=True)
    research_opt_out = models.BooleanField(
        "opted out of research",
        default=False,
        db_default=False,
        help_text="Left out of cohorts, labelling, training and research exports.",
    )
    # Only those of the patient's teams who are among `named_staff` see the record.
    restricted = models.BooleanField(default=False, db_default=False, editable=False)
    # Set on a duplicate, which is also marked as entered in error. Its rows are with that record.
    merged_into = models.ForeignKey(
        "self", models.PROTECT, null=True, editable=False, related_name="duplicates", db_index=False
    )
    synthetic = models.BooleanField(default=False, editable=False)

    # Derived, so that a caseload can be searched and sorted without touching its notes.
    search_key = models.TextField(editable=False)
    latest_note = models.OneToOneField("Note", models.SET_NULL, null=True, editable=False, related_name="+")
    latest_note_date = models.DateField(null=True, editable=False)
    # The level of suicidality in that note, kept by the analysis app. For sorting only, as it can lag.
    latest_level = models.PositiveSmallIntegerField(null=True, editable=False)

    care: list["TeamPeriod"]  # Set by the prefetch selectors.care_teams.
    emergency: "EmergencyAccess | None" = None  # Set where that is what lets the user see the record.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Upper("number"), "synthetic", condition=Q(in_error=False), name="one_patient_a_number"
            )
        ]
        indexes = [
            models.Index(fields=["search_key"], name="patient_by_name"),
            models.Index(fields=["id"], condition=Q(restricted=True), name="restricted_patients"),
            models.Index(fields=["merged_into"], condition=Q(merged_into__isnull=False), name="duplicates"),
        ]

    def __str__(self) -> str:
        return (
            ", ".join(filter(None, [self.family_name.upper(), self.given_name])) or f"Patient {self.number}"
        )

    def derive_search_key(self) -> None:
        self.search_key = searchable(f"{self.family_name} {self.given_name} {self.number}")

    @property
    def age(self) -> int | None:
        if not (born := self.birth_date):
            return None
        until = self.death_date or timezone.localdate()
        return until.year - born.year - ((until.month, until.day) < (born.month, born.day))


class TeamPeriod(Versioned):
    """A patient's time with one team. It is open while it has no end."""

    class Ending(models.TextChoices):
        TRANSFER = "transfer", "Transferred"
        DISCHARGE = "discharge", "Discharged"
        DEATH = "death", "Died"

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="periods")
    team = models.ForeignKey(Team, models.PROTECT, related_name="periods", db_index=False)
    keyworker = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="caseload")
    start = models.DateField()
    end = models.DateField(null=True, blank=True)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    # An import gave no period, so this one is stretched over the patient's records until someone states it.
    assumed = models.BooleanField(default=False, editable=False)
    # Derived by care.settle_responsibility: the open periods or, with none open, the last to end.
    responsible = models.BooleanField(default=True, editable=False)

    class Meta:
        verbose_name = "time with the team"
        constraints = [
            models.UniqueConstraint(
                fields=["patient", "team"], condition=Q(end=None), name="one_open_period"
            ),
            models.CheckConstraint(
                condition=Q(end__gte=F("start")),
                name="period_in_order",
                violation_error_message="The end is before the start.",
            ),
        ]
        indexes = [
            models.Index(
                fields=["team", "patient", "end"], condition=Q(responsible=True), name="team_caseload"
            )
        ]

    def __str__(self) -> str:
        return str(self.team)


class Visit(Record):
    class Kind(models.TextChoices):
        OUTPATIENT = "outpatient"
        INPATIENT = "inpatient", "Admission"
        EMERGENCY = "emergency"
        PHONE = "phone"
        HOME = "home", "Home visit"
        CRISIS = "crisis", "Crisis contact"

    class Severity(models.IntegerChoices):
        NOT_ILL = 1, "1 not ill"
        BORDERLINE = 2, "2 borderline"
        MILD = 3, "3 mild"
        MODERATE = 4, "4 moderate"
        MARKED = 5, "5 marked"
        SEVERE = 6, "6 severe"
        EXTREME = 7, "7 extreme"

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="visits", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.OUTPATIENT)
    start = models.DateField("date")
    end = models.DateField("end date", null=True, blank=True)
    service = models.CharField(max_length=100, blank=True)
    attended = models.BooleanField(null=True, default=True)
    cgi_s = models.PositiveSmallIntegerField("CGI-S", choices=Severity, null=True, blank=True)
    gaf = models.PositiveSmallIntegerField(
        "GAF", null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(100)]
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(end__gte=F("start")),
                name="visit_in_order",
                violation_error_message="The end is before the start.",
            ),
            models.CheckConstraint(condition=Q(cgi_s__range=(1, 7)), name="cgi_s_in_range"),
            models.CheckConstraint(condition=Q(gaf__range=(1, 100)), name="gaf_in_range"),
        ]
        indexes = [models.Index(fields=["patient", "start"], name="visit_by_patient")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}, {spelled(self.start)}"

    @property
    def is_ongoing(self) -> bool:
        return self.kind == self.Kind.INPATIENT and self.end is None


class Note(Record):
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="notes", db_index=False)
    visit = models.ForeignKey(Visit, models.PROTECT, null=True, blank=True, related_name="notes")
    date = models.DateField()
    author = models.CharField(max_length=150, blank=True)
    # The text is a structured form's `Category: sign` lines, each read on its own.
    is_form = models.BooleanField(default=False, editable=False)
    # The source was a scan or an attachment with no text; the revision only says so.
    has_no_text = models.BooleanField(default=False, editable=False)
    revision_number = models.PositiveIntegerField(default=1, editable=False)
    # Set by the form that created the note, so that sending that form twice stores it once.
    submission = models.UUIDField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["submission"], condition=Q(submission__isnull=False), name="one_note_a_submission"
            )
        ]
        indexes = [models.Index(fields=["patient", "date", "id"], name="note_by_patient")]

    def __str__(self) -> str:
        return f"Note of {spelled(self.date)}"

    def current_revision(self) -> "Revision":
        return self.revisions.get(number=self.revision_number)


class Revision(models.Model):
    """A note's text, append-only by a database trigger: an edit adds the next number."""

    note = models.ForeignKey(Note, models.PROTECT, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    text = models.TextField()
    saved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    saved_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["note", "number"], name="one_revision_a_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"


class Diagnosis(Record):
    class System(models.TextChoices):
        ICD10 = "icd10", "ICD-10"
        ICD9 = "icd9", "ICD-9"
        SNOMED = "snomed", "SNOMED CT"

    class Rank(models.TextChoices):
        PRIMARY = "primary"
        SECONDARY = "secondary"

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="diagnoses")
    visit = models.ForeignKey(Visit, models.PROTECT, null=True, blank=True, related_name="diagnoses")
    date = models.DateField()
    system = models.CharField("code system", max_length=40, choices=System, default=System.ICD10)
    code = models.CharField(max_length=40)
    description = models.CharField(max_length=200, blank=True)
    rank = models.CharField(max_length=10, choices=Rank, default=Rank.PRIMARY, blank=True)

    class Meta:
        indexes = [models.Index(fields=["code"], name="diagnosis_by_code", opclasses=["varchar_pattern_ops"])]

    def __str__(self) -> str:
        words = self.description or icd.name_of(self.system, self.code)
        return f"{words} ({self.code})" if words else f"{self.get_system_display()} {self.code}"


class SiteCode(models.Model):
    """A site's own line in the table of diagnosis groups. It wins over a shipped line for the same code."""

    system = models.CharField("code system", max_length=40)
    code = models.CharField(max_length=40)
    group = models.CharField(max_length=3)
    synthetic = models.BooleanField(editable=False)

    class Meta:
        ordering = ["system", "code"]
        constraints = [
            models.UniqueConstraint(fields=["synthetic", "system", "code"], name="one_group_a_code")
        ]

    def __str__(self) -> str:
        return f"{self.system} {self.code}"


class Medication(Record):
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="medications")
    name = models.CharField(max_length=300)
    start = models.DateField()
    end = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class Referral(Record):
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="referrals")
    date = models.DateField()
    end = models.DateField("date closed", null=True, blank=True)
    referrer = models.CharField(max_length=200, blank=True)
    service = models.CharField("referred to", max_length=200, blank=True)

    def __str__(self) -> str:
        return f"Referral of {spelled(self.date)}"


class Intervention(Record):
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="interventions")
    date = models.DateField()
    name = models.CharField(max_length=300)

    def __str__(self) -> str:
        return self.name


class NamedStaff(models.Model):
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="named_staff", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="named_for")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["patient", "user"], name="named_once")]

    def __str__(self) -> str:
        return str(self.user)


class EmergencyAccess(models.Model):
    """Opens one patient's pages to one clinician for a while, and waits for an administrator's review."""

    class Verdict(models.TextChoices):
        JUSTIFIED = "justified"
        NOT_JUSTIFIED = "not_justified", "Not justified"

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="emergency_accesses")
    user = models.ForeignKey(User, models.PROTECT, related_name="emergency_accesses")
    reason = models.TextField()
    opened_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    verdict = models.CharField(max_length=15, choices=Verdict, blank=True)
    reviewed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    reviewed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Emergency access {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.expires_at > timezone.now()


class Merge(models.Model):
    """What it takes to part a duplicate from the record that it was merged into."""

    duplicate = models.OneToOneField(Patient, models.PROTECT, related_name="merge")
    merged_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    merged_at = models.DateTimeField(default=timezone.now)
    moved = models.JSONField(help_text="Row ids, by model and field.")
    before = models.JSONField(help_text="The values that the merge changed.")

    def __str__(self) -> str:
        return f"Merge {self.pk}"


class Erasure(models.Model):
    """That a patient was erased, by whom and on what ground. It does not say who they were."""

    class Ground(models.TextChoices):
        REQUEST = "request", "The patient's request"
        ORDER = "order", "A court's or regulator's order"
        RETENTION = "retention", "The retention period has ended"
        MISTAKE = "mistake", "It should never have been stored"

    patient_id = models.BigIntegerField(unique=True)
    ground = models.CharField(max_length=10, choices=Ground)
    requested_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    requested_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    rows_removed = models.PositiveIntegerField(default=0)
    synthetic = models.BooleanField()

    def __str__(self) -> str:
        return f"Erasure {self.pk}"


class Tombstone(models.Model):
    """The digest of an erased patient's record number, or of a source's id for them or one of their rows."""

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="tombstones")
    digest = models.CharField(max_length=32, unique=True)

    def __str__(self) -> str:
        return self.digest


def spelled(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
