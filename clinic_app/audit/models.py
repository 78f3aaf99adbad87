from django.conf import settings
from django.db import models
from django.utils import timezone


class Event(models.TextChoices):
    SIGNED_IN = "signed_in"
    SIGN_IN_FAILED = "sign_in_failed", "Sign-in failed"
    SIGNED_OUT = "signed_out"
    PASSWORD_CHANGED = "password_changed"
    PASSWORD_RESET = "password_reset"
    AUTHENTICATOR_SET_UP = "authenticator_set_up"
    AUTHENTICATOR_RESET = "authenticator_reset"
    SINGLE_SIGN_ON_LINKED = "single_sign_on_linked", "Single sign-on linked"
    TOKEN_ISSUED = "token_issued"
    TOKEN_REVOKED = "token_revoked"
    USER_SAVED = "user_saved"
    USER_DEACTIVATED = "user_deactivated"
    USER_REACTIVATED = "user_reactivated"
    WORK_HANDED_ON = "work_handed_on"
    TEAM_SAVED = "team_saved"
    AUDIT_VIEWED = "audit_viewed"
    AUDIT_VERIFIED = "audit_verified"
    JOBS_RETRIED = "jobs_retried"

    PATIENT_LISTED = "patient_listed"
    CHART_VIEWED = "chart_viewed"
    RECORD_VIEWED = "record_viewed"
    NOTE_VIEWED = "note_viewed"

    RECORD_CREATED = "record_created"
    RECORD_EDITED = "record_edited"
    MARKED_IN_ERROR = "marked_in_error"
    RECORD_RESTORED = "record_restored"
    JOINED_TEAM = "joined_team"
    LEFT_TEAM = "left_team"
    RETURN_NOT_MATCHED = "return_not_matched"

    EMERGENCY_ACCESS_OPENED = "emergency_access_opened"
    EMERGENCY_ACCESS_REFUSED = "emergency_access_refused"
    EMERGENCY_ACCESS_ENDED = "emergency_access_ended"
    EMERGENCY_ACCESS_REVIEWED = "emergency_access_reviewed"
    RECORD_RESTRICTED = "record_restricted"
    RESTRICTION_LIFTED = "restriction_lifted"
    RECORDS_MERGED = "records_merged"
    MERGE_UNDONE = "merge_undone"
    PATIENT_ERASED = "patient_erased"
    ERASED_NUMBER_RELEASED = "erased_number_released"

    IMPORT_STARTED = "import_started"
    IMPORT_VIEWED = "import_viewed"
    IMPORT_UNDONE = "import_undone"
    HELD_ROW_DECIDED = "held_row_decided"
    EXPORTED = "exported"
    SETTINGS_CHANGED = "settings_changed"
    MODEL_TRAINED = "model_trained"
    MODEL_ACTIVATED = "model_activated"
    MODEL_IMPORTED = "model_imported"
    MODEL_EXPORTED = "model_exported"
    CRISIS_LIST_FROZEN = "crisis_list_frozen"
    CRISIS_LIST_VIEWED = "crisis_list_viewed"
    CRISIS_LIST_ADDED_TO = "crisis_list_added_to"
    CRISIS_ENTRY_REVIEWED = "crisis_entry_reviewed"
    QUESTIONNAIRE_STARTED = "questionnaire_started"
    QUESTIONNAIRE_ANSWERED = "questionnaire_answered"
    QUESTIONNAIRE_REVOKED = "questionnaire_revoked"
    QUESTIONNAIRE_CONFIRMED = "questionnaire_confirmed"
    QUESTIONNAIRE_VIEWED = "questionnaire_viewed"

    LABELLING_VIEWED = "labelling_viewed"
    LABEL_SAVED = "label_saved"
    LABELS_IMPORTED = "labels_imported"
    LABELS_ADJUDICATED = "labels_adjudicated"
    PROJECT_SAVED = "project_saved"
    TEST_SET_FROZEN = "test_set_frozen"
    CODEBOOK_CHANGED = "codebook_changed"
    VALIDATION_VIEWED = "validation_viewed"
    TRAINING_STARTED = "training_started"
    TRAINING_CANCELLED = "training_cancelled"
    MODEL_ROLLED_BACK = "model_rolled_back"
    COHORT_SAVED = "cohort_saved"
    COHORT_COUNTED = "cohort_counted"
    COHORT_ANALYSED = "cohort_analysed"
    COHORT_ROWS_EXPORTED = "cohort_rows_exported"
    BACKED_UP = "backed_up"
    RESTORED = "restored"

    FINDING_CORRECTED = "finding_corrected"
    ALERT_RAISED = "alert_raised"
    ALERT_ACKNOWLEDGED = "alert_acknowledged"
    ALERT_WITHDRAWN = "alert_withdrawn"
    ACTION_ADDED = "action_added"
    ACTION_COMPLETED = "action_completed"


class AuditEntry(models.Model):
    """Append-only, by a database trigger. `detail` holds ids and field names, never clinical text."""

    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, db_index=False)
    # No `choices`: a new kind of event must not need a migration of this table.
    event = models.CharField(max_length=40)
    patient_id = models.BigIntegerField(null=True)
    detail = models.JSONField(default=dict)
    synthetic = models.BooleanField()

    class Meta:
        indexes = [
            models.Index(fields=["patient_id", "-id"], name="audit_by_patient"),
            models.Index(fields=["user", "-id"], name="audit_by_user"),
            models.Index(
                fields=["user", "at"], name="audit_failures", condition=models.Q(event="sign_in_failed")
            ),
        ]

    def __str__(self) -> str:
        return Event(self.event).label.capitalize()

    @property
    def detail_in_words(self) -> str:
        return "; ".join(
            f"{name.replace('_', ' ')}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in self.detail.items()
        )


class Seal(models.Model):
    """Vouches for a batch of entries, and for every seal before it."""

    number = models.PositiveBigIntegerField(primary_key=True)
    sealed_at = models.DateTimeField(db_index=True)
    last_id = models.BigIntegerField(help_text="The highest entry id that this or an earlier seal covers.")
    spans = models.JSONField(help_text="The ids covered, as pairs of first and last.")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"{self.number}:{self.digest}"


class Verification(models.Model):
    at = models.DateTimeField(default=timezone.now)
    entries = models.PositiveBigIntegerField()
    head = models.CharField(max_length=90, blank=True)
    problems = models.JSONField()

    def __str__(self) -> str:
        return f"Verification {self.pk}"
