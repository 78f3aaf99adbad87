"""Starting, following and cancelling training."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.modelling.acting import act
from clinic_app.chart.modelling.forms import RetrainForm
from clinic_app.core.submission import form_page, posted
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.registry.models import Kind
from clinic_app.registry.runs import cancel_run, runs_of
from clinic_app.registry.selectors import versions
from clinic_app.validation import services
from clinic_app.validation.basis import basis_of


@guard(Can.MANAGE_MODELS)
def retrain(request: SignedInRequest) -> HttpResponse:
    form = RetrainForm(posted(request))

    def save() -> str:
        services.request_retraining(actor=request.user, method=form.cleaned_data["method"])
        return reverse("models")

    test_set, done = basis_of(request.user.synthetic).project, "Retraining has been asked for."
    return form_page(request, form, save, done=done, template="modelling/retrain.html", test_set=test_set)


@guard(Can.MANAGE_MODELS)
@require_POST
def measure(request: SignedInRequest, version_id: int | None = None) -> HttpResponse:
    user, readers = request.user, versions(Kind.READER, request.user.synthetic)
    version = None if version_id is None else get_object_or_404(readers, pk=version_id)
    start = partial(services.request_measuring, actor=user, synthetic=user.synthetic, version=version)
    return act(request, start, "Measuring has been asked for.")


@guard(Can.MANAGE_MODELS)
@require_POST
def measure_references(request: SignedInRequest) -> HttpResponse:
    start = partial(services.request_references, actor=request.user)
    return act(request, start, "Their training has been asked for.", "validation")


@guard(Can.MANAGE_MODELS)
def progress(request: SignedInRequest, run_id: int) -> HttpResponse:
    """Polled. It reloads the page once the run has ended."""
    run = get_object_or_404(runs_of(request.user.synthetic), pk=run_id)
    if not run.is_open:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    context = {"run": run, "is_stalled": workers_stalled(Lane.TRAINING)}
    return render(request, "modelling/parts/progress.html", context)


@guard(Can.MANAGE_MODELS)
@require_POST
def cancel(request: SignedInRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(runs_of(request.user.synthetic), pk=run_id)
    return act(request, partial(cancel_run, actor=request.user, run=run), "Cancelled.")


@guard(Can.MANAGE_MODELS)
def rereading_progress(request: SignedInRequest) -> HttpResponse:
    return render(request, "modelling/parts/rereading.html")
