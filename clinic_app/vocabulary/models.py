from django.db import models
from django.db.models import Q

from clinic_app.core.models import Versioned
from ml_engine.codebook import CATEGORIES, Factor, Kind

CATEGORY_CHOICES = [(name, name) for name in CATEGORIES]
KIND_CHOICES = [
    (Kind.ABNORMAL.value, "Abnormal: the patient has it now"),
    (Kind.NORMAL.value, "Normal: it is denied, or examined and found well"),
    (Kind.HISTORY.value, "History: it is in the past"),
    (Kind.NEUTRAL.value, "Neutral: neither good nor bad"),
]


class SiteFactor(Versioned):
    """A factor that a clinic has added. It is never deleted, and keeps its code and index."""

    synthetic = models.BooleanField(editable=False)
    index = models.PositiveSmallIntegerField(editable=False)
    # Unique across both clinics, by its prefix, so a stored finding's code alone says what it means.
    code = models.CharField(max_length=60, unique=True, editable=False)
    label = models.CharField("name", max_length=60)
    category = models.CharField(max_length=60, choices=CATEGORY_CHOICES)
    kind = models.CharField(max_length=10, choices=KIND_CHOICES, default=Kind.ABNORMAL.value)
    definition = models.TextField(max_length=1000)
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "factor"
        constraints = [models.UniqueConstraint(fields=["synthetic", "index"], name="one_factor_an_index")]

    def __str__(self) -> str:
        return self.label

    @property
    def factor(self) -> Factor:
        return Factor(self.index, self.code, self.category, self.label, Kind(self.kind), self.definition)


class Retirement(models.Model):
    """A time in which a factor, shipped or added, is not looked for in a clinic's notes."""

    synthetic = models.BooleanField()
    code = models.CharField(max_length=60)
    start = models.DateTimeField(auto_now_add=True)
    end = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["synthetic", "code"], condition=Q(end=None), name="retired_once")
        ]

    def __str__(self) -> str:
        return self.code


class TaughtFactor(models.Model):
    """This version of the reader looks for this site factor. To any other, its absence means nothing."""

    model_version = models.CharField(max_length=100)
    code = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model_version", "code"], name="taught_once")]

    def __str__(self) -> str:
        return self.code


class CategoryName(models.Model):
    """What a clinic's forms call one of the categories."""

    synthetic = models.BooleanField(editable=False)
    name = models.CharField("your name for it", max_length=100)
    key = models.CharField(max_length=300, editable=False, help_text="The name without case or punctuation.")
    category = models.CharField(max_length=60, choices=CATEGORY_CHOICES)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["synthetic", "key"], name="one_category_a_name")]

    def __str__(self) -> str:
        return self.name
