"""Training, comparing, exchanging and choosing models. They show no patient, so any user may read them."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.crisis.evaluation import Results
from clinic_app.chart.crisis.forms import TrainingForm, UploadForm
from clinic_app.core.errors import Refusal
from clinic_app.core.submission import form_page, posted
from clinic_app.crisis import selectors, store
from clinic_app.crisis.models import Evaluation
from clinic_app.crisis.policy import objection_to
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.registry import services as registry
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import versions

EVALUATIONS_SHOWN = 20


def evaluations_of(request: SignedInRequest) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(synthetic=request.user.synthetic).select_related("requested_by", "other")


def model_in_scope(request: SignedInRequest, model_id: int) -> ModelVersion:
    return get_object_or_404(versions(Kind.CRISIS, request.user.synthetic), pk=model_id)


@guard(Can.USE_ACCOUNT)
def overview(request: SignedInRequest) -> HttpResponse:
    site = selectors.site_of(request.user.synthetic)
    context = {
        "site": site,
        "figures": selectors.figures_for(site, site.model),
        "proposal": selectors.proposal(site),
        "proposed_by": selectors.finished_evaluations(site)
        .filter(report__isnull=False)
        .values_list("pk", flat=True)
        .first(),
        "latest": selectors.finished_evaluations(site).first(),
        "evaluations": evaluations_of(request).order_by("-pk")[:EVALUATIONS_SHOWN],
        "imported": [(model, objection_to(site, model)) for model in store.imported_models(site)],
    }
    return render(request, "crisis/models.html", context)


@guard(Can.USE_ACCOUNT)
def evaluation(request: SignedInRequest, evaluation_id: int) -> HttpResponse:
    found = get_object_or_404(evaluations_of(request), pk=evaluation_id)
    if "waiting" in request.GET and found.finished_at:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    context = {
        "evaluation": found,
        "results": found.report
        and Results(found, selectors.site_of(found.synthetic), request.GET.get("model")),
        "has_failed": selectors.has_failed(selectors.TRAIN, found.pk),
        "is_stalled": workers_stalled(Lane.TRAINING),
    }
    return render(request, "crisis/evaluation.html", context)


@guard(Can.MANAGE_MODELS)
def train(request: SignedInRequest) -> HttpResponse:
    site = selectors.site_of(request.user.synthetic)
    form = TrainingForm(posted(request), site)

    def save() -> str:
        started = store.request_training(actor=request.user, site=site, **form.cleaned_data)
        return reverse("crisis_evaluation", args=[started.pk])

    return form_page(
        request,
        form,
        save,
        title="Train and compare the models",
        intro="They learn from this site's earlier weeks and are tested on its later ones. It takes"
        " some minutes. Nothing is put to use until you choose it.",
        submit="Start",
        cancel=reverse("crisis_models"),
        done="The training has been asked for.",
    )


@guard(Can.MANAGE_MODELS)
def import_model(request: SignedInRequest) -> HttpResponse:
    form, back = UploadForm(posted(request), request.FILES or None), reverse("crisis_models")

    def save() -> str:
        site = selectors.site_of(request.user.synthetic)
        store.import_model(actor=request.user, site=site, data=form.cleaned_data["file"].read())
        return back

    intro = "Choose the file that the other site exported from its own evaluation page."
    title = "Import another site's model"
    return form_page(
        request,
        form,
        save,
        template="crisis/upload.html",
        title=title,
        intro=intro,
        cancel=back,
        done="Imported.",
    )


@guard(Can.MANAGE_MODELS)
def export_model(request: SignedInRequest, model_id: int) -> HttpResponse:
    model = model_in_scope(request, model_id)
    name = content_disposition_header(True, f"crisis-{model.data['variant']}-{model.name}.json")
    data = store.contents_of(model)
    audit.record(request.user, Event.MODEL_EXPORTED, model="crisis", version=model.name)
    return HttpResponse(data, "application/json", headers={"Content-Disposition": name})


@guard(Can.MANAGE_MODELS)
@require_POST
def activate(request: SignedInRequest, model_id: int | None = None) -> HttpResponse:
    model = None if model_id is None else model_in_scope(request, model_id)
    try:
        registry.activate(actor=request.user, kind=Kind.CRISIS, version=model)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, "It will rank each team's next list.")
    return redirect("crisis_models")
