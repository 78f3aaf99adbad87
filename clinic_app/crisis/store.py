"""The site's models: asking for training, keeping them in the registry, and importing."""

from datetime import date, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.crisis.models import CrisisList, Evaluation, Site
from clinic_app.crisis.selectors import TRAIN, finished_evaluations, has_failed, records_to
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.services import enqueue
from clinic_app.registry import files
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import versions
from clinic_app.registry.services import register
from ml_engine.crisis.modelfile import Model, ModelFileError, read_model
from ml_engine.crisis.variants import TRANSFERRED, VARIANTS

FILE = "model.json"
CARD = (
    "Gradient-boosted trees that estimate the chance of a crisis beginning within 28 days, from {} features."
    " It orders a team's caseload for a weekly meeting, and is not a clinician's assessment of risk."
)
# Training takes many minutes of a processor, so unasked it waits for the night.
NIGHT = range(1, 5)
TRAIN_EVERY = timedelta(weeks=13)
TRY_EVERY = timedelta(weeks=2)


@transaction.atomic
def request_training(
    *,
    actor: User | None,
    site: Site,
    test_from: date | None = None,
    other: ModelVersion | None = None,
) -> Evaluation:
    unfinished = Evaluation.objects.filter(synthetic=site.synthetic, finished_at=None)
    if (earlier := unfinished.first()) and has_failed(TRAIN, earlier.pk):
        unfinished.update(finished_at=timezone.now(), explanation="The training failed.")
        Job.objects.filter(kind=TRAIN, subject_id=earlier.pk).delete()
    new = {
        "criteria": site.criteria,
        "test_from": test_from,
        "records_to": records_to(site.synthetic),
        "other": other,
        "requested_by": actor,
    }
    evaluation, created = Evaluation.objects.get_or_create(
        synthetic=site.synthetic, finished_at=None, defaults=new
    )
    if not created:
        raise Refusal("A training is under way. Wait for it to finish.")
    enqueue(TRAIN, {evaluation.pk: 0}, Priority.TRAINING)
    return evaluation


def request_due_training() -> None:
    """Each quarter, and more often while there is too little data. It only ever proposes a model."""
    if timezone.localtime().hour not in NIGHT:
        return
    for site in Site.objects.all():
        latest = finished_evaluations(site).first()
        is_due = not latest or timezone.now() > latest.requested_at + (
            TRAIN_EVERY if latest.report else TRY_EVERY
        )
        is_busy = Evaluation.objects.filter(synthetic=site.synthetic, finished_at=None).exists()
        if is_due and not is_busy and CrisisList.objects.filter(team__synthetic=site.synthetic).exists():
            request_training(actor=None, site=site, other=imported_models(site).first())


def imported_models(site: Site) -> QuerySet[ModelVersion]:
    return versions(Kind.CRISIS, site.synthetic).filter(data__variant=TRANSFERRED)


def keep(model: Model, variant: str, data: dict[str, Any] | None = None, **fields: Any) -> ModelVersion:
    return register(
        Kind.CRISIS,
        {FILE: model.to_bytes()},
        synthetic=model.synthetic,
        method=VARIANTS[variant].label,
        data={"variant": variant} | (data or {}),
        card=CARD.format(len(model.features)),
        **fields,
    )


def contents_of(stored: ModelVersion) -> bytes:
    return files.contents(stored, FILE)


@transaction.atomic
def import_model(*, actor: User, site: Site, data: bytes) -> ModelVersion:
    try:
        model = read_model(data)
    except ModelFileError as error:
        raise Refusal(str(error)) from error
    if model.synthetic != site.synthetic:
        kind = "synthetic demo" if model.synthetic else "real"
        raise Refusal(f"This model was fitted to {kind} records. Synthetic and real are kept apart.")
    if str(site.origin) in model.origins:
        raise Refusal("This model was trained here, so this site's records cannot test it as another site's.")
    if imported_models(site).filter(sha256=files.hash_of(model.to_bytes())).exists():
        raise Refusal("This model has been imported already.")
    stored = keep(model, TRANSFERRED, created_by=actor)
    audit.record(actor, Event.MODEL_IMPORTED, model="crisis", version=stored.name)
    return stored
