from dataclasses import fields
from operator import attrgetter

from django.db import models

from clinic_app.accounts.models import User
from clinic_app.analysis.concepts import kind_of, words_for
from clinic_app.analysis.evidence import Evidence
from clinic_app.records.models import Note, Patient, Revision
from ml_engine.codebook import Kind
from ml_engine.functioning.estimate import Cohort, Estimate, Heat, Learnt
from ml_engine.functioning.weighing import Sign

as_row = attrgetter(*(field.name for field in fields(Evidence)))


class Reading(models.Model):
    """The reader's output for one revision, before any correction."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="reading")
    model_version = models.CharField(max_length=100)
    # One list a piece of evidence, in the order of Evidence's fields. Null if the note cannot be read.
    output = models.JSONField(null=True)
    # The signs, then what a site's model made of the note. Null if it was read before there were estimates.
    functioning = models.JSONField(null=True)
    read_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.model_version

    @classmethod
    def of(
        cls,
        revision: Revision,
        model_version: str,
        evidence: list[Evidence],
        estimate: Estimate | None = None,
    ) -> "Reading":
        output, functioning = (
            [as_row(each) for each in evidence],
            estimate and [estimate.signs, estimate.learnt],
        )
        return cls(revision=revision, model_version=model_version, output=output, functioning=functioning)

    @property
    def evidence(self) -> list[Evidence]:
        return [Evidence(*row) for row in self.output or []]

    @property
    def estimate(self) -> Estimate | None:
        if not self.functioning:
            return None
        signs, learnt = self.functioning
        if learnt:
            probability, threshold, cohort, heat = learnt
            learnt = Learnt(probability, threshold, Cohort(cohort), [Heat(*each) for each in heat])
        return Estimate([Sign(*each) for each in signs], learnt)


class Claim(models.Model):
    """The columns of an Evidence."""

    code = models.CharField(max_length=60)
    assertion = models.CharField(max_length=12)
    value = models.PositiveSmallIntegerField(null=True)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return words_for(self.code, self.assertion, self.value)

    @property
    def kind(self) -> Kind:
        return kind_of(self.code, self.assertion)


class Verdict(models.TextChoices):
    CONFIRMED = "confirmed"
    ADDED = "added"
    REJECTED = "rejected"
    UNDONE = "undone"


class Correction(Claim):
    """A clinician's verdict, append-only by a database trigger.

    It is anchored to the text and not to a model's output, so it outlives re-analysis. Of two about the
    same concept and place, the later stands.
    """

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="corrections")
    sentence_start = models.PositiveIntegerField()
    sentence_end = models.PositiveIntegerField()
    verdict = models.CharField(max_length=10, choices=Verdict)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    @property
    def sentence(self) -> str:
        return self.revision.text[self.sentence_start : self.sentence_end]

    @property
    def evidence(self) -> Evidence:
        return Evidence(
            self.code,
            self.start,
            self.end,
            self.sentence_start,
            self.sentence_end,
            self.assertion,
            self.value,
        )


class Finding(Claim):
    """What the screens show: the reading with corrections applied. Rewritten whenever either changes."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="findings")
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="+", db_index=False)
    revision_number = models.PositiveIntegerField()
    quote = models.TextField(help_text="The sentence, shortened around the evidence if it is very long.")
    quote_start = models.PositiveIntegerField()
    score = models.FloatField(null=True)
    correction = models.ForeignKey(Correction, models.CASCADE, null=True, related_name="+", db_index=False)
    rejected = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["patient", "code"], name="finding_by_patient"),
            # Lets a cohort find everyone with a factor without reading the table.
            models.Index(
                fields=["code", "patient", "note", "revision_number"],
                condition=models.Q(assertion="present", rejected=False),
                name="finding_by_code",
            ),
        ]

    @property
    def quote_parts(self) -> tuple[str, str, str]:
        """The quote before, within and after the evidence."""
        start, end = self.start - self.quote_start, self.end - self.quote_start
        return self.quote[:start], self.quote[start:end], self.quote[end:]


class Estimator(models.TextChoices):
    DAY_ONE = "day_one", "Day-one estimate"
    GENERAL = "general", "This clinic's general model"
    BIPOLAR = "bipolar", "This clinic's bipolar model"
    SCHIZOPHRENIA = "schizophrenia", "This clinic's schizophrenia model"


class Summary(models.Model):
    """A note's headline values. A note has been read when its summary is of its current revision."""

    note = models.OneToOneField(Note, models.CASCADE, primary_key=True, related_name="summary")
    revision_number = models.PositiveIntegerField()
    is_readable = models.BooleanField(
        default=True, help_text="False for a scan, or text that is not English."
    )
    suicidality_level = models.PositiveSmallIntegerField()
    suicidality_code = models.CharField(max_length=60, blank=True, help_text="The factor that decides it.")
    suicidality_conflict = models.BooleanField(help_text="The note both documents and denies it.")
    stated_gaf = models.PositiveSmallIntegerField(null=True)
    # An estimate, never a rating. With an estimator and no probability, the note says too little.
    estimator = models.CharField(max_length=15, choices=Estimator, blank=True, default="", db_default="")
    severe_probability = models.FloatField(null=True, help_text="Of a GAF of 50 or below.")
    estimated_severe = models.BooleanField(null=True, help_text="It reaches its estimator's threshold.")

    def __str__(self) -> str:
        return f"Summary of note {self.note_id}"
