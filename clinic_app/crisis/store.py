"""The site's models: asking for training, keeping, importing and putting to use."""

import hashlib
from datetime import date, timedelta
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.crisis.models import CrisisList, Evaluation, Site, StoredModel
from clinic_app.crisis.selectors import TRAIN, figures_for, finished_evaluations, has_failed, records_to
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.services import enqueue
from ml_engine.crisis.modelfile import Model, ModelFileError, read_model
from ml_engine.crisis.variants import TRANSFERRED

# Training can hold the worker for long jobs for many minutes, so unasked it waits for the night.
NIGHT = range(1, 5)
TRAIN_EVERY = timedelta(weeks=13)
TRY_EVERY = timedelta(weeks=2)


@transaction.atomic
def request_training(
    *,
    actor: User | None,
    site: Site,
    test_from: date | None = None,
    other: StoredModel | None = None,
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
    enqueue(TRAIN, {evaluation.pk: 0}, Priority.LONG)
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


def imported_models(site: Site) -> QuerySet[StoredModel]:
    return StoredModel.objects.filter(synthetic=site.synthetic, evaluation=None).order_by("-pk")


def keep(model: Model, variant: str, **fields: Any) -> StoredModel:
    data = model.to_bytes()
    sha256 = hashlib.sha256(data).hexdigest()
    version = f"{timezone.localdate():%Y.%m.%d}-{sha256[:8]}"
    file = ContentFile(data, name=f"{sha256}.json")
    return StoredModel.objects.create(
        synthetic=model.synthetic, variant=variant, version=version, sha256=sha256, file=file, **fields
    )


def contents_of(stored: StoredModel) -> bytes:
    with stored.file.open("rb") as file:
        data = file.read()
    if hashlib.sha256(data).hexdigest() != stored.sha256:
        raise ModelFileError(f"The file of model {stored.version} has changed since it was stored.")
    return data


@transaction.atomic
def import_model(*, actor: User, site: Site, data: bytes) -> StoredModel:
    try:
        model = read_model(data)
    except ModelFileError as error:
        raise Refusal(str(error)) from error
    if model.synthetic != site.synthetic:
        kind = "synthetic demo" if model.synthetic else "real"
        raise Refusal(f"This model was fitted to {kind} records. Synthetic and real are kept apart.")
    if str(site.origin) in model.origins:
        raise Refusal("This model was trained here, so this site's records cannot test it as another site's.")
    if imported_models(site).filter(sha256=hashlib.sha256(model.to_bytes()).hexdigest()).exists():
        raise Refusal("This model has been imported already.")
    stored = keep(model, TRANSFERRED)
    audit.record(actor, Event.MODEL_IMPORTED, model="crisis", version=stored.version)
    return stored


def objection_to(site: Site, model: StoredModel) -> str:
    """Why the model may not rank patients, or nothing. A new site may use another's untested."""
    figures = figures_for(site, model)
    if model.synthetic != site.synthetic:
        return "Synthetic and real are kept apart."
    if model.evaluation_id and not figures:
        return "This model was trained for an earlier definition of a crisis. Train again."
    if figures and not figures.get("beats_baseline"):
        return "This model did not beat the baseline on this site's test period."
    return ""


@transaction.atomic
def activate(*, actor: User, site: Site, model: StoredModel | None) -> None:
    """None goes back to the baseline. Lists that are frozen stay as they are."""
    site.advance_from(site.version)
    if model and (objection := objection_to(site, model)):
        raise Refusal(objection)
    site.model = model
    site.save(update_fields=["model"])
    audit.record(actor, Event.MODEL_ACTIVATED, model="crisis", version=model.version if model else "baseline")
