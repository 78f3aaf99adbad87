from django.db import models
from django.db.models import Q

from clinic_app.accounts.models import User
from clinic_app.annotation.labels import Labels, Span
from clinic_app.records.models import Patient, Revision

# Those of ml_engine.teaching.orderings, each with a column of Sign.
ORDERINGS = ["informative", "frequency", "uncertainty", "random"]


class Project(models.Model):
    """A set of notes to be labelled whole."""

    class Purpose(models.TextChoices):
        TRAINING = "training"
        TEST = "test", "Test set"

    name = models.CharField(max_length=100)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.TRAINING)
    is_double = models.BooleanField(
        default=False, help_text="Two people label each note, unseen by each other."
    )
    shows_suggestions = models.BooleanField(default=False)
    synthetic = models.BooleanField(editable=False)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    frozen_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(shows_suggestions=False) | Q(purpose="training", is_double=False),
                name="blind_projects_suggest_nothing",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_test(self) -> bool:
        return self.purpose == self.Purpose.TEST

    @property
    def labellers_a_note(self) -> int:
        return 2 if self.is_double else 1


class Item(models.Model):
    """A note in a project. Labels belong to one revision's text, whatever is edited later."""

    class State(models.TextChoices):
        OPEN = "open", "Being labelled"
        DISPUTED = "disputed", "To adjudicate"
        SETTLED = "settled"

    project = models.ForeignKey(Project, models.CASCADE, related_name="items")
    # One project a text, or a label shown in one would unblind another.
    revision = models.OneToOneField(Revision, models.CASCADE, related_name="labelling_item")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)

    def __str__(self) -> str:
        return f"Note {self.pk} of {self.project}"


class Sheet(models.Model):
    """One person's labels of one note. An empty sheet is an assignment."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="sheets", db_index=False)
    labeller = models.ForeignKey(User, models.PROTECT, related_name="+")
    is_adjudication = models.BooleanField(default=False)
    is_imported = models.BooleanField(default=False)
    is_handed_on = models.BooleanField(default=False, help_text="Left unfinished, and given to another.")
    is_prefilled = models.BooleanField(default=False, help_text="It started from suggestions.")
    # The sheet that stands for a settled note: the adjudication if there is one, else the first.
    is_final = models.BooleanField(default=False)
    spans = models.JSONField(default=list)
    rating = models.PositiveSmallIntegerField(null=True)
    stated_gaf = models.PositiveSmallIntegerField(null=True)
    version = models.PositiveIntegerField(default=0, help_text="How many times it has been saved.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["item", "labeller", "is_adjudication"], name="one_sheet_a_person"
            ),
            models.UniqueConstraint(fields=["item"], condition=Q(is_final=True), name="one_final_sheet"),
            models.CheckConstraint(condition=Q(rating__range=(1, 100)), name="rating_in_range"),
        ]

    def __str__(self) -> str:
        return f"Labels by {self.labeller}"

    @property
    def labels(self) -> Labels:
        return Labels(tuple(Span(*each) for each in self.spans), self.rating, self.stated_gaf)


class Taught(models.Model):
    """A patient whose words have been handed to training, and who can so never join a test set."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Patient {self.patient_id}"


class Survey(models.Model):
    """The state of a clinic's signs, which come from a random sample of its notes."""

    synthetic = models.BooleanField(unique=True)
    notes_wanted = models.PositiveIntegerField(default=2000)
    model_version = models.CharField(max_length=100)
    newest_revision_id = models.BigIntegerField(default=0)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Signs of up to {self.notes_wanted} notes"


class Sampled(models.Model):
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="sample")
    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="sampled")

    def __str__(self) -> str:
        return f"Revision {self.pk}"


class Sign(models.Model):
    """A distinct sentence under a heading. Its words are kept with its occurrences, which have patients."""

    synthetic = models.BooleanField()
    key = models.CharField(max_length=32)
    categories = models.TextField(help_text="Those of the suggestion, as |Mood|Affect|.", default="")
    count = models.PositiveIntegerField(default=0, help_text="Occurrences in the sampled notes.")
    suggestion = models.JSONField(default=list, help_text="The reader's spans, within the sentence.")
    doubt = models.FloatField(default=0)
    model_version = models.CharField(max_length=100)
    verdict = models.ForeignKey("SignVerdict", models.SET_NULL, null=True, related_name="+", db_index=False)
    # Its place in the queue under each ordering; null until the survey has ranked it.
    place_informative = models.PositiveIntegerField(null=True)
    place_frequency = models.PositiveIntegerField(null=True)
    place_uncertainty = models.PositiveIntegerField(null=True)
    place_random = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["synthetic", "key"], name="one_sign_a_key")]
        # Partial, or SQLite would find the waiting signs by their lack of a verdict and sort them all.
        indexes = [
            models.Index(fields=["verdict"], condition=Q(verdict__isnull=False), name="judged_signs"),
            *(
                models.Index(fields=[f"place_{each}"], condition=Q(verdict=None), name=f"sign_by_{each}")
                for each in ORDERINGS
            ),
        ]

    def __str__(self) -> str:
        return self.key


class Occurrence(models.Model):
    sign = models.ForeignKey(Sign, models.CASCADE, related_name="occurrences")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    heading = models.TextField()
    text = models.TextField(help_text="With single spaces, so that a suggestion fits every occurrence.")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Sign {self.sign_id} in revision {self.revision_id}"


class SignVerdict(models.Model):
    """All that a sign says, by an expert. The latest that is not undone stands, and the others are kept."""

    sign = models.ForeignKey(Sign, models.CASCADE, related_name="verdicts")
    labels = models.JSONField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)
    is_undone = models.BooleanField(default=False)

    def __str__(self) -> str:
        return ", ".join(self.labels)
