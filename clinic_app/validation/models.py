from django.db import models

from clinic_app.annotation.models import Item, Project


class Measurement(models.Model):
    """How a reader or a reference did on a test set. Its report holds counts and figures, never text."""

    synthetic = models.BooleanField()
    system = models.CharField(max_length=40, help_text="From `selectors.system_of`, or a reference's name.")
    basis = models.CharField(
        max_length=64, blank=True, help_text="From `basis.basis_of`; empty with no test set."
    )
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    report = models.JSONField(default=dict)
    failed_cases = models.JSONField(default=dict, help_text="Reading cases that the shipped reader passes.")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["synthetic", "system"], name="one_measurement_a_system")
        ]

    def __str__(self) -> str:
        return self.system


class Instance(models.Model):
    """One finding that a measurement counted, so that each count leads to its sentences."""

    class Outcome(models.TextChoices):
        MISSED = "missed"
        EXTRA = "extra", "Wrongly given"
        OTHER_WORDS = "other_words", "Right, in other words"
        RIGHT = "right"

    measurement = models.ForeignKey(Measurement, models.CASCADE, related_name="instances")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    code = models.CharField(max_length=60)
    outcome = models.CharField(max_length=12, choices=Outcome)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    attention = models.JSONField(default=list, help_text="Each word's start, end and weight, if it has any.")

    def __str__(self) -> str:
        return f"{self.code}: {self.get_outcome_display()}"
