from django.db import models
from django.utils import timezone

from clinic_app.core.errors import Stale


class Versioned(models.Model):
    """A row that several people edit. Forms carry its version, so that a stale one is refused."""

    version = models.PositiveIntegerField(default=1, editable=False)

    class Meta:
        abstract = True

    def advance_from(self, seen_version: int) -> None:
        """Claims the next version. Call it in the transaction that saves the edit."""
        unchanged = type(self)._default_manager.filter(pk=self.pk, version=seen_version)
        if not unchanged.update(version=seen_version + 1):
            raise Stale(f"This {self._meta.verbose_name} was changed after you opened it. Nothing was saved.")
        self.version = seen_version + 1


class Record(Versioned):
    """A part of the clinical record. It is never deleted, only marked as entered in error."""

    # When it became known. Empty for an imported record whose source does not say.
    recorded_at = models.DateTimeField(default=timezone.now, null=True, editable=False)
    in_error = models.BooleanField(default=False, editable=False)
    error_reason = models.CharField(max_length=300, blank=True, editable=False)

    class Meta:
        abstract = True
