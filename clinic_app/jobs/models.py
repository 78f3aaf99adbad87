from django.db import models
from django.utils import timezone


class Priority(models.IntegerChoices):
    INTERACTIVE = 0  # Someone is looking at the page.
    RECENT = 1  # Bulk work that can still raise an alert.
    BACKLOG = 2
    LONG = 3  # Seconds to minutes in one piece, such as an import or an export.
    TRAINING = 4  # Minutes to hours.


class Lane(models.TextChoices):
    """Each has workers of its own: a note never waits behind an import, nor an import behind training."""

    NOTES = "notes"
    LONG = "long"
    TRAINING = "training"

    @classmethod
    def of(cls, priority: int) -> "Lane":
        return {Priority.LONG: cls.LONG, Priority.TRAINING: cls.TRAINING}.get(Priority(priority), cls.NOTES)

    @property
    def priorities(self) -> list[Priority]:
        return [each for each in Priority if Lane.of(each) == self]


class Job(models.Model):
    """Work that is not done yet; a finished job is deleted.

    A worker leases a job by moving `due_at` ahead, and keeps moving it. If the worker dies, the job
    simply falls due again.
    """

    kind = models.CharField(max_length=40)
    subject_id = models.BigIntegerField()
    priority = models.PositiveSmallIntegerField(choices=Priority)
    size = models.PositiveIntegerField(default=0, help_text="Characters to work through; bounds a batch.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    failed = models.BooleanField(default=False)
    error = models.CharField(max_length=100, blank=True)
    outage = models.CharField(max_length=300, blank=True, help_text="What it was last put off by.")

    class Meta:
        indexes = [
            models.Index(fields=["priority", "id"], name="job_queue", condition=models.Q(failed=False)),
            models.Index(fields=["subject_id", "kind"], name="job_by_subject"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject_id}"

    @property
    def in_words(self) -> str:
        return self.kind.replace("_", " ").capitalize() + (f" {self.subject_id}" if self.subject_id else "")


class Pulse(models.Model):
    """When any worker of a lane last finished or held a job."""

    lane = models.CharField(primary_key=True, max_length=10, choices=Lane)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.at.isoformat()


class Completion(models.Model):
    """A batch that was finished in the last day, kept to work out rates."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    lane = models.CharField(max_length=10, choices=Lane)
    jobs = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.jobs} at {self.at.isoformat()}"


class Worker(models.Model):
    """A worker process that has reported lately, even with nothing to do, or one that could not start."""

    name = models.CharField(primary_key=True, max_length=300)
    lane = models.CharField(max_length=10, choices=Lane)
    seen_at = models.DateTimeField()
    refusal = models.CharField(max_length=300, blank=True, help_text="Why it could not start.")

    def __str__(self) -> str:
        return self.name


class Tick(models.Model):
    """When a recurring job was last queued. However many beats there are, they share this row."""

    kind = models.CharField(primary_key=True, max_length=40)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.kind
