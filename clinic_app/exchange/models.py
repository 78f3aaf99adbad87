from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.records.models import Patient


class Source(models.Model):
    """A system that records come from. An id means something only within its source."""

    DEFAULT_NAME = "Main record system"

    name = models.CharField(max_length=100)
    late_after_days = models.PositiveSmallIntegerField(null=True, blank=True, default=3)
    synthetic = models.BooleanField(editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), "synthetic", name="one_source_a_name")]

    def __str__(self) -> str:
        return self.name


class Layout(models.Model):
    """What a user said about a table, remembered for each later file with the same header."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="layouts")
    signature = models.CharField(max_length=32)
    table = models.CharField(max_length=20, blank=True)  # Empty: leave the file out.
    columns = models.JSONField(default=dict)  # Our name for a column, and its title in the file.
    date_order = models.CharField(max_length=3, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "signature"], name="one_layout_a_header")]

    def __str__(self) -> str:
        return self.table


class Import(models.Model):
    class State(models.TextChoices):
        CHECKING = "checking"
        QUESTIONS = "questions", "Needs an answer"
        PREVIEWED = "previewed", "Checked, not imported"
        REFUSED = "refused"
        IMPORTING = "importing"
        DONE = "done", "Imported"
        UNDOING = "undoing"
        UNDONE = "undone"

    AT_WORK = (State.CHECKING, State.IMPORTING, State.UNDOING)

    source = models.ForeignKey(Source, models.PROTECT, related_name="imports")
    # A name, since a dry run must not create the team.
    team_name = models.CharField(max_length=100)
    any_team = models.BooleanField(default=False)
    complete_to = models.DateField(null=True, blank=True)
    date_order = models.CharField(max_length=3, blank=True)
    paths = models.JSONField(default=list)
    title = models.CharField(max_length=200)
    # Set when the rows are not files but those that waited for this hold's decision.
    releases = models.ForeignKey("Hold", models.PROTECT, null=True, related_name="+")
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State)
    wrote = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    rows_done = models.PositiveBigIntegerField(default=0)
    rows_in_all = models.PositiveBigIntegerField(null=True)  # Unknown until the files are read.
    moved_at = models.DateTimeField(default=timezone.now)
    survey = models.JSONField(default=dict)  # reading.intake.Survey
    tally = models.JSONField(default=dict)  # loading.tally.Tally
    kept = models.PositiveIntegerField(default=0)  # What an undo left, because it had changed since.

    def __str__(self) -> str:
        return f"Import {self.pk}"

    @property
    def folder(self) -> Path:
        return Path(settings.MEDIA_ROOT) / "imports" / str(self.pk)

    @property
    def percent_done(self) -> int:
        return 100 * self.rows_done // self.rows_in_all if self.rows_in_all else 0

    def move(self, **values: object) -> None:
        """Saves the values, with a sign of life."""
        values["moved_at"] = timezone.now()
        for name, value in values.items():
            setattr(self, name, value)
        self.save(update_fields=list(values))


class SeenFile(models.Model):
    """A file keeps the date that it first came with, so that a fresh copy of an old file is still old."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, db_index=True)
    as_of = models.CharField(max_length=30)

    def __str__(self) -> str:
        return self.digest


class Link(models.Model):
    """Ties a source's id to our record, and keeps what the source last said of it.

    There is a row for each imported note, so its references go unchecked: each check slows the load.
    """

    source_id = models.BigIntegerField()
    kind = models.CharField(max_length=20)
    key = models.CharField(max_length=200)
    record_id = models.BigIntegerField()
    patient_id = models.BigIntegerField()
    sent = models.JSONField()
    as_of = models.CharField(max_length=30)  # Of the newest file that held the row.
    created_by = models.BigIntegerField(null=True)  # The import that made the record, if one did.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "kind", "source_id"], name="one_link_an_id")]
        indexes = [
            models.Index(fields=["created_by", "kind"], name="link_by_import"),
            models.Index(fields=["record_id"], condition=Q(kind="patients"), name="link_by_patient"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


class Retraction(models.Model):
    """A source's retraction of a row that it has not sent yet. The id is kept only as a digest."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="retractions")
    digest = models.CharField(max_length=32, db_index=True)
    made_at = models.CharField(max_length=40)  # By the row's own time, or else the end of its file's day.

    def __str__(self) -> str:
        return self.digest


class Alias(models.Model):
    """The digest of a FHIR identifier, so that a later file's conditional reference finds its target."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    key = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "source", "key"], name="one_alias_a_target")]

    def __str__(self) -> str:
        return self.digest


class Change(models.Model):
    """What an import did to a record or link that was there already, so that it can be undone."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="changes")
    kind = models.CharField(max_length=20)
    record_id = models.BigIntegerField(db_index=True)
    patient_id = models.BigIntegerField()
    before = models.JSONField()
    after = models.JSONField()
    link_id = models.BigIntegerField(null=True)
    link_before = models.JSONField(null=True)  # Null where the import made the link.
    undone = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.kind} {self.record_id}"


class Hold(models.Model):
    """A source's patient who may not be the patient that we know. Their rows wait for a decision."""

    class Decision(models.TextChoices):
        SAME = "same", "The same person"
        SEPARATE = "separate", "A different person"
        DISCARD = "discard", "Discard the rows"

    source = models.ForeignKey(Source, models.PROTECT, related_name="holds")
    key = models.CharField(max_length=200)
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="+")
    team_name = models.CharField(max_length=100)
    cause = models.CharField(max_length=300)
    sent = models.JSONField()
    raised_at = models.DateTimeField(default=timezone.now)
    decision = models.CharField(max_length=10, choices=Decision, blank=True)

    class Meta:
        indexes = [models.Index(fields=["source", "key"], condition=Q(decision=""), name="open_holds")]

    def __str__(self) -> str:
        return f"Hold on {self.key}"


class Problem(models.Model):
    """A row that was not loaded."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="problems")
    file = models.TextField()
    line = models.PositiveBigIntegerField(null=True)
    cause = models.TextField()
    cells = models.JSONField(default=dict)
    # Found by comparing with the record, so found afresh by the real run after a dry one.
    from_loading = models.BooleanField(default=False)
    hold = models.ForeignKey(Hold, models.PROTECT, null=True, related_name="rows")
    held_row = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


class Feed(models.Model):
    """Derived from the imports: the date to which a source's visits or notes for a team are complete."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="feeds")
    team = models.ForeignKey(Team, models.CASCADE, related_name="feeds")
    kind = models.CharField(max_length=20)
    complete_to = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "team", "kind"], name="one_feed_a_kind")]

    def __str__(self) -> str:
        return f"{self.source}: {self.kind}"
