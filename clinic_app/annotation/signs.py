"""Verdicts on signs, and asking for the signs to be gathered."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.annotation.models import Sign, SignVerdict, Survey
from clinic_app.annotation.queue import occurrences_shown_to
from clinic_app.annotation.vocabulary import check_labels, offered_labels
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.services import enqueue
from clinic_app.records.models import Revision
from clinic_app.registry.models import Kind
from clinic_app.registry.selectors import history

SURVEY_SIGNS = "survey_signs"
FRESH_FOR = timedelta(minutes=10)
# Between two surveys of a full sample, since a busy clinic always has new notes.
REST = timedelta(minutes=1)
MOST_NOTES_SAMPLED = 20_000


@transaction.atomic
def judge_sign(
    *, actor: User, sign_id: int, labels: Iterable[str], replaces: int | None = None
) -> SignVerdict:
    """`labels` is all that the sign says, and may be nothing. `replaces` is the verdict that was seen."""
    sign, patient_id = locked_sign(actor, sign_id)
    chosen, standing = sorted(set(labels)), sign.verdict
    if standing and standing.labels == chosen:
        return standing
    check_labels(chosen, {*offered_labels(actor.synthetic), *(standing.labels if standing else [])})
    if standing and standing.pk != replaces:
        raise Stale(f"{standing.author} has just judged this sign otherwise. You can change it under Judged.")
    sign.verdict = verdict = SignVerdict.objects.create(sign=sign, labels=chosen, author=actor)
    sign.save(update_fields=["verdict"])
    audit.record_reads(actor, Event.LABEL_SAVED, [patient_id], sign_id=sign.pk, verdict_id=verdict.pk)
    return verdict


@transaction.atomic
def undo_verdict(*, actor: User, sign_id: int, verdict_id: int) -> None:
    """The verdict before it, if there was one, stands again."""
    sign, patient_id = locked_sign(actor, sign_id)
    if not sign.verdicts.filter(pk=verdict_id, author=actor).update(is_undone=True):
        raise Refusal("You can undo only a verdict of your own.")
    sign.verdict = sign.verdicts.filter(is_undone=False).order_by("pk").last()
    sign.save(update_fields=["verdict"])
    audit.record_reads(actor, Event.LABEL_SAVED, [patient_id], sign_id=sign.pk, undone_verdict_id=verdict_id)


def locked_sign(actor: User, sign_id: int) -> tuple[Sign, int]:
    """With a patient in whose note the actor may see it."""
    sign = Sign.objects.select_for_update(no_key=True).filter(pk=sign_id).first()
    patient_ids = occurrences_shown_to(actor).values_list("revision__note__patient", flat=True)
    if not sign or not (shown := patient_ids.filter(sign=sign)[:1]):
        raise Refusal("That sign is not in the notes that you can label.")
    return sign, shown[0]


def keep_signs_fresh(synthetic: bool) -> Survey:
    """Called whenever the queue is opened, so that a site that never labels never pays for it."""
    survey, _ = Survey.objects.get_or_create(synthetic=synthetic)
    if is_due(survey) and not jobs_of(survey).filter(failed=False).exists():
        enqueue(SURVEY_SIGNS, {survey.pk: 0}, Priority.LONG)
    return survey


def is_due(survey: Survey) -> bool:
    if not survey.finished_at or survey.finished_at < timezone.now() - FRESH_FOR:
        return True
    if history(Kind.READER, survey.synthetic).filter(made_at__gt=survey.finished_at).exists():
        return True
    has_rested = survey.finished_at < timezone.now() - REST or survey.sample.count() < survey.notes_wanted
    return has_rested and Revision.objects.filter(pk__gt=survey.newest_revision_id).exists()


def widen_sample(*, actor: User) -> None:
    survey, _ = Survey.objects.get_or_create(synthetic=actor.synthetic)
    if survey.notes_wanted >= MOST_NOTES_SAMPLED:
        raise Refusal(f"The sample is at its limit of {MOST_NOTES_SAMPLED:,} notes.")
    survey.notes_wanted, survey.finished_at = min(2 * survey.notes_wanted, MOST_NOTES_SAMPLED), None
    survey.save(update_fields=["notes_wanted", "finished_at"])
    audit.record(actor, Event.SETTINGS_CHANGED, notes_sampled_for_signs=survey.notes_wanted)
    keep_signs_fresh(actor.synthetic)


def jobs_of(survey: Survey) -> QuerySet[Job]:
    return Job.objects.filter(kind=SURVEY_SIGNS, subject_id=survey.pk)
